#include "scenarios/kinds/replay.hpp"

#include "scenarios/cli/support/answering.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/spec/plugins.hpp"
#include "scenarios/spec/recordings/replay_options.hpp"

namespace tutti::scenarios {
namespace {

int run_replay_command(CommandLine& line) {
  std::string path;
  ReplayOptions options;
  ClusterOptions cluster;
  JobOptions job;
  Answering answering;
  line.text("PATH", "", "the folder of a recording, or a PyTorch profiler trace", path).required =
      true;
  cluster.declare(line);
  declare_replayed_job(line, job);
  declare_plugins(line);
  declare_replay_options(line, options);
  answering.declare(line);
  declare_tuning(line, answering.options);
  line.parse();

  const Cluster loaded = cluster.load().cluster;
  answering.print_answer({.studies = {replay_study(Recording{path}, options, loaded, job)}});
  return 0;
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "predict a recorded job, or a PyTorch profiler trace, on any cluster",
          .examples =
              "tutti launch -n 2 --record job -- tutti bench allreduce --sizes 1KiB &&\n"
              "tutti replay job --cluster switch:hosts=2,bandwidth=10Gbps\n"
              "tutti replay trace.json.gz --cluster rails:hosts=8,bandwidth=400Gbps,host=dgx-h100 "
              "--ranks 64",
          .run = run_replay_command};
}

}  // namespace tutti::scenarios
