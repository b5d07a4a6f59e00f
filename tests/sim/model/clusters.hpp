#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <random>

#include "sim/formats/job.hpp"
#include "sim/formats/load.hpp"
#include "sim/model/inventory.hpp"
#include "sim/model/names.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace tutti::test {

using Counts = std::array<std::size_t, 3>;
inline Counts counts_of(const Cluster& cluster) {
  return {cluster.hosts(), cluster.switches(), cluster.cables()};
}

/// At 8 Gb/s, which is 1e9 bytes per second.
inline Cluster generated(const std::string& description) {
  return Cluster{description + ",bandwidth=8Gbps,latency=1us"};
}

inline Cluster from_yaml(std::string_view text, const std::vector<std::string>& overrides = {}) {
  return topology::load_cluster(yaml::parse(text, "c.yaml"), overrides).cluster;
}

inline std::vector<topology::LinkId> route_of(const Cluster& cluster, topology::RankLocation from,
                                              topology::RankLocation to) {
  std::vector<topology::LinkId> links;
  topology::route(cluster, from, to, links);
  return links;
}

inline std::vector<std::string> names_on_route(const Cluster& cluster, topology::RankLocation from,
                                               topology::RankLocation to) {
  std::vector<std::string> names;
  for (const auto link : route_of(cluster, from, to))
    names.push_back(topology::link_name(cluster, link));
  return names;
}

/// A small connected cluster of any kind, with any routing that fits it; one for each seed.
inline std::string random_description(unsigned seed) {
  std::mt19937 random{seed};
  const auto from = [&](unsigned least, unsigned most) {
    return least + random() % (most - least + 1);
  };
  const auto list = [&](unsigned count, unsigned most) {
    std::string text = std::to_string(from(1, most));
    while (--count > 0) text += fmt::format("x{}", from(1, most));
    return text;
  };
  std::string keys;
  const unsigned levels = from(1, 3);
  if (seed % 12 == 8) {
    keys = fmt::format("kind: fat-tree, radix: {}", from(4, 8));
    keys += fmt::format(", hosts: {}", from(2, 12));
    keys += fmt::format(", oversubscription: {}", from(1, 3));
  } else if (seed % 12 == 10) {
    keys = fmt::format("kind: dragonfly-plus, groups: {}", from(1, 3));
    keys += fmt::format(", leaves_per_group: {}", from(1, 2));
    keys += fmt::format(", spines_per_group: {}", from(1, 2));
    keys += fmt::format(", hosts_per_leaf: {}", from(1, 2));
  } else if (seed % 4 == 0) {
    keys = fmt::format("kind: fat-tree, uplink_bandwidth: {}Gbps", from(2, 16));
    keys += ", down: " + list(levels, levels == 3 ? 2 : 4);
    keys += ", up: " + list(levels, 2);
  } else if (seed % 4 == 1) {
    keys = "kind: torus, dims: " + list(levels, 6 - levels);
  } else if (seed % 4 == 2) {
    keys = fmt::format("kind: dragonfly, routers_per_group: {}", from(1, 3));
    keys += fmt::format(", groups: {}", from(1, 4));
    keys += fmt::format(", hosts_per_router: {}", from(1, 2));
    if (seed % 12 == 6) keys += ", local_links: 2, global_bandwidth: 4Gbps, global_latency: 2us";
  } else {
    const unsigned switches = from(1, 5);
    const unsigned hosts = from(2, 8);
    std::string links;
    const auto add = [&](const std::string& node, unsigned other) {
      const unsigned rate = from(1, 16);
      links += fmt::format("[{}, s{}, {}Gbps, {}us],", node, other, rate, from(0, 3));
    };
    for (unsigned i = 1; i < switches; ++i) add(fmt::format("s{}", i), from(0, i - 1));
    for (unsigned i = 0; i < switches; ++i) add(fmt::format("s{}", i), from(0, switches - 1));
    for (unsigned i = 0; i < hosts + 2; ++i)
      add(fmt::format("h{}", i % hosts), from(0, switches - 1));
    if (from(0, 3) == 0) links += "[h0, h1]";
    keys = fmt::format("kind: graph, hosts: 'h[0-{}]', switches: 's[0-{}]', links: [{}]", hosts - 1,
                       switches - 1, links);
  }
  if (seed % 4 != 3 && from(0, 2) == 0) keys += ", host: {adapters: 2}";
  const std::array routings{"", ", routing: ecmp", ", routing: shortest"};
  return fmt::format("{{{}, bandwidth: 8Gbps, latency: 1us{}}}", keys, routings[from(0, 2)]);
}

}  // namespace tutti::test
