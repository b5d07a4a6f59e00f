#include "scenarios/present/common/cluster.hpp"

#include <fmt/core.h>

#include <functional>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/audit.hpp"
#include "scenarios/present/format/table.hpp"
#include "scenarios/present/format/words.hpp"
#include "sim/formats/host/keys.hpp"
#include "sim/model/inventory.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using topology::HostId;
using topology::NodeId;
using topology::Topology;

constexpr std::size_t max_parts_listed = 12;

struct Fact {
  std::string label;
  std::string text;
};

// Gathers values, and says `4` or `2 to 8`.
template <class T>
class Range {
 public:
  void add(T value) {
    least_ = std::min(least_.value_or(value), value);
    most_ = std::max(most_, value);
  }
  template <class Write>
  std::string text(const Write& write) const {
    const std::string least = write(least_.value_or(T{}));
    return least == write(most_) ? least : fmt::format("{} to {}", least, write(most_));
  }
  std::string text() const {
    using std::to_string;
    using tutti::to_string;
    return text([](T value) { return to_string(value); });
  }

 private:
  std::optional<T> least_;
  T most_{};
};

std::vector<std::string> counts_of(const Cluster& cluster) {
  std::vector<std::string> counts{detail::counted(cluster.hosts(), "host")};
  if (cluster.gpus() > 0) counts.push_back(detail::counted(cluster.gpus(), "GPU"));
  if (cluster.adapters() != cluster.hosts())
    counts.push_back(detail::counted(cluster.adapters(), "adapter"));
  counts.push_back(detail::counted(cluster.switches(), "switch", "switches"));
  counts.push_back(detail::counted(cluster.cables(), "cable"));
  return counts;
}

void describe_cables(const Topology& topology, std::vector<Fact>& facts) {
  const std::vector<topology::CableClass> classes = cable_classes(topology);
  for (const std::string& level : topology.level_names) {
    std::vector<std::string> texts;
    for (const topology::CableClass& each : classes) {
      if (each.level != level) continue;
      texts.push_back(fmt::format("{} of {} ({}) and {}", each.count,
                                  to_string_in_bits(each.bandwidth), to_string(each.bandwidth),
                                  to_string(each.latency)));
    }
    if (!texts.empty()) facts.push_back({level + " cables", detail::first_few(texts, "; ")});
  }
  std::vector<std::string> failed;
  for (std::size_t i = 0; i < topology.cables.size() + topology.gpu_cables.size(); ++i) {
    if (topology.cable(i).failed) failed.push_back(cable_name(topology, i));
  }
  if (!failed.empty()) facts.push_back({"failed cables", detail::first_few(failed)});
  if (topology.efficiency < 1)
    facts.push_back({"efficiency", fmt::format("{:.4g}", topology.efficiency)});
}

std::string hierarchy_of(const Topology& topology) {
  std::vector<std::string> levels;
  const auto add_level = [&](std::string_view noun, const auto& label_of) {
    std::map<NodeId, std::size_t> sizes;
    for (HostId host = 0; host < topology.hosts; ++host)
      ++sizes[label_of(topology.gpu_domain_of(host))];
    Range<std::size_t> range;
    for (const auto& [domain, size] : sizes) range.add(size);
    levels.push_back(
        fmt::format("{} of {} hosts", detail::counted(sizes.size(), noun), range.text()));
  };
  if (topology.host.gpus.domain > 1) add_level("GPU domain", std::identity{});
  for (const std::vector<NodeId>& domains : topology.domains)
    add_level("group", [&](HostId host) { return domains[host]; });
  return levels.empty() ? "one group of all hosts" : detail::first_few(levels, ", within ");
}

void describe_parts(const Topology& topology, std::vector<Fact>& facts) {
  const std::vector<std::vector<HostId>> parts = connected_parts(topology);
  if (parts[0].size() == topology.hosts) return;
  facts.push_back({"parts", fmt::format("{} that are not connected; a job must stay within one",
                                        parts.size())});
  for (std::size_t i = 0; i < std::min(parts.size(), max_parts_listed); ++i) {
    std::vector<std::string> names;
    for (const HostId host : parts[i]) names.push_back(topology.names[host]);
    facts.push_back(
        {fmt::format("part {}", i + 1),
         fmt::format("{}: {}", detail::counted(names.size(), "host"), detail::first_few(names))});
  }
}

std::vector<Fact> describe(const Cluster& cluster) {
  const Topology& topology = cluster.topology();
  std::vector<Fact> facts{{"cluster", topology.kind}, {"size", detail::joined(counts_of(cluster))}};
  facts.push_back({"hosts", topology.hosts == 1 ? topology.names[0]
                                                : fmt::format("{} to {}", topology.names[0],
                                                              topology.names[topology.hosts - 1])});
  if (const auto cost = cluster.cost()) facts.push_back({"cost", cost_text(*cost)});
  describe_cables(topology, facts);
  facts.push_back({"hierarchy", hierarchy_of(topology)});
  facts.push_back({"routing", routing_name(topology.routing)});
  std::vector<std::string> values;
  for (const topology::Assumption& value : host_values(topology.host))
    values.push_back(value.key + " " + value.value);
  facts.push_back({"host", detail::joined(values)});
  if (const topology::GpuModel& gpus = topology.host.gpus; gpus.count > 0) {
    facts.push_back({"GPUs", fmt::format("{} in a host, joined by a {}", gpus.count,
                                         gpus.mesh ? "mesh" : "switch")});
  }
  describe_parts(topology, facts);
  return facts;
}

std::string bisection_text(const topology::Cut& cut) {
  std::string text = fmt::format("{}{} ({}) each way", cut.exact ? "" : "at most ",
                                 to_string_in_bits(cut.bandwidth), to_string(cut.bandwidth));
  if (cut.full.value == 0) return text;
  return text + fmt::format(", {} of what half the hosts can send",
                            to_text(Fraction{cut.bandwidth / cut.full}));
}

}  // namespace

std::vector<std::string> summary_of(const Cluster& cluster) {
  const Topology& topology = cluster.topology();
  Range<Bandwidth> rates;
  Range<Seconds> latencies;
  for (const topology::CableClass& each : cable_classes(topology)) {
    if (each.level == "gpu") continue;
    rates.add(each.bandwidth);
    latencies.add(each.latency);
  }
  std::vector<std::string> parts = counts_of(cluster);
  parts.front() = fmt::format("{}: {}", topology.kind, parts.front());
  parts.back() += fmt::format(" of {} ({}) and {}", rates.text(to_string_in_bits), rates.text(),
                              latencies.text());
  parts.push_back(routing_name(topology.routing) + " routing");
  return parts;
}

Row fields_of(const Cluster& cluster) {
  Row assumed;
  for (const auto& [key, value] : cluster.topology().assumed) assumed.push_back({key, value});
  Row fields{{"hosts", cluster.hosts()},
             {"adapters", cluster.adapters()},
             {"switches", cluster.switches()},
             {"cables", cluster.cables()},
             {"assumed", assumed}};
  if (cluster.gpus() > 0) fields.push_back({"gpus", cluster.gpus()});
  if (const auto cost = cluster.cost()) fields.push_back({"cost", *cost});
  return fields;
}

Results facts_of(const Cluster& cluster, const topology::Cut& cut) {
  const topology::Topology& topology = cluster.topology();
  std::vector<Fact> facts = describe(cluster);
  facts.push_back({"bisection", bisection_text(cut)});
  if (const std::vector<std::string> found = summary_of(audit(topology)); !found.empty())
    facts.push_back({"audit", detail::listed(found) + "; 'tutti audit' names them"});
  Row assumed;
  std::string assumed_text;
  for (const auto& [key, value] : topology.assumed) {
    assumed.push_back({key, value});
    assumed_text += fmt::format("{}{} = {}", assumed_text.empty() ? "" : ", ", key, value);
  }
  if (!assumed.empty())
    facts.push_back({"assumed", assumed_text + ". Change one with --set key=value."});
  for (const std::string& note : topology.notes) facts.push_back({"note", note});

  Results results;
  for (const auto& [label, text] : facts)
    results.text += wrapped(text, fmt::format("{:<18} ", label));
  Row fields{{"hosts", cluster.hosts()},
             {"adapters", cluster.adapters()},
             {"switches", cluster.switches()},
             {"cables", cluster.cables()},
             {"kind", topology.kind},
             {"routing", routing_name(topology.routing)},
             {"parts", topology::connected_parts(topology).size()},
             {"cut_bandwidth", cut.bandwidth},
             {"cut_exact", cut.exact},
             {"assumed", assumed},
             {"notes", List(topology.notes.begin(), topology.notes.end())},
             {"gpus", cluster.gpus()}};
  if (const auto cost = cluster.cost()) fields.push_back({"cost", *cost});
  results.header = {{"cluster", fields}};
  for (const topology::CableClass& each : topology::cable_classes(topology)) {
    results.rows.push_back({{"level", each.level},
                            {"cables", each.count},
                            {"bandwidth", each.bandwidth},
                            {"latency", each.latency}});
  }
  return results;
}

}  // namespace tutti::scenarios
