#include <fmt/core.h>

#include "sim/formats/kinds/kind.hpp"
#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

// `switches` is the plural that names those with global cables.
template <class Shape>
Draft build_groups(const yaml::Node& keys, const std::string& switches, const Shape& shape) {
  shapes::Groups groups{count_of(keys, "groups"), count_of(keys, switches + "_per_group")};
  const std::uint32_t needed = (groups.count + groups.switches - 2) / groups.switches;
  const yaml::Node* given = keys.find("global_links");
  groups.global_links = given != nullptr ? count_of(keys, "global_links") : needed;
  if (given != nullptr && groups.global_links < needed) {
    refuse_cluster(*given, fmt::format("{} {} need at least {} each to reach the {} other groups",
                                       groups.switches, switches, needed, groups.count - 1));
  }
  if (const yaml::Node* rate = keys.find("global_bandwidth"))
    groups.global_bandwidth = rate->as(parse_bandwidth);
  if (const yaml::Node* latency = keys.find("global_latency"))
    groups.global_latency = latency->as(parse_seconds);
  Draft draft = build_shape(keys, [&] { return shape(groups); });
  if (given == nullptr) draft.topology.assumed.push_back({"global_links", std::to_string(needed)});
  return draft;
}

Draft build_dragonfly(const yaml::Node& keys) {
  const std::uint32_t hosts = count_of(keys, "hosts_per_router");
  const std::uint32_t local =
      keys.find("local_links") != nullptr ? count_of(keys, "local_links") : 1;
  return build_groups(keys, "routers", [&](const shapes::Groups& groups) {
    return shapes::dragonfly(groups, hosts, local);
  });
}

Draft build_dragonfly_plus(const yaml::Node& keys) {
  const std::uint32_t leaves = count_of(keys, "leaves_per_group");
  const std::uint32_t hosts = count_of(keys, "hosts_per_leaf");
  return build_groups(keys, "spines", [&](const shapes::Groups& groups) {
    return shapes::dragonfly_plus(groups, leaves, hosts);
  });
}

}  // namespace

Kind kinds::dragonfly() {
  return {"dragonfly",
          {"groups", "routers_per_group", "hosts_per_router", "local_links", "global_links",
           "uplink_bandwidth", "global_bandwidth", "global_latency"},
          build_dragonfly};
}

Kind kinds::dragonfly_plus() {
  return {"dragonfly-plus",
          {"groups", "leaves_per_group", "hosts_per_leaf", "spines_per_group", "global_links",
           "uplink_bandwidth", "global_bandwidth", "global_latency"},
          build_dragonfly_plus};
}

}  // namespace tutti::topology
