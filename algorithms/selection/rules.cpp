// The thresholds suit networks on which a message's latency is worth some tens of kilobytes.
// benchmarks/selection.sh measures how far from the best algorithm they leave us.
#include "algorithms/selection/rules.hpp"

#include <bit>

#include "algorithms/runtime/domain_split.hpp"
#include "algorithms/runtime/topology_order.hpp"

namespace tutti::selection {
namespace {

using enum Collective;

constexpr std::size_t KiB = 1024;

struct Facts {
  Facts(const Shape& shape, bool flat)
      : ranks(shape.ranks()),
        size(shape.size().value),
        block(size / ranks),
        power_of_two(std::has_single_bit(static_cast<unsigned>(ranks))),
        reproducible(shape.reproducible),
        in_order(shape.reproducible || !shape.commutative) {
    const detail::TopologyOrder& order = detail::TopologyOrder::of(*shape.group);
    const detail::Split& split = order.group->cached<detail::Split>();
    hosts = shape.group->hierarchy().domains(0);
    neighbours_near = order.is_rank_order;
    layered = split.divides();
    may_nest = layered && !flat;
    shares_hosts = may_nest && split.level() == 0;
  }

  // Where a ring's many rounds no longer matter. It wins sooner where uplinks may be shared.
  bool suits_ring() const { return block >= (layered ? 8 : 32) * KiB; }

  Rank ranks;
  std::size_t size;
  std::size_t block;
  bool power_of_two;
  bool reproducible;
  bool in_order;  ///< operands may not be reordered
  Rank hosts;
  bool neighbours_near;  ///< ranks are numbered host by host and switch by switch
  bool layered;          ///< there are several hosts or switches, and some ranks share one
  bool may_nest;         ///< a hierarchical algorithm is allowed and has levels to use
  bool shares_hosts;     ///< and the lowest of them is the host
};

// An algorithm that runs round a ring, in whichever order keeps neighbours near.
struct RingChoice {
  RingChoice(Collective collective, const std::string& name)
      : by_rank(collective, name), by_topology(collective, name + ":order=topology") {}

  Rule rule(const Facts& facts) const {
    if (facts.neighbours_near) return {&by_rank, "the vector is long, and no link carries less"};
    return {&by_topology,
            "the vector is long, and rank order would leave each host or switch more than once"};
  }

  Choice by_rank, by_topology;
};

constexpr std::string_view fewest_rounds = "the vector is short, so the fewest rounds win";
constexpr std::string_view few_rounds_few_bytes = "at this length both rounds and bytes matter";
constexpr std::string_view spares_network =
    "ranks share hosts or switches, and it crosses between them least";
constexpr std::string_view long_in_order = "the vector is long, and the order of operands is fixed";

// For `reproducible`, direct, recursive-doubling and rabenseifner all pair operands alike.
Rule for_allreduce(const Facts& facts) {
  static const Choice direct{allreduce, "direct"};
  static const Choice doubling{allreduce, "recursive-doubling"};
  static const Choice rabenseifner{allreduce, "rabenseifner"};
  static const Choice trees{allreduce, "double-binary-tree"};
  static const Choice circulant{allreduce, "circulant"};
  static const Choice hierarchical{allreduce, "hierarchical"};
  static const RingChoice ring{allreduce, "segmented-ring"};

  if (facts.hosts > 2 && facts.ranks <= 8 && facts.size * facts.ranks <= 16 * KiB) {
    return {&direct, "the vector is tiny and the ranks are few, so one round wins"};
  }
  if (!facts.in_order) {
    // Hierarchy, or memory in place of a network, keeps other algorithms ahead for longer.
    const bool has_rival = facts.may_nest || facts.hosts == 1;
    if (facts.block > (has_rival ? 256 : 32) * KiB) return ring.rule(facts);
    // For tiny vectors a level adds rounds, unless it leaves few leaders or spares a fold.
    const bool hosts_pay = facts.size > KiB || facts.hosts <= 8 || !facts.power_of_two;
    const bool switches_pay =
        facts.size > 8 * KiB || (!facts.power_of_two && !facts.neighbours_near);
    if (facts.shares_hosts ? hosts_pay : facts.may_nest && switches_pay) {
      return {&hierarchical, spares_network};
    }
  }
  if (facts.size <= (facts.ranks == 2 ? 32 : 16) * KiB) return {&doubling, fewest_rounds};
  if (facts.in_order) {
    const bool folding_hurts = !facts.power_of_two && facts.size >= 256 * KiB;
    return {folding_hurts && !facts.reproducible ? &trees : &rabenseifner, long_in_order};
  }
  return {facts.power_of_two ? &rabenseifner : &circulant, few_rounds_few_bytes};
}

// For `reproducible`, binomial and reduce-scatter-gather pair operands alike.
Rule for_reduce(const Facts& facts) {
  static const Choice binomial{reduce, "binomial"};
  static const Choice halving{reduce, "reduce-scatter-gather"};
  static const Choice tree{reduce, "pipelined-tree"};
  static const Choice hierarchical{reduce, "hierarchical"};
  static const RingChoice chain{reduce, "chain"};

  const bool is_short = facts.size <= 64 * KiB;
  if (!facts.in_order) {
    if (!is_short && facts.block >= 16 * KiB) return chain.rule(facts);
    if (facts.may_nest) return {&hierarchical, spares_network};
  }
  if (is_short) return {&binomial, fewest_rounds};
  if (facts.reproducible) return {&halving, long_in_order};
  return {&tree, facts.in_order ? long_in_order : few_rounds_few_bytes};
}

Rule for_broadcast(const Facts& facts) {
  static const Choice knomial{broadcast, "knomial"};
  static const Choice wide{broadcast, "knomial:radix=8"};
  static const Choice binomial{broadcast, "binomial"};
  static const Choice tree{broadcast, "pipelined-tree"};
  static const Choice hierarchical{broadcast, "hierarchical"};
  static const RingChoice chain{broadcast, "chain"};

  if (facts.size <= 8 * KiB) {
    if (facts.shares_hosts) return {&hierarchical, spares_network};
    return {facts.hosts > 4 && facts.size <= 4 * KiB ? &wide : &knomial, fewest_rounds};
  }
  const bool is_short = facts.size <= 64 * KiB;
  // With two ranks there is nothing to overlap.
  if (facts.ranks <= 2) return {&binomial, "one message does it"};
  if (!is_short && facts.block >= 16 * KiB) return chain.rule(facts);
  if (facts.may_nest) return {&hierarchical, spares_network};
  return is_short ? Rule{&binomial, fewest_rounds} : Rule{&tree, few_rounds_few_bytes};
}

Rule for_allgather(const Facts& facts) {
  static const Choice doubling{allgather, "recursive-doubling"};
  static const Choice bruck{allgather, "bruck"};
  static const Choice hierarchical{allgather, "hierarchical"};
  static const RingChoice ring{allgather, "ring"};

  if (facts.suits_ring()) return ring.rule(facts);
  if (facts.shares_hosts && (facts.size >= 64 * KiB || !facts.power_of_two)) {
    return {&hierarchical, spares_network};
  }
  return {facts.power_of_two ? &doubling : &bruck, fewest_rounds};
}

Rule for_reduce_scatter(const Facts& facts) {
  static const Choice halving{reduce_scatter, "recursive-halving"};
  static const Choice ordered{reduce_scatter, "ordered-halving"};
  static const Choice circulant{reduce_scatter, "circulant"};
  static const Choice hierarchical{reduce_scatter, "hierarchical"};
  static const RingChoice ring{reduce_scatter, "ring"};

  if (facts.in_order) return {&ordered, "the order of operands is fixed"};
  if (facts.suits_ring()) return ring.rule(facts);
  if (!facts.power_of_two) {
    return facts.shares_hosts ? Rule{&hierarchical, spares_network}
                              : Rule{&circulant, fewest_rounds};
  }
  if (facts.layered && facts.neighbours_near && facts.size >= 32 * KiB) {
    return {&ordered, "its longest messages go to the nearest ranks"};
  }
  return {&halving, fewest_rounds};
}

template <Collective collective>
Rule for_gather_or_scatter(const Facts& facts) {
  static const Choice linear{collective, "linear"};
  static const Choice binomial{collective, "binomial"};
  static const Choice hierarchical{collective, "hierarchical"};

  constexpr std::string_view spares_root =
      "the blocks are many and short, so the root gets fewer messages";
  if (facts.may_nest && facts.ranks > 32 && facts.block <= 2 * KiB)
    return {&hierarchical, spares_root};
  if (facts.ranks > 48 && facts.block <= KiB) return {&binomial, spares_root};
  return {&linear, "the root's link is the limit, and no block travels twice"};
}

Rule for_alltoall(const Facts& facts, bool equal_blocks) {
  static const Choice pairwise{alltoall, "pairwise"};
  static const Choice bruck{alltoall, "bruck"};

  if (equal_blocks && facts.ranks > 4 && facts.block <= 2 * KiB) return {&bruck, fewest_rounds};
  return {&pairwise, "no block travels twice"};
}

template <Collective collective>
Rule for_scan() {
  static const Choice doubling{collective, "recursive-doubling"};
  return {&doubling, "it takes the fewest rounds"};
}

Rule for_barrier(const Facts& facts) {
  static const Choice dissemination{barrier, "dissemination"};
  static const Choice hierarchical{barrier, "hierarchical"};

  if (facts.shares_hosts && facts.ranks > 2 * facts.hosts) return {&hierarchical, spares_network};
  return {&dissemination, "it takes the fewest rounds"};
}

Rule rule_for(const Shape& shape, bool flat) {
  const Facts facts{shape, flat};
  switch (shape.collective) {
    case allreduce: return for_allreduce(facts);
    case reduce: return for_reduce(facts);
    case broadcast: return for_broadcast(facts);
    case allgather: return for_allgather(facts);
    case reduce_scatter: return for_reduce_scatter(facts);
    case gather: return for_gather_or_scatter<gather>(facts);
    case scatter: return for_gather_or_scatter<scatter>(facts);
    case alltoall: return for_alltoall(facts, shape.equal_blocks);
    case scan: return for_scan<scan>();
    case exscan: return for_scan<exscan>();
    case barrier: break;
  }
  return for_barrier(facts);
}

}  // namespace

Rule best_rule(const Shape& shape) { return rule_for(shape, false); }
Rule flat_rule(const Shape& shape) { return rule_for(shape, true); }

}  // namespace tutti::selection
