#include "scenarios/cli/answering.hpp"
#include "scenarios/cli/command_line.hpp"
#include "scenarios/plugins.hpp"

namespace tutti::scenarios {
namespace {

int run(CommandLine& line) {
  CollectiveStudy study;
  ClusterOptions cluster;
  JobOptions job;
  Answering answering;
  line.add("COLLECTIVE", "", "allreduce, broadcast, alltoall, ...; see 'tutti algorithms'",
           [&](const std::string& name) { study.collective = parse_collective(name); })
      .required = true;
  cluster.declare(line);
  job.declare(line);
  study.declare(line);
  declare_plugins(line);
  answering.declare(line);
  answering.runner.declare_tuning(line);
  line.parse();

  answering.print_answer(
      scenario_of({std::string{name_of(study.collective)}, study, {}}, cluster, job));
  return 0;
}

}  // namespace

Command predict_command() {
  return {.name = "predict",
          .summary = "how long each algorithm takes on a cluster, which wins, and why",
          .examples =
              "tutti predict allreduce --cluster fat-tree:k=4,bandwidth=100Gbps\n"
              "tutti predict alltoall --cluster torus:dims=4x4,bandwidth=25Gbps --sizes 1MiB",
          .run = run};
}

}  // namespace tutti::scenarios
