#include <fmt/core.h>

#include "sim/formats/host/keys.hpp"
#include "sim/formats/kinds/kind.hpp"
#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

Draft tree(const yaml::Node& keys, const std::vector<std::uint32_t>& down,
           const std::vector<std::uint32_t>& up) {
  return build_shape(keys, [&] { return shapes::fat_tree(down, up); });
}

Draft build_switch_tree(const yaml::Node& keys) {
  constexpr std::uint32_t max_radix = 1024;
  for (const std::string_view other : {"k", "down", "up"}) {
    if (keys.find(other) != nullptr) keys.at(other).fail("give either hosts, or k, or down and up");
  }
  const yaml::Node* radix = keys.find("radix");
  const shapes::SwitchTree wanted{
      .hosts = count_of(keys, "hosts"),
      .adapters = rails_wanted(keys.find("host")),
      .radix =
          radix != nullptr ? static_cast<std::uint32_t>(radix->count(4, max_radix)) : usual_radix,
      .oversubscription = oversubscription_of(keys)};
  Draft draft = build_shape(keys, [&] { return shapes::switch_tree(wanted); });
  if (radix == nullptr) draft.topology.assumed.push_back({"radix", std::to_string(usual_radix)});
  return draft;
}

Draft build_fat_tree(const yaml::Node& keys) {
  if (keys.find("hosts") != nullptr) return build_switch_tree(keys);
  for (const std::string_view other : {"radix", "oversubscription"}) {
    if (keys.find(other) != nullptr) keys.at(other).fail("this key needs the key 'hosts'");
  }
  if (const yaml::Node* ports = keys.find("k")) {
    if (keys.find("down") != nullptr || keys.find("up") != nullptr) {
      ports->fail("give either k, or down and up");
    }
    const auto k = static_cast<std::uint32_t>(ports->count(2, max_hosts));
    if (k % 2 != 0)
      refuse_cluster(*ports, "k must be even, because half of a switch's ports go up");
    return tree(keys, {k / 2, k / 2, k}, {1, k / 2, k / 2});
  }
  if (keys.find("down") == nullptr)
    keys.fail("a fat-tree needs the key 'hosts', or 'k', or 'down' and 'up'");
  const std::vector<std::uint32_t> down = factors_of(keys.at("down"));
  const std::vector<std::uint32_t> up = factors_of(keys.at("up"));
  if (up.size() != down.size()) {
    refuse_cluster(keys.at("up"),
                   fmt::format("up has {} levels, but down has {}", up.size(), down.size()));
  }
  return tree(keys, down, up);
}

}  // namespace

Kind kinds::single_switch() {
  return {"switch", {"hosts"}, [](const yaml::Node& keys) {
            return tree(keys, {count_of(keys, "hosts")}, {1});
          }};
}

Kind kinds::leaf_spine() {
  return {"leaf-spine",
          {"leaves", "hosts_per_leaf", "spines", "uplink_bandwidth"},
          [](const yaml::Node& keys) {
            const std::uint32_t leaves = count_of(keys, "leaves");
            const std::uint32_t hosts = count_of(keys, "hosts_per_leaf");
            return tree(keys, {hosts, leaves}, {1, count_of(keys, "spines")});
          }};
}

Kind kinds::fat_tree() {
  return {"fat-tree",
          {"hosts", "radix", "oversubscription", "k", "down", "up", "uplink_bandwidth"},
          build_fat_tree};
}

}  // namespace tutti::topology
