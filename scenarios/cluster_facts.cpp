#include "scenarios/cluster_facts.hpp"

#include <fmt/core.h>

#include "scenarios/output/table.hpp"
#include "sim/topology/cut.hpp"
#include "sim/topology/describe.hpp"

namespace tutti::scenarios {
namespace {

std::string text_of(const topology::Cut& cut) {
  std::string text = fmt::format("{}{} ({}) each way", cut.exact ? "" : "at most ",
                                 to_string_in_bits(cut.bandwidth), to_string(cut.bandwidth));
  if (cut.full.value == 0) return text;
  return text + fmt::format(", {} of what half the hosts can send",
                            to_text(Fraction{cut.bandwidth / cut.full}));
}

}  // namespace

Results facts_of(const Cluster& cluster) {
  const topology::Topology& topology = cluster.topology();
  const topology::Cut cut = topology::balanced_cut(cluster);
  std::vector<topology::Fact> facts = topology::describe(cluster);
  facts.push_back({"bisection", text_of(cut)});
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
  results.header = {
      {"cluster", Row{{"hosts", cluster.hosts()},
                      {"adapters", cluster.adapters()},
                      {"switches", cluster.switches()},
                      {"cables", cluster.cables()},
                      {"kind", topology.kind},
                      {"routing", topology.routing},
                      {"parts", topology::connected_parts(topology).size()},
                      {"cut_bandwidth", cut.bandwidth},
                      {"cut_exact", cut.exact},
                      {"assumed", assumed},
                      {"notes", List(topology.notes.begin(), topology.notes.end())}}}};
  for (const topology::CableSort& sort : topology::cable_sorts(topology)) {
    results.rows.push_back({{"level", sort.level},
                            {"cables", sort.count},
                            {"bandwidth", sort.bandwidth},
                            {"latency", sort.latency}});
  }
  return results;
}

}  // namespace tutti::scenarios
