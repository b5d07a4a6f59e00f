#include "sim/model/nccl_timing.hpp"

#include <algorithm>
#include <cmath>

#include "sim/model/nccl_tuning.hpp"

namespace tutti::topology::nccl {
namespace {

// What the constants are taken to hold for the wires themselves.
constexpr Seconds gpu_wire{0.6e-6};
constexpr Seconds network_wire{1e-6};

// The sizes at which half of a stall, and half of a floor, is paid: of the vector, and of a rank's
// block. Both were chosen with the machines of docs/accuracy.md in view.
constexpr double half_stall_size = 512 << 10;
constexpr double half_floor_size = 2 << 10;

// How much longer the bytes take if they overlap a wait.
Seconds beyond(Seconds bytes, Seconds wait) {
  return {std::hypot(wait.value, bytes.value) - bytes.value};
}

class Pricing {
 public:
  Pricing(const Model& model, const Team& team, const Call& call)
      : model_(model), team_(team), call_(call) {}

  Timing of_ring(Protocol protocol) const {
    const Costs& costs = model_.costs[ring][protocol];
    const bool crosses = team_.spans_domains() && team_.shares_domains();
    const bool is_chain = has_root(call_.collective);
    const double steps = is_chain ? 1 : call_.laps() * (team_.ranks - 1);
    const double vectors = is_chain ? 1 : steps / team_.ranks;
    const Load load{vectors / team_.rings, vectors};
    const double limit = protocol == simple ? 1 : share_within_limits({ring, protocol}, load);
    const double efficiency = costs.efficiency * limit * (crosses ? model_.crossing_efficiency : 1);
    Timing timing = moving(load, efficiency, efficiency);

    const double hops =
        is_chain ? std::min(team_.domains - 1, 1.0) : call_.laps() * (team_.domains - 1);
    Seconds waiting =
        hop_latency(model_, team_, call_, {ring, protocol}, model_.network.latency + stall());
    if (team_.spans_domains() && !is_chain) {
      const double block = call_.bytes() / team_.ranks;
      const double share = (1 - (1 / team_.domains)) * block / (block + half_floor_size);
      waiting =
          beyond(timing.bytes, std::max(waiting, steps * share * model_.ring_floors[protocol]));
    }
    // A ring keeps to its rail, so its last GPU crosses the host to reach the adapter.
    return delayed(timing, costs.base + waiting, crosses ? steps : steps - hops, hops);
  }

  Timing of_tree(Protocol protocol) const {
    const Costs& costs = model_.costs[tree][protocol];
    // Between two domains each byte crosses only once, and the chains within them start at
    // different GPUs.
    const double chains = team_.spans_domains() ? 1 - (team_.domains / team_.ranks) : 1;
    const Load load{(team_.domains == 2 ? 1 : 2) / team_.rings, 2 * chains};
    const double efficiency = costs.efficiency * share_within_limits({tree, protocol}, load);
    const Timing timing = moving(load, efficiency, efficiency);
    const double hops = 2 * team_.height();
    return delayed(timing,
                   costs.base + beyond(timing.bytes, hops * stall()) +
                       hop_latency(model_, team_, call_, {tree, protocol}, model_.network.latency),
                   2 * ((team_.ranks / team_.domains) - 1), hops);
  }

  Timing of_switches(Scheme scheme) const {
    const auto& costs = model_.in_switch;
    const double heads = team_.heads();
    const double crossings = scheme == nvls_tree && team_.domains > 2 ? 2 : 1;
    const double efficiency = costs.efficiency *
                              (team_.hosts > team_.domains ? costs.rack_efficiency : 1) *
                              (team_.spans_domains() ? model_.crossing_efficiency : 1);
    const Timing timing =
        moving({crossings / std::min(heads, team_.adapters), 1 + (1 / heads)}, 1, efficiency);
    Seconds filling{std::sqrt(costs.fill.value * timing.bytes.value)};
    if (!team_.spans_domains()) {
      // The simulation itself waits for its first segment.
      const double first = (heads - 1) / (heads + 1) / nvls_segments(call_.size);
      filling = std::max(filling - (first * timing.bytes), Seconds{});
    }
    const double hops = scheme == nvls_tree ? 2 * team_.height() : std::min(team_.domains - 1, 1.0);
    const Seconds hop = scheme == nvls_tree ? costs.network_hop : costs.sharp_hop;
    return delayed(timing,
                   costs.base + filling + (hops * (hop + model_.network.latency)) +
                       beyond(timing.bytes, hops * stall()),
                   3, hops);
  }

  Timing of_aggregated_trees() const {
    const auto& costs = model_.aggregated_trees;
    const Timing timing = moving({1 - (1 / team_.ranks), 0}, costs.efficiency, 1);
    const double hops = team_.height();
    return delayed(timing,
                   costs.base + (hops * (costs.network_hop + model_.network.latency)) +
                       (team_.ranks * costs.rank) + beyond(timing.bytes, hops * stall()),
                   0, hops);
  }

  Timing of_transfers() const {
    const auto& costs = model_.transfers;
    const double in_domain = team_.ranks / team_.domains;
    const double peers = team_.ranks - in_domain;
    const double senders =
        call_.collective == Collective::alltoall ? in_domain / team_.adapters : 1;
    Timing timing = moving({senders * peers / team_.ranks, (in_domain - 1) / team_.ranks},
                           costs.efficiency, costs.gpu_efficiency);
    timing.kernels.launch = model_.costs[ring][simple].base + model_.costs[ring][simple].gpu_hop;
    if (!team_.spans_domains()) return timing;
    timing.kernels.launch +=
        costs.base + model_.network.latency + (peers * model_.peer) + beyond(timing.bytes, stall());
    return timing;
  }

 private:
  // How many times the vector crosses the busiest adapter, and the busiest GPU's links.
  struct Load {
    double adapter;
    double gpu;
  };

  Seconds stall() const {
    return call_.bytes() / (call_.bytes() + half_stall_size) * model_.network.stall;
  }

  // NCCL expects its kernels to be slower than the links where it has a limit for each channel.
  double share_within_limits(Method method, Load load) const {
    const double on_links = std::max(load.adapter / team_.adapter_rate, load.gpu / team_.gpu_rate);
    if (on_links == 0) return 1;
    const double efficiency = Model{}.costs[method.scheme][method.protocol].efficiency;
    return std::min(1.0, peak_rate(team_, call_, method) * on_links / efficiency);
  }

  Timing moving(Load load, double network_efficiency, double gpu_efficiency) const {
    const KernelCosts kernels{{}, network_efficiency * model_.network.efficiency, gpu_efficiency};
    const double goodput =
        team_.adapter_rate * team_.network_efficiency * kernels.network_efficiency;
    return {kernels,
            {call_.bytes() *
             std::max(load.adapter / goodput, load.gpu / (team_.gpu_rate * gpu_efficiency))}};
  }

  static Timing delayed(Timing timing, Seconds latency, double gpu_hops, double network_hops) {
    timing.kernels.launch =
        std::max(latency - (gpu_hops * gpu_wire) - (network_hops * network_wire), Seconds{});
    return timing;
  }

  const Model& model_;
  const Team& team_;
  const Call& call_;
};

}  // namespace

Timing timing_of(const Model& model, const Team& team, const Call& call, Method method) {
  const Pricing pricing{model, team, call};
  if (call.is_transfer()) return pricing.of_transfers();
  switch (method.scheme) {
    case ring: return pricing.of_ring(method.protocol);
    case tree: return pricing.of_tree(method.protocol);
    case pat: return pricing.of_aggregated_trees();
    case nvls:
    case nvls_tree: break;
  }
  return pricing.of_switches(method.scheme);
}

double nvls_segments(Bytes size) {
  constexpr double one_segment = 4 << 20;
  return std::max(1.0, std::ceil(std::sqrt(static_cast<double>(size.value) / one_segment)));
}

}  // namespace tutti::topology::nccl
