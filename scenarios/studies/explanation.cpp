#include "scenarios/studies/explanation.hpp"

#include "scenarios/studies/runner.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

struct Totals {
  Seconds seconds;
  bool exact = true;
  double error_estimate = 0;
  std::uint64_t messages = 0;
  std::uint64_t simulated_messages = 0;
  CriticalPath critical_path;
  sim::BusyLink busiest;
};

std::vector<double> bytes_by_level(const topology::Topology& topology, const sim::Result& result) {
  std::vector<double> bytes(topology.level_names.size());
  for (const double inside : result.host_bytes) bytes.front() += inside;
  for (std::size_t link = 0; link < result.link_bytes.size(); ++link) {
    bytes[topology.cable(link / 2).level] += result.link_bytes[link];
  }
  return bytes;
}

std::vector<float> link_loads(const sim::Result& result) {
  std::vector<float> loads = result.link_seconds;
  for (float& load : loads) load = load > 0 ? static_cast<float>(load / result.seconds.value) : 0;
  return loads;
}

}  // namespace

Bottleneck bottleneck_of(const Cluster& cluster, sim::BusyLink busiest) {
  if (busiest.busy.value == 0) return {};
  const topology::Topology& topology = cluster.topology();
  if (busiest.link < topology.first_memory())
    return {Bottleneck::Kind::link, topology::link_name(cluster, busiest.link), busiest.busy};
  return {Bottleneck::Kind::memory, topology.names[busiest.link - topology.first_memory()],
          busiest.busy};
}

std::string condense(const Cluster& cluster, const sim::Result& result, bool with_link_loads) {
  const Totals totals{result.seconds,
                      result.exact,
                      result.error_estimate,
                      result.messages,
                      result.simulated_messages,
                      result.critical_path,
                      result.busiest};
  return pack(std::vector{totals}) + pack(bytes_by_level(cluster.topology(), result)) +
         (with_link_loads ? pack(link_loads(result)) : "");
}

Prediction expand(const Cluster& cluster, std::string_view condensed) {
  const topology::Topology& topology = cluster.topology();
  const Totals totals = unpack<Totals>(condensed, 1).front();

  Prediction prediction;
  prediction.seconds = totals.seconds;
  prediction.exact = totals.exact;
  prediction.error_estimate = totals.error_estimate;
  prediction.messages = totals.messages;
  prediction.simulated_messages = totals.simulated_messages;
  prediction.critical_path = totals.critical_path;
  prediction.bottleneck = bottleneck_of(cluster, totals.busiest);
  for (const std::string& level : topology.level_names) {
    prediction.bytes_by_level.push_back({level, unpack<double>(condensed, 1).front()});
  }
  prediction.link_loads = unpack<float>(condensed);
  return prediction;
}

}  // namespace tutti::scenarios
