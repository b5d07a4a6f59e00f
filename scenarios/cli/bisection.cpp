#include "scenarios/cli/support/answering.hpp"
#include "scenarios/cli/support/command_line.hpp"

namespace tutti::scenarios {
namespace {

int run_bisection_command(CommandLine& line) {
  BisectionOptions options;
  ClusterOptions cluster;
  JobOptions job;
  Answering answering;
  cluster.declare(line);
  job.declare(line, /*late_ranks=*/false);
  options.declare_methods(line);
  options.declare(line);
  answering.declare(line, /*traces=*/false);
  line.parse();

  answering.print_answer({.studies = {study_of(options.study(), cluster.load().cluster, job)}});
  return 0;
}

}  // namespace

Command bisection_command() {
  return {.name = "bisection",
          .summary = "predict bisection bandwidth, both on paper and under random traffic",
          .examples =
              "tutti bisection --cluster fat-tree:k=4,bandwidth=100Gbps\n"
              "tutti bisection --cluster fat-tree:k=8,bandwidth=100Gbps --method static",
          .run = run_bisection_command};
}

}  // namespace tutti::scenarios
