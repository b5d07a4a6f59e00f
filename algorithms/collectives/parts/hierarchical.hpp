// What the hierarchical algorithms share. Each sorts the ranks by topology, cuts the vector into
// segments that overlap in time, and takes each segment through the levels: a phase within every
// domain, the same collective again among the domains' leaders, and perhaps a phase back. Every
// phase is a registered algorithm on a subgroup.
#pragma once

#include <tutti/algorithm.hpp>

#include "algorithms/collectives/parts/block_table.hpp"
#include "algorithms/collectives/parts/composition.hpp"
#include "algorithms/runtime/domain_split.hpp"
#include "algorithms/runtime/topology_order.hpp"

namespace tutti::parts {

Shape shape_of(Collective collective, Channel channel, const Arguments& arguments);

/// One segment's path through the levels. It is the same on all ranks.
struct SegmentPath {
  /// Both must outlive it.
  SegmentPath(const Composition& composed, const Choice& settings)
      : choice(&settings), composition(&composed) {}

  bool all_lead() const { return composition->all_lead; }
  std::size_t segments() const { return composition->segments; }

  /// How to divide a group in topology order; null at the top, where one flat algorithm runs.
  const detail::Split* split(const Group& group) const;

  /// The index, within each domain, of the ranks that lead this segment.
  Rank leader(const detail::Split& split, Rank root) const {
    return all_lead() ? static_cast<Rank>(segment % split.largest()) : split.index_of(root);
  }

  /// The algorithm for a phase within the domains of `split`, or at the top if that is null.
  const Choice& algorithm(Collective phase, const detail::Split* split) const;
  Task run(Collective phase, const detail::Split* split, Channel channel,
           Arguments arguments) const;

  const Choice* choice;
  const Composition* composition;
  std::size_t segment = 0;
};

/// One rank's place at one level.
struct Level {
  Level(Channel channel, const detail::Split& split, const SegmentPath& path, Rank root);

  bool leads() const { return local.rank() == leader; }
  /// For leaders: the channel among them, in which a rank is its domain's number.
  Channel across() const { return whole.subgroup(division->across(index)); }

  /// Of `blocks` for all ranks: those of this domain, and one for each domain.
  BlockTable local_blocks(Blocks blocks) const;
  BlockTable domain_blocks(Blocks blocks) const;
  Slice domain_range(Slice data, Blocks blocks) const {
    return blocks.range(data, division->first(domain), division->first(domain + 1));
  }

  Channel whole;
  const detail::Split* division;
  Rank domain;
  Channel local;
  Rank index;   ///< of the leaders
  Rank leader;  ///< this domain's, as a rank of `local`
};

/// The work on one segment, in a group in topology order. `arguments` follows the collective's
/// conventions there, with one exception: for allgather, all of `data` may be written.
using Descent = Task (*)(Channel channel, Arguments arguments, SegmentPath path);

Task run_hierarchical(Channel channel, Arguments arguments, Descent descend);

/// An algorithm that runs `descend` on each segment.
template <Descent descend>
Task run_segments(Channel channel, Arguments arguments) {
  return run_hierarchical(channel, arguments, descend);
}

/// The registry's entry, with the parameters, cost and refusal that follow from the phases.
Algorithm hierarchical_algorithm(Collective collective, Task (*run)(Channel, Arguments),
                                 std::string summary, std::string formula);

}  // namespace tutti::parts
