// A placed job as the Selector sees it: the simulator's own routes, links and hosts.

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "algorithms/selection/network.hpp"
#include "sim/model/balancer.hpp"
#include "sim/model/cost_model.hpp"
#include "sim/model/gpu_fabric.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::topology {
namespace {

// After the cluster's links, each rank's copying has a number.
class ClusterNetwork final : public selection::Network {
 public:
  ClusterNetwork(Cluster cluster, std::vector<RankLocation> locations, std::vector<int> torus,
                 std::size_t hosts)
      : cluster_(std::move(cluster)),
        topology_(cluster_.topology()),
        locations_(std::move(locations)),
        torus_(std::move(torus)),
        hosts_(hosts),
        any_host_forwards_(std::ranges::any_of(
            locations_, [&](RankLocation location) { return topology_.forwards(location.host); })) {
  }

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
    std::call_once(examined_, [&] { is_uneven_ = topology::is_uneven(topology_); });
    return is_uneven_;
  }
  bool is_irregular() const override {
    return is_uneven() || (!suits_bucket() && has_several_ports());
  }
  bool has_idle_links(Collective collective) const override {
    // A chain or a tree leaves a host by one cable of a torus. `bucket` uses all, but it is slow
    // for short vectors, and a small job is planned in well under a millisecond.
    constexpr std::size_t small_job = 32;
    if (!torus_.empty() && (has_root(collective) || locations_.size() <= small_job) &&
        has_several_ports())
      return true;
    // A reduction also waits for its arithmetic, so far less of the gain shows.
    constexpr double dilution = 3;
    return gain_of_adapters_over_memory() > (reduces(collective) ? dilution : 1) * notable_gain;
  }
  bool has_links_to_bypass() const override {
    return topology_.host.gpus.count > 0 &&
           std::ranges::any_of(locations_, [&](RankLocation location) {
             return is_worth_bypassing(topology_, gpu_at(topology_, location));
           });
  }

  std::string_view source() const override { return "the cluster"; }

 private:
  static constexpr double notable_gain = 1.4;

  // `bucket` loads all cables alike if the job fills a torus whose sides are equal, or all long.
  bool suits_bucket() const {
    constexpr int long_side = 8;
    if (torus_.empty() || hosts_ < topology_.hosts) return false;
    const auto [shortest, longest] = std::ranges::minmax(torus_);
    return shortest == longest || shortest >= long_side;
  }

  double adapters_rate(HostId host) const {
    double rate = 0;
    for (const LinkId port : topology_.ports(host))
      rate += topology::link(cluster_, port).goodput.value;
    return rate;
  }

  // Whether a host can fill more than one cable of a direct network: it forwards, or it is faster
  // than the cables between the routers of its torus. On an even network, one stands for all.
  bool has_several_ports() const {
    if (any_host_forwards_) return true;
    const HostId host = locations_.front().host;
    if (torus_.empty() || topology_.ports(host).empty()) return false;
    return std::ranges::any_of(
        topology_.ports(topology_.head(topology_.ports(host)[0])), [&](LinkId onward) {
          return !topology_.is_host(topology_.head(onward)) &&
                 adapters_rate(host) >
                     notable_gain * topology::link(cluster_, onward).goodput.value;
        });
  }

  // Fixed algorithms bring data into a host once, and copy it from rank to rank. Where the adapters
  // are much faster than a copy, the ranks gain by receiving a part over the network as well.
  double gain_of_adapters_over_memory() const {
    const HostModel& host = topology_.host;
    const double ranks = static_cast<double>(locations_.size()) / static_cast<double>(hosts_);
    if (host.gpus.count > 0 || hosts_ == 1 || ranks == 1) return 1;
    const double copying =
        std::min(host.copy_rate.best().value * (ranks - 1), host.memory_bandwidth.value);
    const double adapters = adapters_rate(locations_.front().host);
    if (adapters <= copying / (ranks - 1)) return 1;
    return ((adapters + copying) / ranks) / (copying / (ranks - 1));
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
  std::size_t hosts_;  // that have ranks
  bool any_host_forwards_;
  mutable std::once_flag examined_;
  mutable bool is_uneven_ = false;
};

}  // namespace

Group Placement::group() const {
  if (!cluster) return Group{hierarchy};
  return {
      hierarchy, geometry,
      std::make_shared<ClusterNetwork>(*cluster, locations, geometry.torus, hierarchy.domains(0))};
}

}  // namespace tutti::topology
