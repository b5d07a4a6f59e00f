#include <fmt/core.h>

#include <tutti/tutti.hpp>

#include "algorithms/base/files.hpp"
#include "real/job/environment.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/measure/bench/measure.hpp"
#include "scenarios/present/calibration.hpp"
#include "scenarios/spec/job_settings.hpp"
#include "scenarios/spec/options.hpp"

namespace tutti::scenarios {
namespace {

int run_calibrate_command(CommandLine& line) {
  std::string output;
  ClusterOptions cluster;
  SizeOptions sizes{.factor = 2, .allows_zero = false};
  JobSettings job;
  Format format = Format::table;
  line.text("--output", "FILE", "the cluster file that rank 0 writes (default: print it)", output);
  cluster.declare(line, false);
  sizes.declare(line);
  job.declare(line);
  declare_format(line, format);
  line.parse();

  const std::vector<Bytes> size_list = sizes.list();
  if (size_list.size() < 3 || size_list.front() > Bytes{1024} || size_list.back() < bulk_size) {
    throw InputError("--sizes: a fit needs three or more, from 1 KiB or less to 64 KiB or more");
  }
  require_memory_for({2 * size_list.back().value});
  if (cluster.description.empty() && !cluster.overrides.empty())
    throw InputError("--set needs --cluster");

  const real::Settings settings = real::read_settings(job.options, job.tuning.entries());
  const Communicator world = real::connect(settings);
  // Only rank 0's host need have the files.
  std::optional<topology::DescribedCluster> base;
  if (world.rank() == 0 && !cluster.description.empty()) base = cluster.load();
  if (world.rank() == 0 && !output.empty()) detail::check_writable(output);
  bind_to_cores(world);
  const Probes probes = probe(world, size_list);
  if (world.rank() != 0) return 0;

  const Calibration fitted = calibrate(probes, base ? &base->cluster : nullptr);
  CalibrationAnswer calibration =
      answer_of(probes, fitted, base ? &base->keys : nullptr, settings.transport);
  if (output.empty()) {
    calibration.results.text = calibration.file;
  } else {
    detail::write_file(output, calibration.file);
    calibration.results.text += fmt::format("\nWrote {}, for --cluster.\n", output);
  }
  print(calibration.results, format);
  return 0;
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .summary = "measures a cluster's parameters into a cluster file; run it under a launcher",
      .examples =
          "tutti launch -n 2 -- tutti calibrate --output here.yaml\n"
          "tutti launch --hostfile hosts -- tutti calibrate --cluster plan.yaml --output real.yaml",
      .run = run_calibrate_command};
}

}  // namespace tutti::scenarios
