// The graph that trees are packed into. Its nodes are a group's ranks, and an arc is the route from
// one to another, with all the links that it loads. So switches need no special treatment.
#pragma once

#include <tutti/estimate.hpp>
#include <vector>

namespace tutti::forest {

/// The time for which a byte keeps one link or processor busy.
struct Use {
  std::uint32_t resource = 0;
  double seconds_per_byte = 0;
};

using ArcId = std::uint32_t;

struct Arc {
  Rank from = 0;
  Rank to = 0;
  int adapter = -1;  ///< as for Channel::via; -1 is the rank's own
  Seconds latency{};
  bool through_memory = false;
  std::vector<Use> uses{};
};

/// A rank has arcs to its neighbours on a direct network, and otherwise to about 2 log₂p ranks at
/// all levels of the hierarchy, through each adapter.
struct Overlay {
  explicit Overlay(const Group& members);

  static ArcId reverse(ArcId arc) { return arc ^ 1U; }
  Rank ranks() const { return static_cast<Rank>(leaving.size()); }
  /// Adds what a message on the arc uses, with or without a reduction at its end.
  void add_uses(ArcId arc, Receipt receipt, std::vector<Use>& uses) const;

  /// The adapter by which the arc's messages can go in several queues and keep their route, if they
  /// have to share a switched network.
  std::optional<int> adapter_with_queues(ArcId arc) const;

  const Group* group;
  std::vector<Arc> arcs;
  std::vector<std::vector<ArcId>> leaving;  ///< by rank
  std::vector<Estimate::Level> levels;      ///< by resource; resource r is rank r's processor
  double combine_per_byte = 0;
  bool is_irregular = false;  ///< as its Network says
};

}  // namespace tutti::forest
