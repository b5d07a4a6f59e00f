#include "verify/random_network.hpp"

#include <random>

#include "algorithms/selection/level_network.hpp"

namespace tutti::verify {
namespace {

// Besides the typical network's links, a message between hosts takes one of a few further ones,
// which its ends and its adapter pick.
class RandomNetwork final : public selection::Network {
 public:
  RandomNetwork(const Hierarchy& hierarchy, std::uint64_t seed)
      : hierarchy_(hierarchy), typical_(hierarchy), seed_(seed) {
    std::mt19937_64 random{seed};
    for (int i = 0; i < 4 * hierarchy.domains(0); ++i)
      slowdowns_.push_back(1 + static_cast<double>(random() % 4));
  }

  void route(std::span<const Flow> flows, FlowOptions options, Routes& routes) const override {
    for (const Flow& flow : flows) {
      typical_.route({&flow, 1}, options, routes);
      const std::size_t from = hierarchy_.domain(0, flow.from);
      const std::size_t to = hierarchy_.domain(0, flow.to);
      if (from == to) continue;
      const std::size_t link = (4 * from) + ((to + flow.adapter + 1) % 4);
      routes.hops.push_back({static_cast<std::uint32_t>(typical_.links() + link)});
      ++routes.routes.back().end;
    }
  }
  std::size_t links() const override { return typical_.links() + slowdowns_.size(); }
  LinkCost link(std::uint32_t id) const override {
    if (id < typical_.links()) return typical_.link(id);
    return {slowdowns_[id - typical_.links()] / selection::typical_adapter.value, Estimate::uplink};
  }
  Costs costs(Bytes message, bool through_memory) const override {
    return typical_.costs(message, through_memory);
  }
  Seconds copy_time(Bytes size) const override { return typical_.copy_time(size); }

  Wiring wiring(const Group& group) const override {
    std::mt19937_64 random{seed_ + group.size()};
    Wiring graph;
    for (int host = 0; host < group.hierarchy().domains(0); ++host) {
      graph.sites.push_back({host});
      for (std::uint64_t cables = host > 0 ? 1 + (random() % 2) : 0; cables > 0; --cables)
        graph.neighbours.emplace_back(host, random() % host);
    }
    return graph;
  }
  bool is_uneven() const override { return true; }
  std::string_view source() const override { return "a random network"; }

 private:
  Hierarchy hierarchy_;
  selection::LevelNetwork typical_;
  std::uint64_t seed_;
  std::vector<double> slowdowns_;
};

}  // namespace

std::shared_ptr<const selection::Network> random_network(const Hierarchy& hierarchy,
                                                         std::uint64_t seed) {
  return std::make_shared<RandomNetwork>(hierarchy, seed);
}

}  // namespace tutti::verify
