#include "sim/model/nccl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "algorithms/base/text.hpp"
#include "sim/model/terminals.hpp"

namespace tutti::topology {
namespace {

constexpr std::size_t ring = 0;
constexpr std::size_t tree = 1;
constexpr std::size_t ll = 0;
constexpr std::size_t simple = 2;
constexpr NcclModel nominal;

// What the constants are taken to hold for the wires themselves.
constexpr Seconds gpu_wire{0.6e-6};
constexpr Seconds network_wire{1e-6};

// NCCL expects a tree to lose bandwidth at middle sizes: it falls to `depth` and rises again, over
// these powers of two. The simulation needs no such factor, since its pipeline has to fill.
struct Dip {
  double start, low_from, low_to, end, depth;

  double at(Bytes size) const {
    const double power = std::log2(static_cast<double>(std::max<std::uint64_t>(size.value, 1)));
    const double way_down =
        std::min((power - start) / (low_from - start), (end - power) / (end - low_to));
    return std::lerp(1.0, depth, std::clamp(way_down, 0.0, 1.0));
  }
};
constexpr std::array<Dip, 3> tree_dips{
    {{9, 18, 19, 25, 0.4}, {10, 16, 21, 25, 0.6}, {11, 17, 20, 28, 0.5}}};

class NcclPlanner {
 public:
  NcclPlanner(const Topology& topology, std::span<const RankLocation> locations,
              Collective collective, Bytes size)
      : host_(topology.host),
        collective_(collective),
        size_(size),
        ranks_(static_cast<double>(locations.size())) {
    // A GPU sends only through its own adapters.
    std::map<HostId, double> on_host;
    for (const RankLocation location : locations) ++on_host[location.host];
    std::map<HostId, double> adapters;
    for (const auto& [host, ranks] : on_host) {
      const double all =
          topology.forwards(host) ? 1 : static_cast<double>(topology.ports(host).size());
      adapters[topology.gpu_domain_of(host)] +=
          std::min(all, ranks * std::ceil(all / host_.gpus.count));
      for (const LinkId link : topology.ports(host))
        adapter_rate_ = std::max(adapter_rate_, topology.cables[link / 2].bandwidth.value);
    }
    domains_ = static_cast<double>(adapters.size());
    if (domains_ == 1) return;
    constexpr double max_channels = 64;
    channels_ = std::clamp(std::ceil(gpu_rate() / adapter_rate_), 1.0, max_channels);
    for (const auto& [domain, count] : adapters) channels_ = std::clamp(count, 1.0, channels_);
  }

  NcclPlan plan(const NcclRequest& request) const {
    if (collective_ == Collective::alltoall) return sends_and_receives("rail-aligned");
    if (collective_ == Collective::gather || collective_ == Collective::scatter)
      return sends_and_receives("linear");
    std::size_t best_algorithm = ring;
    std::size_t best_protocol = ll;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t algorithm = ring;
         algorithm <= (collective_ == Collective::allreduce ? tree : ring); ++algorithm) {
      for (std::size_t protocol = 0; protocol < nccl_protocols.size(); ++protocol) {
        if (request.algorithm.value_or(algorithm) != algorithm ||
            request.protocol.value_or(protocol) != protocol)
          continue;
        const double time = expected_time(algorithm, protocol);
        if (time < least)
          std::tie(least, best_algorithm, best_protocol) = std::tuple{time, algorithm, protocol};
      }
    }
    return {choice(best_algorithm, best_protocol), best_protocol,
            timing(host_.nccl, best_algorithm, best_protocol, /*with_wires=*/false)};
  }

 private:
  // A rank that is alone in its domain has no use for the GPU fabric.
  double gpu_rate() const {
    return ranks_ > domains_ ? host_.gpus.bandwidth.value : free_rate.value;
  }
  double network_rate() const { return domains_ > 1 ? channels_ * adapter_rate_ : free_rate.value; }

  NcclPlan sends_and_receives(std::string_view algorithm) const {
    const NcclCosts& costs = host_.nccl.costs[ring][simple];
    const Seconds launch =
        costs.base + costs.gpu_hop + ((ranks_ - (ranks_ / domains_)) * host_.nccl.peer);
    return {{collective_, algorithm}, simple, {launch, costs.efficiency, costs.efficiency}};
  }

  Seconds latency(const NcclModel& model, std::size_t algorithm, std::size_t protocol,
                  bool with_wires) const {
    const NcclCosts& costs = model.costs[algorithm][protocol];
    Seconds inner = costs.gpu_hop;
    Seconds outer =
        ranks_ == domains_ ? model.costs[tree][protocol].network_hop : costs.network_hop;
    if (algorithm == ring && domains_ > 1) {
      // The processor's part in a message to another host slows every step of a ring.
      const Seconds least{protocol == simple ? 3e-6 : 1e-6};
      inner = std::max(1.0, least / nominal.costs[ring][protocol].gpu_hop) * inner;
    }
    if (!with_wires) {
      inner = std::max(inner - gpu_wire, Seconds{});
      // A ring keeps to its rail, so its last GPU crosses the host to reach the adapter.
      const Seconds crossing = algorithm == ring && ranks_ > domains_ ? gpu_wire : Seconds{};
      outer = std::max(outer - network_wire - crossing, Seconds{});
    }
    if (algorithm == tree)
      return costs.base + (2 * ((((ranks_ / domains_) - 1) * inner) +
                                (std::floor(std::log2(domains_)) * outer)));
    if (has_root(collective_)) return costs.base + (domains_ > 1 ? outer : inner);
    const Seconds round = ((ranks_ - domains_) * inner) + ((domains_ - 1) * outer);
    if (collective_ != Collective::allreduce) return costs.base + round;
    const bool plateau = protocol == simple && domains_ > 1 &&
                         static_cast<double>(size_.value) >= 64 * channels_ * ranks_;
    return (plateau ? 1.4 : 1) * (costs.base + (2 * round));
  }

  KernelCosts timing(const NcclModel& model, std::size_t algorithm, std::size_t protocol,
                     bool with_wires) const {
    const double efficiency = model.costs[algorithm][protocol].efficiency;
    KernelCosts timing{
        latency(model, algorithm, protocol, with_wires), efficiency,
        std::min(1.0, efficiency / (algorithm == tree ? NcclModel::tree_efficiency : 1))};
    if (protocol != ll) return timing;
    // Flags in every eight bytes keep LL's bus bandwidth below a limit, whatever the links.
    const double limit = domains_ == 1 ? 0.38 * gpu_rate() : domains_ == 2 ? 39e9 : 20.4e9;
    const double unlimited =
        nominal.costs[algorithm][ll].efficiency * std::min(gpu_rate(), network_rate());
    const double share = unlimited > limit ? limit / unlimited : 1;
    (domains_ == 1 ? timing.gpu_efficiency : timing.network_efficiency) *= share;
    return timing;
  }

  double expected_time(std::size_t algorithm, std::size_t protocol) const {
    const auto [latency, network_efficiency, gpu_efficiency] =
        timing(nominal, algorithm, protocol, /*with_wires=*/true);
    const double on_network =
        static_cast<double>(size_.value) / (network_efficiency * network_rate());
    const double on_gpus = static_cast<double>(size_.value) / (gpu_efficiency * gpu_rate());
    if (algorithm == ring) {
      const double rounds = has_root(collective_) ? 1
                                                  : (collective_ == Collective::allreduce ? 2 : 1) *
                                                        (ranks_ - 1) / ranks_;
      return latency.value + (rounds * std::max(on_network, on_gpus));
    }
    // Between two domains each byte crosses only once, and the chains within them start at
    // different GPUs.
    const double chains = domains_ == 1 ? 1 / NcclModel::tree_efficiency : 1 - (domains_ / ranks_);
    return latency.value + (std::max((domains_ == 2 ? 1 : 2) * on_network, 2 * chains * on_gpus) /
                            tree_dips[protocol].at(size_));
  }

  // A channel is dropped unless it has work for all its threads.
  Choice choice(std::size_t algorithm, std::size_t protocol) const {
    constexpr std::array<double, 3> least_bytes{4096, 5120, 32768};
    const double each = least_bytes[protocol] * (algorithm == ring && protocol == ll ? ranks_ : 1);
    const double channels =
        std::clamp(std::floor(static_cast<double>(size_.value) / each), 1.0, channels_);
    std::vector<std::string> parameters;
    // Within a domain, and on a mesh, the algorithm knows how many fill the links.
    if (domains_ > 1 && !(host_.gpus.mesh && channels == channels_ && ranks_ > domains_))
      parameters.push_back(fmt::format("channels={}", channels));
    if (domains_ > 1 && algorithm == ring) parameters.emplace_back("adapters=same");
    return {collective_,
            fmt::format("multi-{}{}{}", nccl_algorithms[algorithm], parameters.empty() ? "" : ":",
                        detail::joined(parameters, ","))};
  }

  const HostModel& host_;
  Collective collective_;
  Bytes size_;
  double ranks_;
  double domains_ = 1;
  double channels_ = 1;
  double adapter_rate_ = 0;
};

template <std::size_t Count>
Parameter parameter_among(const char* name, const std::array<std::string_view, Count>& words) {
  Parameter parameter{.name = name,
                      .kind = Parameter::Kind::word,
                      .default_value = "auto",
                      .words = {words.begin(), words.end()}};
  parameter.words.emplace_back("auto");
  return parameter;
}

}  // namespace

std::optional<NcclRequest> NcclRequest::parse(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  if (detail::to_lower(detail::trim(text.substr(0, colon))) != "nccl") return std::nullopt;
  static const Algorithm entry{.name = "nccl",
                               .parameters = {parameter_among("algorithm", nccl_algorithms),
                                              parameter_among("protocol", nccl_protocols)}};
  const Choice choice{entry, text.substr(std::min(colon + 1, text.size()))};
  const auto index_of = [&](std::string_view parameter,
                            std::span<const std::string_view> words) -> std::optional<std::size_t> {
    const auto found = std::ranges::find(words, choice.word(parameter));
    if (found == words.end()) return std::nullopt;
    return found - words.begin();
  };
  return NcclRequest{index_of("algorithm", nccl_algorithms), index_of("protocol", nccl_protocols)};
}

std::string NcclRequest::text() const {
  std::string text = "nccl";
  if (algorithm) text += fmt::format(":algorithm={}", nccl_algorithms[*algorithm]);
  if (protocol)
    text += fmt::format("{}protocol={}", algorithm ? ',' : ':', nccl_protocols[*protocol]);
  return text;
}

std::string nccl_refusal(const Cluster& cluster, Collective collective,
                         const NcclRequest& request) {
  using enum Collective;
  if (host_model(cluster).gpus.count == 0)
    return "the hosts have no GPUs; set host.gpus, or a preset such as host=dgx-h100";
  if (collective == scan || collective == exscan || collective == barrier)
    return fmt::format("NCCL has no {}", name_of(collective));
  if (request.algorithm == tree && collective != allreduce)
    return "NCCL has a tree only for allreduce";
  const bool sends = collective == alltoall || collective == gather || collective == scatter;
  if (sends && (request.algorithm || request.protocol.value_or(simple) != simple))
    return fmt::format(
        "NCCL's {} is plain sends and receives, with no algorithm or protocol to choose",
        name_of(collective));
  return {};
}

NcclPlan plan_nccl(const Cluster& cluster, std::span<const RankLocation> locations,
                   Collective collective, Bytes size, const NcclRequest& request) {
  return NcclPlanner{cluster.topology(), locations, collective, size}.plan(request);
}

}  // namespace tutti::topology
