#include <fmt/core.h>

#include <array>

#include "algorithms/support/files.hpp"
#include "algorithms/support/spelling.hpp"
#include "scenarios/cli/command_line.hpp"
#include "scenarios/options/options.hpp"
#include "scenarios/output/table.hpp"
#include "sim/topology/cut.hpp"
#include "sim/topology/describe.hpp"
#include "sim/topology/export.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto export_names = std::to_array<std::string_view>({"yaml", "dot", "simgrid"});
constexpr std::array exporters{topology::to_yaml, topology::to_dot, topology::to_simgrid};

std::string text_of(const topology::Cut& cut) {
  std::string text = fmt::format("{}{} ({}) each way", cut.exact ? "" : "at most ",
                                 to_string_in_bits(cut.bandwidth), to_string(cut.bandwidth));
  if (cut.full.value == 0) return text;
  return text + fmt::format(", {} of what half the hosts can send",
                            to_text(Fraction{cut.bandwidth / cut.full}));
}

Results results_of(const Cluster& cluster) {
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

int run(CommandLine& line) {
  ClusterOptions options;
  Format format = Format::table;
  std::string (*exporter)(const Cluster&) = nullptr;
  std::string output;
  options.declare(line);
  line.add("--export", "FORMAT", "write the cluster as yaml, dot or simgrid",
           [&](const std::string& name) {
             exporter = exporters[detail::index_of_name("export format", name, export_names)];
           });
  line.text("--output", "FILE", "write to this file instead of standard output", output);
  declare_format(line, format);
  line.parse();
  if (!output.empty()) detail::check_writable(output);

  const Cluster cluster = options.load();
  const std::string text =
      exporter != nullptr ? exporter(cluster) : render(results_of(cluster), format);
  if (output.empty()) {
    print(text);
  } else {
    detail::write_file(output, text);
  }
  return 0;
}

}  // namespace

Command cluster_command() {
  return {.name = "cluster",
          .summary = "what was understood of a cluster, and the cluster in other formats",
          .examples =
              "tutti cluster --cluster fat-tree:k=8,bandwidth=100Gbps\n"
              "tutti cluster --cluster topology.conf --set bandwidth=200Gbps --export yaml",
          .run = run};
}

}  // namespace tutti::scenarios
