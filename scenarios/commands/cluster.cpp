#include <array>

#include "algorithms/support/files.hpp"
#include "algorithms/support/spelling.hpp"
#include "scenarios/cli/command_line.hpp"
#include "scenarios/cluster_facts.hpp"
#include "scenarios/options/options.hpp"
#include "sim/topology/export.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto export_names = std::to_array<std::string_view>({"yaml", "dot", "simgrid"});
constexpr std::array exporters{topology::to_yaml, topology::to_dot, topology::to_simgrid};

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
      exporter != nullptr ? exporter(cluster) : render(facts_of(cluster), format);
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
