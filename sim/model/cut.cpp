// The balanced cut is NP-hard in general. It is exact here by a formula of the cluster's kind, by
// trying every side for a few switches, or by trying every half of a few hosts.
#include "sim/model/cut.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "algorithms/base/workers.hpp"
#include "sim/model/graph_algorithms.hpp"

namespace tutti::topology {
namespace {

// Bounds on the steps of each search, in cables looked at: some tenths of a second.
constexpr double max_steps_over_switches = 3e8;
constexpr double max_steps_in_flows = 3e6;

double rate_of(const Topology& topology, LinkId link) {
  return topology.cables[link / 2].bandwidth.value;
}

double rate_of_slower_half(const Topology& topology, const std::vector<HostId>& hosts) {
  std::vector<double> rates;
  for (const HostId host : hosts) {
    double& rate = rates.emplace_back();
    for (const LinkId link : topology.ports(host)) rate += rate_of(topology, link);
  }
  std::ranges::sort(rates);
  return std::accumulate(rates.begin(), rates.begin() + std::ssize(rates) / 2, 0.0);
}

// Once the switches have their sides, each host has a price for either side, and the half that
// gains most from the first goes there.
std::optional<double> over_switch_sides(const Topology& topology,
                                        const std::vector<HostId>& hosts) {
  const std::size_t switches = topology.nodes() - topology.hosts;
  if (switches > 30 || static_cast<double>((topology.cables.size() + 4 * topology.hosts)
                                           << switches) > max_steps_over_switches) {
    return std::nullopt;
  }
  std::vector<bool> counted(topology.hosts);
  for (const HostId host : hosts) counted[host] = true;
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (topology.forwards(host)) return std::nullopt;
  }
  double best = infinity;
  std::vector<double> extras;
  for (std::uint32_t sides = 0; sides < 1U << switches; ++sides) {
    const auto side = [&](NodeId node) { return sides >> (node - topology.hosts) & 1U; };
    double cut = 0;
    for (const Cable& cable : topology.cables) {
      if (cable.failed || topology.is_host(std::min(cable.a, cable.b))) continue;
      if (side(cable.a) != side(cable.b)) cut += cable.bandwidth.value;
    }
    if (cut >= best) continue;
    extras.clear();
    for (HostId host = 0; host < topology.hosts; ++host) {
      std::array<double, 2> cabled{};
      for (const LinkId link : topology.ports(host))
        cabled[side(topology.head(link))] += rate_of(topology, link);
      cut += counted[host] ? cabled[0] : std::min(cabled[0], cabled[1]);
      if (counted[host]) extras.push_back(cabled[1] - cabled[0]);
    }
    const auto middle = extras.begin() + std::ssize(extras) / 2;
    std::ranges::nth_element(extras, middle);
    best = std::min(best, std::accumulate(extras.begin(), middle, cut));
  }
  return std::max(best, 0.0);
}

double between_halves(Separator& separator, std::span<const HostId> order) {
  return separator.between(order.first(order.size() / 2), order.subspan(order.size() / 2)).value;
}

std::optional<double> over_halves(const Topology& topology, const std::vector<HostId>& hosts,
                                  Separator& separator) {
  const std::size_t half = hosts.size() / 2;
  auto steps = static_cast<double>(topology.cables.size() + topology.nodes());
  for (std::size_t i = 0; i < half; ++i)
    steps *= static_cast<double>(hosts.size() - i) / static_cast<double>(i + 1);
  if (steps > max_steps_in_flows) return std::nullopt;
  double best = infinity;
  // Of two equal halves, the last host can always be in the second.
  for (std::uint32_t chosen = 0; chosen < 1U << (hosts.size() - (hosts.size() + 1) % 2); ++chosen) {
    if (static_cast<std::size_t>(std::popcount(chosen)) != half) continue;
    std::array<std::vector<HostId>, 2> sides;
    for (std::size_t i = 0; i < hosts.size(); ++i) sides[chosen >> i & 1U].push_back(hosts[i]);
    best = std::min(best, separator.between(sides[0], sides[1]).value);
  }
  return best;
}

// Takes halves that keep groups of hosts together, and halves that lie near one host.
double search(const Topology& topology, std::vector<HostId> hosts, Separator& separator) {
  const double tries = std::clamp(
      max_steps_in_flows / 8 / static_cast<double>(topology.cables.size() + 1), 1.0, 64.0);
  const auto step = static_cast<std::size_t>(std::ceil(static_cast<double>(hosts.size()) / tries));
  // For progress: a half that lies round one host has a ragged edge, and its flow takes longer.
  constexpr double ragged = 6;
  const double all =
      1 + ((1 + ragged) * std::ceil(static_cast<double>(hosts.size()) / static_cast<double>(step)));
  double best = infinity;
  double done = 0;
  const auto try_halves = [&](std::span<const HostId> order, double work) {
    best = std::min(best, between_halves(separator, order));
    done += work;
    detail::report_progress(done / all);
  };
  try_halves(hosts, 1);
  for (const std::vector<NodeId>& domains : topology.domains) {
    std::ranges::stable_sort(hosts, {}, [&](HostId host) { return domains[host]; });
  }
  for (std::size_t start = 0; start < hosts.size(); start += step) {
    std::vector<HostId> order = hosts;
    std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(start));
    try_halves(order, 1);
    const std::vector<double> latencies = latencies_from(topology, order[0]);
    std::ranges::stable_sort(order, {}, [&](HostId host) { return latencies[host]; });
    try_halves(order, ragged);
  }
  return best;
}

Cut cut_among(const Topology& topology, const std::vector<HostId>& hosts) {
  const double full = rate_of_slower_half(topology, hosts);
  const auto result = [&](double rate, bool exact) {
    // Routes that follow no graph, and links that flows do not share, are only bounded by it.
    const bool plain =
        topology.wired && std::ranges::all_of(topology.cables, [](const Cable& cable) {
          return cable.sharing == Cable::Sharing::each_way;
        });
    return Cut{{topology.efficiency * rate}, exact && plain, {topology.efficiency * full}};
  };
  if (hosts.size() < 2) return result(0, true);
  if (topology.known_cut && hosts.size() == topology.hosts)
    return result(topology.known_cut->value, true);
  if (const std::optional<double> rate = over_switch_sides(topology, hosts))
    return result(*rate, true);
  Separator separator{topology};
  if (const std::optional<double> rate = over_halves(topology, hosts, separator))
    return result(*rate, true);
  const double rate = std::min(full, search(topology, hosts, separator));
  return result(rate, rate == 0);
}

// A GPU fabric that spans hosts joins them as one more switch would.
Cut cut_with_gpu_fabric(const Topology& topology, const std::vector<HostId>& hosts) {
  const GpuModel& gpus = topology.host.gpus;
  if (gpus.domain == 1) return cut_among(topology, hosts);
  constexpr Bandwidth as_good_as_unlimited{1e18};
  Topology joined = topology;
  joined.known_cut.reset();
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (topology.gpu_domain_of(host) == host) joined.names.emplace_back();
    joined.cables.push_back(
        {.a = host, .b = static_cast<NodeId>(joined.nodes() - 1), .latency = {}});
  }
  for (const Cable& cable : topology.gpu_cables) {
    if (cable.failed || (gpus.mesh && cable.a / gpus.count == cable.b / gpus.count)) continue;
    const double rate = std::min(cable.bandwidth, as_good_as_unlimited).value / topology.efficiency;
    for (const GpuId end : {cable.a, cable.b}) {
      if (topology.is_gpu(end))
        joined.cables[topology.cables.size() + (end / gpus.count)].bandwidth.value += rate;
    }
  }
  joined.index_ports();
  Cut cut = cut_among(joined, hosts);
  cut.exact = cut.exact && !gpus.mesh;
  cut.full = std::max(cut.bandwidth, {topology.efficiency * rate_of_slower_half(topology, hosts)});
  return cut;
}

}  // namespace

Cut balanced_cut(const Cluster& cluster) {
  std::vector<HostId> hosts(cluster.hosts());
  std::iota(hosts.begin(), hosts.end(), 0);
  return cut_with_gpu_fabric(cluster.topology(), hosts);
}

Cut balanced_cut(const Cluster& cluster, const Placement& placement) {
  std::vector<HostId> hosts;
  for (const RankLocation location : placement.locations) {
    if (location.slot == 0) hosts.push_back(location.host);
  }
  std::ranges::sort(hosts);
  return cut_with_gpu_fabric(cluster.topology(), hosts);
}

}  // namespace tutti::topology
