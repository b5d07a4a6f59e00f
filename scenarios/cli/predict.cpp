#include "scenarios/cli/support/answering.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/spec/plugins.hpp"

namespace tutti::scenarios {
namespace {

int run_predict_command(CommandLine& line) {
  CollectiveOptions options;
  ClusterOptions cluster;
  JobOptions job;
  Answering answering;
  line.single("COLLECTIVE", "", "allreduce, broadcast, alltoall, ...; see 'tutti algorithms'",
              [&](const std::string& name) { options.partial.collective = parse_collective(name); })
      .required = true;
  cluster.declare(line);
  job.declare(line);
  options.declare(line);
  declare_plugins(line);
  answering.declare(line);
  declare_tuning(line, answering.options);
  line.parse();

  answering.print_answer({.studies = {study_of(options.study(), cluster.load().cluster, job)}});
  return 0;
}

}  // namespace

Command predict_command() {
  return {.name = "predict",
          .summary = "predict how long each algorithm takes on a cluster, which wins, and why",
          .examples =
              "tutti predict allreduce --cluster fat-tree:k=4,bandwidth=100Gbps\n"
              "tutti predict alltoall --cluster torus:dims=4x4,bandwidth=25Gbps --sizes 1MiB",
          .run = run_predict_command};
}

}  // namespace tutti::scenarios
