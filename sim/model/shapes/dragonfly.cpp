// Groups that are joined directly. Every pair of groups gets equally many global cables, and ports
// left over stay free. In a dragonfly, each router is joined to all others of its group. In a
// dragonfly+, a group is a leaf-spine network, whose spines have the global cables.
// Sources: Kim, Dally, Scott and Abts, "Technology-driven, highly-scalable dragonfly topology",
// 2008; Shpiner et al., "Dragonfly+: low cost topology for scaling datacenters", 2017.

#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

Draft draft_with_detours(std::string level_in_group) {
  Draft draft;
  draft.routings = {{RoutingPolicy::shortest},
                    {RoutingPolicy::ecmp},
                    {.policy = RoutingPolicy::adaptive, .detours = true}};
  draft.topology.level_names = {"host", "leaf", std::move(level_in_group), "global"};
  return draft;
}

// The switches from `first` on are those with global ports, group by group. `port_of(offset, round,
// rounds)` numbers a group's ports, where the cable leads `offset + 1` groups ahead. Consecutive
// ports are on consecutive switches.
template <class Port>
void join_groups(Draft& draft, const shapes::Groups& groups, NodeId first, const Port& port_of) {
  const std::uint32_t count = groups.count;
  const std::uint32_t rounds = count > 1 ? groups.switches * groups.global_links / (count - 1) : 0;
  const auto switch_of = [&](std::uint32_t group, std::uint32_t other, std::uint32_t round) {
    const std::uint32_t port = port_of((other + count - group - 1) % count, round, rounds);
    return first + (group * groups.switches) + (port % groups.switches);
  };
  for (std::uint32_t round = 0; round < rounds; ++round) {
    for (std::uint32_t a = 0; a < count; ++a) {
      for (std::uint32_t b = a + 1; b < count; ++b) {
        Cable& cable = draft.connect(switch_of(a, b, round), switch_of(b, a, round));
        cable.level = 3;
        cable.bandwidth = groups.global_bandwidth;
        cable.latency = groups.global_latency;
      }
    }
  }
}

}  // namespace

Draft shapes::dragonfly(const Groups& groups, std::uint32_t hosts, std::uint32_t local_links) {
  const std::uint32_t routers = groups.switches;
  const double all_routers = 1.0 * groups.count * routers;
  check_size(all_routers * hosts, all_routers,
             all_routers * (hosts + (((routers - 1.0) * local_links) + groups.global_links) / 2));

  Draft draft = draft_with_detours("local");
  draft.add_hosts("host", groups.count * routers * hosts);
  const NodeId first = draft.add_switches("router", groups.count * routers);
  for (NodeId host = 0; host < draft.hosts(); ++host)
    draft.connect(host, first + host / hosts).level = 1;
  for (std::uint32_t a = 0; a < groups.count * routers; ++a) {
    for (std::uint32_t b = a + 1; b % routers != 0; ++b) {
      for (std::uint32_t i = 0; i < local_links; ++i) draft.connect(first + a, first + b).level = 2;
    }
  }
  join_groups(draft, groups, first, [&](std::uint32_t offset, std::uint32_t round, std::uint32_t) {
    return (round * (groups.count - 1)) + offset;
  });
  return draft;
}

Draft shapes::dragonfly_plus(const Groups& groups, std::uint32_t leaves, std::uint32_t hosts) {
  const std::uint32_t spines = groups.switches;
  const double all_leaves = 1.0 * groups.count * leaves;
  const double all_spines = 1.0 * groups.count * spines;
  check_size(all_leaves * hosts, all_leaves + all_spines,
             (all_leaves * (hosts + spines)) + (all_spines * groups.global_links / 2));

  Draft draft = draft_with_detours("spine");
  draft.add_hosts("host", groups.count * leaves * hosts);
  const NodeId first_leaf = draft.add_switches("leaf", groups.count * leaves);
  const NodeId first_spine = draft.add_switches("spine", groups.count * spines);
  for (NodeId host = 0; host < draft.hosts(); ++host)
    draft.connect(host, first_leaf + host / hosts).level = 1;
  for (std::uint32_t leaf = 0; leaf < groups.count * leaves; ++leaf) {
    for (std::uint32_t spine = 0; spine < spines; ++spine)
      draft.connect(first_leaf + leaf, first_spine + (leaf / leaves * spines) + spine).level = 2;
  }
  // The cables to one group leave from as many spines as possible, so that leaves can use them all.
  join_groups(draft, groups, first_spine,
              [](std::uint32_t offset, std::uint32_t round, std::uint32_t rounds) {
                return (offset * rounds) + round;
              });
  return draft;
}

}  // namespace tutti::topology
