#include "sim/model/nccl_tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace tutti::topology::nccl {
namespace {

using Processor = Hardware::Processor;
/// In GB/s, on one, two and more GPU domains.
using ByDomains = std::array<double, 3>;

// What NCCL expects of one generation of GPUs. Rates are in GB/s.
struct GenerationLimits {
  double channels_in_domain;
  double ll_in_domain;  // of all channels together; the others are of one channel
  double ring_ll128;
  ByDomains tree_ll128;
  ByDomains tree;
  ByDomains nvls_tree;
};

// Ampere has Hopper's limits for NVLS.
constexpr std::array<GenerationLimits, 3> generation_limits{
    {{12, 87.7, 20, {20, 20, 20}, {24, 23.6, 17.8}, {0, 57.7, 45.5}},
     {12, 141, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}},
     {16, 282, 40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}}}};
constexpr ByDomains ll_with_amd{0, 22.5, 19};
constexpr ByDomains ll_with_others{0, 39, 20.4};

// The tenths of its bandwidth that a tree keeps, by protocol, for each power of two from 64 B on.
constexpr std::array<std::array<std::uint8_t, 23>, 3> tree_tenths{
    {{10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
     {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
     {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9}}};

// NCCL counts 48 GB/s for an adapter of 400 Gb/s.
constexpr double usable_line_rate = 0.96;
constexpr Model own_constants;

const GenerationLimits& limits_of(const Team& team) {
  return generation_limits[team.hardware.generation];
}

double limit_for(const Team& team, const ByDomains& rates) {
  return 1e9 * rates[static_cast<std::size_t>(std::min(team.domains, 3.0)) - 1];
}

// The channels that NCCL's search finds. It tries a list of speeds, where this takes the adapter's.
struct Graph {
  Graph(const Team& team, double usable) {
    if (!team.spans_domains()) {
      channels = limits_of(team).channels_in_domain;
      rate = inner_rate = team.gpu_rate / channels;
      return;
    }
    constexpr double max_channels = 32;
    rate = usable * team.adapter_rate;
    // In each channel, one GPU of a domain sends to its adapter and not to another GPU.
    const double fed = team.gpu_rate / (1 - (team.domains / team.ranks)) / rate;
    channels = std::clamp(std::floor(fed), 1.0, std::min(team.adapters, max_channels));
    rate = std::min(rate, team.gpu_rate);
    // A fast channel is split in two.
    if (rate > 25e9 && (team.hardware.generation == ampere || channels <= 4)) {
      channels *= 2;
      rate /= 2;
    }
    inner_rate =
        team.shares_domains() ? std::clamp(team.gpu_rate / channels, rate, 2 * rate) : rate;
  }

  double channels = 1;
  double rate = 0;
  double inner_rate = 0;  // of a tree within a domain
};

double ll_limit(const Team& team) {
  if (!team.spans_domains()) return 1e9 * limits_of(team).ll_in_domain;
  return limit_for(team, team.hardware.processor == Processor::amd ? ll_with_amd : ll_with_others);
}

double per_ring_step(const Team& team, const Call& call) {
  return has_root(call.collective) ? 1 : team.ranks / (call.laps() * (team.ranks - 1));
}

double ring_rate(const Team& team, const Call& call, Protocol protocol, const Graph& graph) {
  const double unlimited =
      graph.channels * graph.rate * own_constants.costs[ring][protocol].efficiency;
  const std::array limits{ll_limit(team), graph.channels * 1e9 * limits_of(team).ring_ll128,
                          free_rate.value};
  return std::min(unlimited, limits[protocol]) * per_ring_step(team, call);
}

double tree_rate(const Team& team, Protocol protocol, const Graph& graph) {
  const double channel = team.domains <= 2 ? graph.inner_rate : graph.rate;
  double bus = graph.channels *
               std::min(Model::tree_efficiency * channel, limit_for(team, limits_of(team).tree));
  if (protocol == ll) bus = std::min(bus / 3.8, ll_limit(team));
  if (protocol == ll128) {
    bus = std::min(bus * (team.spans_domains() ? 120.0 / 128 : 7.0 / 9),
                   graph.channels * limit_for(team, limits_of(team).tree_ll128));
  }
  return bus / 2;
}

double nvls_rate(const Team& team, const Call& call, Scheme scheme) {
  const double heads = team.spans_domains() ? std::min(team.heads(), team.adapters) : team.heads();
  double head = 2 * nvls_efficiencies[team.hardware.generation] * team.gpu_rate / (heads + 1);
  if (heads > 1) head *= (heads - 1) / heads;
  const double adapters = scheme == nvls_tree && team.domains == 2 ? 2 : 1;
  head = std::min(head, adapters * usable_line_rate * team.adapter_rate);
  if (scheme == nvls_tree) head = std::min(head, limit_for(team, limits_of(team).nvls_tree));
  return heads * head * per_ring_step(team, call);
}

double tree_share(Protocol protocol, Bytes size) {
  const std::size_t power = std::bit_width(std::max<std::uint64_t>(size.value / 64, 1)) - 1;
  return power < tree_tenths[protocol].size() ? tree_tenths[protocol][power] / 10.0 : 1;
}

double expected_rate(const Team& team, const Call& call, Method method) {
  const Graph graph{team, usable_line_rate};
  switch (method.scheme) {
    case ring: return ring_rate(team, call, method.protocol, graph);
    case tree:
      return tree_rate(team, method.protocol, graph) * tree_share(method.protocol, call.size);
    case pat: return own_constants.aggregated_trees.efficiency * graph.channels * graph.rate;
    case nvls:
    case nvls_tree: break;
  }
  const bool dips = method.scheme == nvls_tree && team.hardware.generation == blackwell &&
                    team.hardware.processor != Processor::arm;
  return nvls_rate(team, call, method.scheme) * (dips ? tree_share(simple, call.size) : 1);
}

Seconds expected_latency(const Team& team, const Call& call, Method method) {
  // With Simple, the receiver's flush takes the reported latency once more.
  const Seconds added = (method.protocol == simple ? 2 : 1) * team.hardware.reported_latency;
  const auto& switches = own_constants.in_switch;
  const auto& trees = own_constants.aggregated_trees;
  switch (method.scheme) {
    case nvls:
      return switches.base + (team.spans_domains() ? switches.sharp_hop + added : Seconds{});
    case nvls_tree: return switches.base + (2 * team.height() * (switches.network_hop + added));
    case pat:
      return trees.base + (team.height() * (trees.network_hop + ((1 / 3.5) * added))) +
             (team.ranks * trees.rank);
    case ring:
    case tree: break;
  }
  const bool has_plateau =
      method.scheme == ring && method.protocol == simple && team.spans_domains() &&
      call.collective == Collective::allreduce &&
      call.bytes() >= 128 * Graph{team, usable_line_rate}.channels * team.ranks;
  return (has_plateau ? 1.4 : 1) * (own_constants.costs[method.scheme][method.protocol].base +
                                    hop_latency(own_constants, team, call, method, added));
}

bool switches_can_combine(const Element& element) {
  using enum Type;
  const bool sums = element.op == Op::sum;
  if (element.type == float32 || element.type == float64) return sums;
  constexpr std::array others{int32, uint32, int64, uint64, float16, bfloat16};
  return std::ranges::count(others, element.type) > 0 &&
         (sums || element.op == Op::min || element.op == Op::max);
}

std::string nvls_obstacle(const Team& team, const Call& call, Scheme scheme) {
  if (call.collective != Collective::allreduce) return "NVLS is modelled only for allreduce";
  if (!team.has_nvls) return "the GPUs' switches cannot reduce; set host.nvls=true if they can";
  if (team.smallest_domain < 3) return "NVLS needs three ranks or more in each GPU domain";
  if (!switches_can_combine(call.element)) {
    return fmt::format("NVLS has no {} of {}", name_of(call.element.op),
                       name_of(call.element.type));
  }
  if (scheme == nvls_tree && !team.spans_domains())
    return "nvls-tree needs several GPU domains; for one, take nvls";
  if (scheme == nvls && team.spans_domains() && !team.has_sharp)
    return "nvls needs sharp=true to join GPU domains; without it, take nvls-tree";
  return {};
}

std::string pat_obstacle(const Team& team, const Call& call) {
  if (call.collective != Collective::allgather && call.collective != Collective::reduce_scatter)
    return "NCCL has PAT only for allgather and reduce-scatter";
  if (team.shares_domains()) return "NCCL's PAT needs one rank in each GPU domain";
  return call.element.op == Op::average ? "NCCL's PAT has no average" : "";
}

}  // namespace

std::string obstacle(const Team& team, const Call& call, Scheme scheme,
                     std::optional<Protocol> protocol) {
  if (scheme == ring) return {};
  if (scheme == tree)
    return call.collective == Collective::allreduce ? "" : "NCCL has a tree only for allreduce";
  if (protocol.value_or(simple) != simple)
    return fmt::format("NCCL's {} has only the protocol simple", scheme_names[scheme]);
  return scheme == pat ? pat_obstacle(team, call) : nvls_obstacle(team, call, scheme);
}

Method choose(const Team& team, const Call& call, std::optional<Scheme> scheme,
              std::optional<Protocol> protocol) {
  Method best{scheme.value_or(ring), protocol.value_or(simple)};
  if (team.ranks == 1) return best;
  const bool has_ll128 = protocol || team.hardware.ll128 || !team.spans_domains();
  Seconds least{free_rate.value};
  for (const Scheme each : {tree, ring, nvls, nvls_tree, pat}) {
    // NCCL builds no NVLS with a single head.
    const bool lacks_heads =
        (each == nvls || each == nvls_tree) && team.spans_domains() && team.adapters < 2 && !scheme;
    for (const Protocol with : {ll, ll128, simple}) {
      if (scheme.value_or(each) != each || protocol.value_or(with) != with || lacks_heads ||
          (with == ll128 && !has_ll128) || !obstacle(team, call, each, with).empty())
        continue;
      const Seconds time = expected_latency(team, call, {each, with}) +
                           (call.size / Bandwidth{expected_rate(team, call, {each, with})});
      if (time >= least) continue;
      least = time;
      best = {each, with};
    }
  }
  return best;
}

double peak_rate(const Team& team, const Call& call, Method method) {
  const Graph graph{team, 1};
  return method.scheme == ring ? ring_rate(team, call, method.protocol, graph)
                               : tree_rate(team, method.protocol, graph);
}

Seconds hop_latency(const Model& model, const Team& team, const Call& call, Method method,
                    Seconds added) {
  const auto [scheme, protocol] = method;
  Seconds inner = model.costs[scheme][protocol].gpu_hop;
  // With one rank in a domain, nothing hides a part of a ring's hop.
  const Seconds outer =
      model.costs[team.shares_domains() ? scheme : tree][protocol].network_hop + added;
  if (scheme == tree)
    return 2 * ((((team.ranks / team.domains) - 1) * inner) + (team.height() * outer));
  if (has_root(call.collective)) return team.spans_domains() ? outer : inner;
  if (team.spans_domains()) {
    // The processor's part in a message to another host slows every step of a ring.
    const Seconds least{(team.hardware.processor == Processor::amd ? 2e-6 : 1e-6) *
                        (protocol == simple ? 3 : 1)};
    inner = std::max(1.0, least / own_constants.costs[ring][protocol].gpu_hop) * inner;
  }
  return call.laps() * (((team.ranks - team.domains) * inner) + ((team.domains - 1) * outer));
}

}  // namespace tutti::topology::nccl
