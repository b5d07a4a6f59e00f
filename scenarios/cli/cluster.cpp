#include "scenarios/present/common/cluster.hpp"

#include "algorithms/base/files.hpp"
#include "scenarios/cli/support/cluster_help.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/studies/cut.hpp"
#include "sim/formats/export.hpp"

namespace tutti::scenarios {
namespace {

topology::Cut cut_of(const Cluster& cluster) {
  ProgressBar progress;
  return *find_cut([&] { return topology::balanced_cut(cluster); },
                   {.on_progress = progress.callback()});
}

int run_cluster_command(CommandLine& line) {
  ClusterOptions options;
  Format format = Format::table;
  std::optional<topology::Export> export_as;
  std::string output;
  options.declare(line);
  line.single("--export", "FORMAT", "write the cluster as yaml, dot or simgrid",
              [&](const std::string& name) { export_as = topology::parse_export(name); });
  line.text("--output", "FILE", "write to this file instead of standard output", output);
  declare_format(line, format);
  line.parse();

  const topology::DescribedCluster described = options.load();
  if (!output.empty()) detail::check_writable(output);
  const Cluster& cluster = described.cluster;
  const std::string text = export_as ? exported(described, *export_as)
                                     : render(facts_of(cluster, cut_of(cluster)), format);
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
          .summary = "show how a cluster description was read, or export it to another format",
          .examples =
              "tutti cluster --cluster fat-tree:k=8,bandwidth=100Gbps\n"
              "tutti cluster --cluster topology.conf --set bandwidth=200Gbps --export yaml",
          .run = run_cluster_command,
          .more_help = cluster_keys_help};
}

}  // namespace tutti::scenarios
