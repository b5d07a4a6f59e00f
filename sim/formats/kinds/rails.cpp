#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/formats/host/keys.hpp"
#include "sim/formats/kinds/kind.hpp"
#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

Draft build_rails(const yaml::Node& keys) {
  constexpr std::uint32_t usual_hosts_per_leaf = 32;
  const double ratio = oversubscription_of(keys);
  const yaml::Node* radix = keys.find("radix");
  const yaml::Node* cross_rail = keys.find("cross_rail");
  shapes::Rails layout{
      .hosts = count_of(keys, "hosts"),
      .rails = rails_wanted(keys.find("host")),
      .uplink_rate = {},
      .radix = radix != nullptr ? static_cast<std::uint32_t>(radix->count(4, 4096)) : usual_radix,
      .cross_rail = cross_rail == nullptr || cross_rail->flag()};
  layout.hosts_per_leaf =
      keys.find("hosts_per_leaf") != nullptr
          ? count_of(keys, "hosts_per_leaf")
          : std::min(usual_hosts_per_leaf,
                     static_cast<std::uint32_t>(layout.radix * ratio / (ratio + 1)));

  // Where the ratio does not divide the ports, the uplinks are slower by what was rounded up.
  const std::uint32_t down = std::min(layout.hosts_per_leaf, layout.hosts);
  layout.uplinks = static_cast<std::uint32_t>(std::ceil((down / ratio) - 1e-9));
  if (const yaml::Node* rate = keys.find("bandwidth"))
    layout.uplink_rate = (down / ratio / layout.uplinks) * rate->as(parse_bandwidth);
  if (radix != nullptr && down + layout.uplinks > layout.radix) {
    refuse_cluster(*radix, fmt::format("a leaf needs {} ports for hosts and {} for uplinks; raise "
                                       "radix, or lower hosts_per_leaf",
                                       down, layout.uplinks));
  }
  layout.radix = std::max(layout.radix, down + layout.uplinks);
  Draft draft = build_shape(keys, [&] { return shapes::rails(layout); });
  // This decides which jobs cross the oversubscribed uplinks at all.
  if (ratio != 1 && keys.find("hosts_per_leaf") == nullptr)
    draft.topology.assumed.push_back({"hosts_per_leaf", std::to_string(layout.hosts_per_leaf)});
  return draft;
}

}  // namespace

Kind kinds::rails() {
  return {
      "rails", {"hosts", "hosts_per_leaf", "oversubscription", "radix", "cross_rail"}, build_rails};
}

}  // namespace tutti::topology
