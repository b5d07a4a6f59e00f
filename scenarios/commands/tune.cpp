#include "scenarios/tuning/tune.hpp"

#include "algorithms/support/text.hpp"
#include "scenarios/cli/command_line.hpp"

namespace tutti::scenarios {
namespace {

int run(CommandLine& line) {
  TuneRequest request;
  request.target = "tutti";
  std::string output;
  ClusterOptions cluster;
  JobOptions job;
  Runner runner{.shows_progress = true};
  Format format = Format::table;
  line.add("COLLECTIVES", "", "a list, such as allreduce,broadcast (default: all with a choice)",
           [&](const std::string& list) {
             for (const std::string_view name : detail::split(list, ',')) {
               request.collectives.push_back(parse_collective(name));
             }
           });
  line.add("--for", "LIBRARY", "tutti (the default) or openmpi", [&](const std::string& name) {
    parse_tune_target(name);
    request.target = name;
  });
  line.text("--output", "FILE", "the file to write", output).required = true;
  line.toggle("--keep-order", "only algorithms that serve non-commutative operators",
              request.keep_order);
  cluster.declare(line);
  job.declare(line);
  request.algorithms.declare(line);
  request.sizes.declare(line);
  request.call.declare(line);
  declare_format(line, format);
  runner.declare(line);
  line.parse();

  request.output = output;
  request.settings = settings_for(cluster.load(), job);
  const Tuned tuned = tune(request, runner);
  print(tuned.results, format);
  for (const std::string& warning : tuned.warnings) warn("warning: " + warning);
  return 0;
}

}  // namespace

Command tune_command() {
  return {.name = "tune",
          .summary = "writes the predicted winners to a file that tutti or Open MPI follows",
          .examples =
              "tutti tune --cluster switch:hosts=8,bandwidth=10Gbps --output job.tuning\n"
              "tutti tune allreduce --for openmpi --cluster fat-tree:k=4,bandwidth=25Gbps --output "
              "rules.txt",
          .run = run};
}

}  // namespace tutti::scenarios
