#include "scenarios/studies/explanation.hpp"

#include "scenarios/studies/runner.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

struct Busiest {
  Bottleneck::Kind kind = Bottleneck::Kind::none;
  std::uint32_t id = 0;  // a LinkId or a HostId
  Seconds busy{};
};

struct Totals {
  Seconds seconds;
  bool exact = true;
  double error_estimate = 0;
  std::uint64_t messages = 0;
  std::uint64_t simulated_messages = 0;
  CriticalPath critical_path;
  Busiest busiest;
};

Busiest busiest_of(const Cluster& cluster, const sim::Result& result) {
  Busiest busiest;
  const auto consider = [&](Bottleneck::Kind kind, std::size_t id, double bytes, Bandwidth rate) {
    // Of equally busy ones the first is named, whatever the rounding.
    const Seconds busy{bytes / rate.value};
    if (busy > (1 + 1e-9) * busiest.busy) busiest = {kind, static_cast<std::uint32_t>(id), busy};
  };
  for (topology::LinkId id = 0; id < result.link_bytes.size(); ++id) {
    if (result.link_bytes[id] == 0) continue;
    const topology::Link link = topology::link(cluster, id);
    if (link.shared) consider(Bottleneck::Kind::link, id, result.link_bytes[id], link.goodput);
  }
  for (std::size_t host = 0; host < result.host_bytes.size(); ++host) {
    consider(Bottleneck::Kind::memory, host, result.host_bytes[host],
             topology::host_model(cluster).memory_bandwidth);
  }
  return busiest;
}

std::vector<double> bytes_by_level(const topology::Topology& topology, const sim::Result& result) {
  std::vector<double> bytes(topology.level_names.size());
  for (const double inside : result.host_bytes) bytes.front() += inside;
  for (std::size_t link = 0; link < result.link_bytes.size(); ++link) {
    bytes[topology.cables[link / 2].level] += result.link_bytes[link];
  }
  return bytes;
}

std::vector<float> link_loads(const Cluster& cluster, const sim::Result& result) {
  std::vector<float> loads(result.link_bytes.size());
  for (topology::LinkId id = 0; id < loads.size(); ++id) {
    if (result.link_bytes[id] == 0) continue;
    const Bandwidth rate{result.link_bytes[id] / result.seconds.value};
    loads[id] = static_cast<float>(rate / topology::link(cluster, id).goodput);
  }
  return loads;
}

}  // namespace

std::string condense(const Cluster& cluster, const sim::Result& result, bool with_link_loads) {
  const Totals totals{result.seconds,
                      result.exact,
                      result.error_estimate,
                      result.messages,
                      result.simulated_messages,
                      result.critical_path,
                      busiest_of(cluster, result)};
  return pack(std::vector{totals}) + pack(bytes_by_level(cluster.topology(), result)) +
         (with_link_loads ? pack(link_loads(cluster, result)) : "");
}

Prediction expand(const Cluster& cluster, std::string_view condensed) {
  const topology::Topology& topology = cluster.topology();
  const Totals totals = unpack<Totals>(condensed, 1).front();
  const auto [kind, id, busy] = totals.busiest;
  Prediction prediction;
  prediction.seconds = totals.seconds;
  prediction.exact = totals.exact;
  prediction.error_estimate = totals.error_estimate;
  prediction.messages = totals.messages;
  prediction.simulated_messages = totals.simulated_messages;
  prediction.critical_path = totals.critical_path;
  if (kind == Bottleneck::Kind::link)
    prediction.bottleneck = {kind, topology::link_name(cluster, id), busy};
  if (kind == Bottleneck::Kind::memory) prediction.bottleneck = {kind, topology.names[id], busy};
  for (const std::string& level : topology.level_names) {
    prediction.bytes_by_level.push_back({level, unpack<double>(condensed, 1).front()});
  }
  prediction.link_loads = unpack<float>(condensed);
  return prediction;
}

}  // namespace tutti::scenarios
