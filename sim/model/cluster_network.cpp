// A placed job as the Selector sees it: the simulator's own routes, links and hosts.

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "algorithms/selection/network.hpp"
#include "sim/model/balancer.hpp"
#include "sim/model/cost_model.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::topology {
namespace {

// After the cluster's links, each rank's copying has a number.
class ClusterNetwork final : public selection::Network {
 public:
  ClusterNetwork(Cluster cluster, std::vector<RankLocation> locations, std::vector<int> torus)
      : cluster_(std::move(cluster)),
        topology_(cluster_.topology()),
        locations_(std::move(locations)),
        torus_(std::move(torus)) {}

  void route(std::span<const Flow> flows, FlowOptions options, Routes& routes) const override {
    constexpr double any_length = 1 << 20;
    Balancer balancer{cluster_};
    Route found;
    // A pool's latency takes a look at all its members.
    std::unordered_map<LinkId, Seconds> pools;
    const auto latency_of = [&](LinkId id) {
      if (id < topology_.first_memory()) return topology_.cable(id / 2).latency;
      const auto [known, is_new] = pools.try_emplace(id);
      if (is_new) known->second = topology::link(cluster_, id).latency;
      return known->second;
    };
    for (const Flow& flow : flows) {
      const RouteOptions route_options{
          static_cast<std::uint16_t>(flow.adapter < 0 ? 0
                                                      : 1 + (flow.adapter % Channel::max_adapters)),
          options.striped && flow.adapter < 0, options.spread};
      find_route(cluster_, locations_[flow.from], locations_[flow.to], route_options, found);
      if (found.adaptive_rate.value > 0) balancer.add(found, any_length);
      for (const Route::Path& path : found.paths) {
        if (path.share == 0) continue;
        for (const LinkId id : found.links_of(path))
          routes.hops.push_back({id, static_cast<float>(path.share)});
      }
      const bool through_memory = found.medium == Route::Medium::memory;
      if (through_memory) routes.hops.push_back({topology_.end_of_pools() + flow.from});
      Seconds latency;
      for (const LinkId id : found.links_of(found.paths.front())) latency += latency_of(id);
      routes.routes.push_back({routes.hops.size(), latency, through_memory});
    }
  }

  std::size_t links() const override { return topology_.end_of_pools() + locations_.size(); }

  LinkCost link(std::uint32_t id) const override {
    if (id >= topology_.end_of_pools()) return {1 / topology_.host.copy_rate.best().value};
    const LinkModel model = topology::link(cluster_, id);
    return {1 / model.goodput.value, level_of(id), model.shared};
  }

  Costs costs(Bytes message, bool through_memory) const override {
    const HostModel& host = topology_.host;
    const auto medium = through_memory ? CostModel::Medium::memory : CostModel::Medium::network;
    return {.overhead = costs_.overhead(message, medium),
            .combine = costs_.combine(message),
            .slowdown = 1 / costs_.efficiency(message, medium),
            .grows = !host.overhead.is_constant() || !host.overhead_of(true).is_constant(),
            .handshake = costs_.needs_handshake(message, medium)};
  }

  Seconds copy_time(Bytes size) const override { return costs_.copy(size); }
  bool stripes(Bytes message) const override { return costs_.stripes(message); }

  Wiring wiring(const Group& group) const override {
    std::vector<HostId> hosts(group.hierarchy().domains(0));
    for (Rank rank = 0; rank < group.size(); ++rank)
      hosts[group.hierarchy().domain(0, rank)] = locations_[group.job_rank(rank)].host;
    return wiring_of(topology_, hosts);
  }

  bool is_uneven() const override {
    std::call_once(examined_, [&] { examine(); });
    return is_uneven_;
  }
  bool is_irregular() const override { return is_uneven() || has_odd_shape_; }

  std::string_view source() const override { return "the cluster"; }

 private:
  // Of the networks in which hosts forward, the other algorithms serve only a torus of equal sides.
  void examine() const {
    is_uneven_ = topology::is_uneven(topology_);
    const bool is_cube = !torus_.empty() && locations_.size() >= topology_.hosts &&
                         std::ranges::count(torus_, torus_[0]) == std::ssize(torus_);
    has_odd_shape_ = !is_cube && std::ranges::any_of(locations_, [&](RankLocation location) {
      return topology_.forwards(location.host);
    });
  }

  Estimate::Level level_of(LinkId id) const {
    if (id >= topology_.first_pool()) return Estimate::uplink;
    if (id >= topology_.first_gpu_link()) return Estimate::host;
    return topology_.is_host(topology_.tail(id)) || topology_.is_host(topology_.head(id))
               ? Estimate::adapter
               : Estimate::uplink;
  }

  Cluster cluster_;
  const Topology& topology_;
  CostModel costs_{topology_};
  std::vector<RankLocation> locations_;
  std::vector<int> torus_;
  mutable std::once_flag examined_;
  mutable bool is_uneven_ = false;
  mutable bool has_odd_shape_ = false;
};

}  // namespace

Group Placement::group() const {
  if (!cluster) return Group{hierarchy};
  return {hierarchy, geometry,
          std::make_shared<ClusterNetwork>(*cluster, locations, geometry.torus)};
}

}  // namespace tutti::topology
