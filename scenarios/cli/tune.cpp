#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/interruption.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/present/tuning.hpp"
#include "scenarios/spec/plugins.hpp"

namespace tutti::scenarios {
namespace {

int run_tune_command(CommandLine& line) {
  TuneRequest request;
  CollectiveOptions call;
  std::string output;
  ClusterOptions cluster;
  JobOptions job;
  ProgressBar progress;
  StudyOptions options;
  Format format = Format::table;
  declare_plugins(line);
  line.single("COLLECTIVES", "",
              "a list, such as allreduce,broadcast (default: all that have several algorithms)",
              [&](const std::string& list) {
                for (const std::string_view name : detail::split(list, ',')) {
                  request.collectives.push_back(parse_collective(name));
                }
              });
  line.single("--for", "LIBRARY", "tutti (the default) or openmpi",
              [&](const std::string& name) { request.target = parse_tune_target(name); });
  line.text("--output", "FILE", "the file to write", output).required = true;
  line.toggle("--keep-order", "consider only algorithms that support non-commutative operators",
              request.keep_order);
  line.toggle("--unsafe",
              "for Open MPI, also allow algorithms that give wrong results for some legal calls",
              request.unsafe);
  cluster.declare(line);
  job.declare(line);
  call.declare(line);
  declare_format(line, format);
  declare_work(line, options);
  declare_distributed(line, options.distributed);
  line.parse();

  request.study = call.study();
  request.settings = settings_for(cluster.load().cluster, job);
  const bool prints = !is_helper(options.distributed);
  if (prints) {
    detail::check_writable(output);
    options.on_progress = progress.callback();
  }
  const TuneResult result = [&] {
    const DeferredInterruption deferred;
    options.stop = was_interrupted;
    return tune(request, options);
  }();
  if (!prints) return 0;
  progress.clear();
  const TuningAnswer tuned = answer_of(request, result, output);
  if (!result.interrupted) detail::write_file(output, tuned.file);
  print(tuned.results, format);
  for (const std::string& warning : tuned.warnings) warn("warning: " + warning);
  report_cache(options);
  end_if_interrupted(tuned.results.rows.size());
  return 0;
}

}  // namespace

Command tune_command() {
  return {
      .name = "tune",
      .summary = "write the fastest predicted algorithms to a tuning file for tutti or Open MPI",
      .examples =
          "tutti tune --cluster switch:hosts=8,bandwidth=10Gbps --output job.tuning\n"
          "tutti tune allreduce --for openmpi --cluster fat-tree:k=4,bandwidth=25Gbps --output "
          "rules.txt",
      .run = run_tune_command};
}

}  // namespace tutti::scenarios
