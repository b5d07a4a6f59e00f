// Groups of routers, each joined to all others of its group. Every pair of groups gets equally many
// global cables, and ports left over stay free.
// Source: Kim, Dally, Scott and Abts, "Technology-driven, highly-scalable dragonfly topology",
// 2008.

#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {

Draft shapes::dragonfly(std::uint32_t groups, std::uint32_t routers, std::uint32_t hosts,
                        std::uint32_t global) {
  const double all_routers = 1.0 * groups * routers;
  check_size(all_routers * hosts, all_routers,
             all_routers * (hosts + (routers - 1 + global) / 2.0));

  Draft draft;
  draft.routings = {{RoutingPolicy::shortest},
                    {RoutingPolicy::ecmp},
                    {.policy = RoutingPolicy::adaptive, .detours = true}};
  draft.topology.level_names = {"host", "leaf", "local", "global"};
  draft.add_hosts("host", groups * routers * hosts);
  const NodeId first = draft.add_switches("router", groups * routers);
  for (NodeId host = 0; host < draft.hosts(); ++host)
    draft.connect(host, first + host / hosts).level = 1;
  for (std::uint32_t a = 0; a < groups * routers; ++a) {
    for (std::uint32_t b = a + 1; b % routers != 0; ++b)
      draft.connect(first + a, first + b).level = 2;
  }
  // A group's ports are distributed over its routers; port k of each round leads k + 1 groups
  // ahead.
  const auto router_of = [&](std::uint32_t group, std::uint32_t other, std::uint32_t round) {
    const std::uint32_t port = round * (groups - 1) + (other + groups - group - 1) % groups;
    return first + group * routers + port % routers;
  };
  const std::uint32_t rounds = groups > 1 ? routers * global / (groups - 1) : 0;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    for (std::uint32_t a = 0; a < groups; ++a) {
      for (std::uint32_t b = a + 1; b < groups; ++b) {
        draft.connect(router_of(a, b, round), router_of(b, a, round)).level = 3;
      }
    }
  }
  return draft;
}

}  // namespace tutti::topology
