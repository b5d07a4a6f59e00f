#include "scenarios/cli/answering.hpp"
#include "scenarios/cli/command_line.hpp"

namespace tutti::scenarios {
namespace {

int run(CommandLine& line) {
  BisectionStudy study;
  ClusterOptions cluster;
  JobOptions job;
  Answering answering;
  cluster.declare(line);
  job.declare(line, /*late_ranks=*/false);
  study.declare(line);
  answering.declare(line, /*traces=*/false);
  line.parse();

  answering.print_answer(scenario_of({"bisection", study, {}}, cluster, job));
  return 0;
}

}  // namespace

Command bisection_command() {
  return {.name = "bisection",
          .summary = "bisection bandwidth on paper, and the effective one under random traffic",
          .examples =
              "tutti bisection --cluster fat-tree:k=4,bandwidth=100Gbps\n"
              "tutti bisection --cluster fat-tree:k=8,bandwidth=100Gbps --method static",
          .run = run};
}

}  // namespace tutti::scenarios
