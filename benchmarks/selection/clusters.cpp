#include "benchmarks/selection/clusters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>

#include "algorithms/base/text.hpp"
#include "sim/model/names.hpp"
#include "sim/model/topology.hpp"

namespace tutti::benchmarks {
namespace {

class Dice {
 public:
  Dice(std::uint64_t seed, int index) : random_((seed << 16U) + index) {}

  int between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }
  template <class T>
  T among(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }
  // The arguments of a call are evaluated in no fixed order, but the elements of a list are.
  template <class... Ranges>
  std::string fill(std::string_view text, Ranges... ranges) {
    const std::array numbers{between(ranges.first, ranges.second)...};
    return std::apply([&](auto... each) { return fmt::format(fmt::runtime(text), each...); },
                      numbers);
  }

 private:
  std::mt19937_64 random_;
};

using Range = std::pair<int, int>;

// Leaves of unlike sizes, with unlike numbers of uplinks.
std::string write_fabric(Dice& dice, const std::filesystem::path& path) {
  std::ofstream file{path};
  file << "graph fabric {\n";
  const int spines = dice.between(2, 3);
  for (int spine = 0; spine < spines; ++spine) file << fmt::format("s{} [kind=switch];\n", spine);
  for (int leaf = dice.between(3, 6), host = 0; leaf-- > 0;) {
    file << fmt::format("l{} [kind=switch];\n", leaf);
    for (int i = dice.between(2, 9); i-- > 0; ++host)
      file << fmt::format("n{0} [kind=host]; n{0} -- l{1};\n", host, leaf);
    for (int uplink = dice.between(1, 5); uplink-- > 0;)
      file << fmt::format("l{} -- s{};\n", leaf, uplink % spines);
  }
  file << "}\n";
  return path;
}

std::string draw_gpus(Dice& dice, int kind) {
  if (kind == 0)
    return dice.fill("rails:hosts={},hosts_per_leaf=4,oversubscription={},host=dgx-h100",
                     Range{2, 12}, Range{1, 2});
  if (kind == 1) return dice.fill("rails:hosts={},host=dgx-a100,host.adapters=2", Range{2, 9});
  if (kind == 2)
    return dice.fill("rails:hosts={},host=gb200-nvl72,host.gpu_domain=4", Range{6, 16});
  return dice.fill("switch:hosts={},host.gpus=4,host.gpu_bandwidth=150GB/s,host.gpu_fabric=mesh",
                   Range{2, 12});
}

std::string draw_network(Dice& dice, int kind, const std::filesystem::path& file) {
  switch (kind) {
    case 0: return dice.fill("switch:hosts={}", Range{3, 40});
    case 1:
      return dice.fill("leaf-spine:leaves={},hosts_per_leaf={},spines={}", Range{2, 6}, Range{3, 8},
                       Range{1, 4});
    case 2:
      return dice.fill("fat-tree:down={}x{}x{},up=1x{}x{}", Range{3, 5}, Range{2, 4}, Range{2, 4},
                       Range{1, 3}, Range{1, 3});
    case 3: return dice.fill("torus:dims={}x{}x{}", Range{3, 6}, Range{3, 5}, Range{1, 3});
    case 4:
      return dice.fill("dragonfly:groups={},routers_per_group={},hosts_per_router={}", Range{3, 5},
                       Range{2, 4}, Range{1, 3});
    case 5: return write_fabric(dice, file);
    default: return dice.fill("rails:hosts={},host.adapters={}", Range{4, 24}, Range{2, 4});
  }
}

// One or two cables are slow, and one may have failed if the cluster stays in one piece.
void add_faults(Dice& dice, Drawn& drawn) {
  const Cluster intact{drawn.description, drawn.overrides};
  const topology::Topology& graph = intact.topology();
  const auto any_cable = [&] {
    const auto cables = static_cast<int>(graph.cables.size() + graph.gpu_cables.size());
    return topology::cable_name(graph, dice.between(0, cables - 1));
  };
  std::vector<std::string> slow;
  for (int count = dice.between(1, 2); count > 0; --count) {
    const std::string cable = any_cable();
    slow.push_back(fmt::format("{}:{}%", cable, dice.among({10, 25, 50})));
  }
  drawn.overrides.push_back("degrade=" + detail::joined(slow, ","));
  drawn.overrides.push_back("fail=" + any_cable());
  const Cluster damaged{drawn.description, drawn.overrides};
  const std::vector<topology::NodeId>& parts = damaged.topology().parts;
  const auto is_cut_off = [&](topology::NodeId node) {
    return graph.is_host(node) ? damaged.topology().ports(node).empty()
                               : parts[node] != parts.back();
  };
  for (topology::NodeId node = 0; node < graph.nodes(); ++node) {
    if (is_cut_off(node)) return drawn.overrides.pop_back();
  }
}

}  // namespace

Drawn draw_cluster(std::uint64_t seed, int index, const std::filesystem::path& folder) {
  constexpr int networks = 7;
  constexpr int kinds = networks + 2;
  constexpr int max_ranks = 100;
  constexpr std::array placements{"block", "cyclic", "scattered", "random"};
  Dice dice{seed, index};
  const bool has_gpus = index % kinds >= networks;
  Drawn drawn;
  drawn.description =
      has_gpus ? draw_gpus(dice, dice.between(0, 3))
               : draw_network(dice, index % kinds, folder / fmt::format("fabric{}.dot", index));
  const int megabits = has_gpus
                           ? dice.among({100'000, 200'000, 400'000, 800'000})
                           : dice.among({100, 1000, 10'000, 25'000, 100'000, 200'000, 800'000});
  const bool is_ethernet = megabits <= 25'000;
  drawn.overrides = {fmt::format("bandwidth={}Mbps", megabits),
                     fmt::format("latency={}ns", is_ethernet ? dice.among({2000, 10'000, 25'000})
                                                             : dice.among({200, 500, 1500}))};
  if (is_ethernet && dice.between(0, 1) == 0) drawn.overrides.emplace_back("host.overhead=5us");
  if (const int routing = dice.between(0, 3); routing < 2)
    drawn.overrides.emplace_back(routing == 0 ? "routing=ecmp" : "routing=adaptive");

  const Cluster cluster{drawn.description, drawn.overrides};
  const auto hosts = static_cast<Rank>(cluster.hosts());
  Job& job = drawn.job;
  job.ranks_per_host =
      has_gpus ? static_cast<Rank>(cluster.gpus()) / hosts : dice.among({1, 1, 2, 3, 4, 8});
  job.ranks = std::min(hosts, max_ranks / job.ranks_per_host) * job.ranks_per_host;
  if (dice.between(0, 2) == 0) job.ranks = std::max(3, (job.ranks - dice.between(2, 5)) | 1);
  job.placement = placements[index % placements.size()];
  job.seed = seed;
  if (index % 2 == 1) add_faults(dice, drawn);
  return drawn;
}

Drawn draw_large_cluster(std::uint64_t seed, Rank ranks, bool damaged) {
  Dice dice{seed, (2 * ranks) + (damaged ? 1 : 0)};
  Drawn drawn{{}, {}, {.ranks = ranks, .ranks_per_host = dice.among({4, 8}), .seed = seed}};
  const Rank hosts = ranks / drawn.job.ranks_per_host;
  if (drawn.job.ranks_per_host == 8) {
    drawn.description = fmt::format("rails:hosts={},host=dgx-h100", hosts);
  } else {
    drawn.description = fmt::format("leaf-spine:leaves={},hosts_per_leaf=25,spines={}", hosts / 25,
                                    dice.between(8, 25));
  }
  drawn.overrides = {fmt::format("bandwidth={}Gbps", dice.among({100, 200, 400}))};
  if (damaged) add_faults(dice, drawn);
  return drawn;
}

}  // namespace tutti::benchmarks
