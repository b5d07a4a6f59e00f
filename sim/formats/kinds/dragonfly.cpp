#include <fmt/core.h>

#include "sim/formats/kinds/kind.hpp"
#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

Draft build_dragonfly(const yaml::Node& keys) {
  const std::uint32_t groups = count_of(keys, "groups");
  const std::uint32_t routers = count_of(keys, "routers_per_group");
  const std::uint32_t hosts = count_of(keys, "hosts_per_router");
  const std::uint32_t needed = (groups + routers - 2) / routers;
  const yaml::Node* given = keys.find("global_links");
  const std::uint32_t global = given != nullptr ? count_of(keys, "global_links") : needed;
  if (given != nullptr && global < needed) {
    given->fail(fmt::format("{} routers need at least {} each to reach the {} other groups",
                            routers, needed, groups - 1));
  }
  Draft draft = keys.blame([&] { return shapes::dragonfly(groups, routers, hosts, global); });
  if (given == nullptr) draft.topology.assumed.push_back({"global_links", std::to_string(global)});
  return draft;
}

}  // namespace

Kind kinds::dragonfly() {
  return {"dragonfly",
          {"groups", "routers_per_group", "hosts_per_router", "global_links", "uplink_bandwidth"},
          build_dragonfly};
}

}  // namespace tutti::topology
