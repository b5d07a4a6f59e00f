#include <fmt/core.h>

#include <tutti/tutti.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "real/job/environment.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/measure/bench/measure.hpp"
#include "scenarios/measure/validation/what_ran.hpp"
#include "scenarios/present/calibration/calibration.hpp"
#include "scenarios/present/measured_steps.hpp"
#include "scenarios/present/validation.hpp"
#include "scenarios/spec/job_settings.hpp"
#include "scenarios/spec/measurements.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

struct CalibrateOptions {
  std::string output;
  ClusterOptions cluster;
  MeasuredOptions measured;
  JobOptions measured_job;
  SizeOptions sizes{.factor = 2, .allows_zero = false};
  JobSettings job;
  StudyOptions study;
};

CalibrationAnswer calibrate_from_files(const CalibrateOptions& options) {
  if (options.cluster.description.empty())
    throw InputError("--measured needs --cluster, a description of the machine that was measured");
  if (options.measured_job.placements.size() > 1)
    throw InputError("--placement: name the one placement that was measured");
  const topology::DescribedCluster base = options.cluster.load();
  Measurements measurements = options.measured.read(options.measured_job);
  if (!options.output.empty()) detail::check_writable(options.output);
  if (!measurements.steps.empty()) {
    const std::vector<ComparedStep> steps =
        plan_steps(measurements.steps, base.cluster, options.measured_job);
    return answer_of(fit_compute(steps), base.keys, notes_on(steps, measurements.notes));
  }
  const Scenario scenario =
      scenario_for_what_ran(measurements.cases, base.cluster, options.measured_job, options.study);
  Stages stages{options.study};
  const std::vector<StudyResult> predictions = run_studies(scenario, stages.next(0.1));
  Validation validation = validate(predictions, measurements.cases);
  validation.caveats.of_files = measurements.notes;
  validation.caveats.unmeasured.clear();
  if (validation.cases.empty())
    throw InputError("there is nothing to fit. " +
                     detail::joined(notes_of(validation.caveats), " "));
  const yaml::Node* host = base.keys.find("host");
  const bool find_stripe = host == nullptr || host->is_scalar() || host->find("stripe") == nullptr;
  return answer_of(calibrate(base.cluster, validation, find_stripe, stages.next(1)), base.keys,
                   notes_of(validation.caveats));
}

// Only rank 0 gets an answer.
std::optional<CalibrationAnswer> calibrate_live(const CalibrateOptions& options) {
  const auto& [output, cluster, measured, measured_job, sizes, job, study] = options;
  measured.read(measured_job);  // refuses the flags that need --measured
  const std::vector<Bytes> size_list = sizes.list();
  if (size_list.size() < 3 || size_list.front() > Bytes{1024} || size_list.back() < bulk_size) {
    throw InputError(
        "--sizes: a fit needs at least three sizes, from 1 KiB or less to 64 KiB or more");
  }
  require_memory_for({2 * size_list.back().value});
  if (cluster.description.empty() && !cluster.overrides.empty())
    throw InputError("--set needs --cluster");

  const real::Settings settings = real::read_settings(job.options, job.tuning.entries());
  const Communicator world = real::connect(settings);
  // Only rank 0's host needs the files.
  std::optional<topology::DescribedCluster> base;
  if (world.rank() == 0 && !cluster.description.empty()) base = cluster.load();
  if (world.rank() == 0 && !output.empty()) detail::check_writable(output);
  bind_to_cores(world);
  const Probes probes = probe(world, size_list);
  if (world.rank() != 0) return std::nullopt;
  if (!can_fit())
    warn(
        "this build has no SimGrid, so the values come from straight lines through the "
        "measurements and not from a fit of the simulator");
  return answer_of(probes, calibrate(probes, base ? &base->cluster : nullptr, study),
                   base ? &base->keys : nullptr, settings.transport);
}

int run_calibrate_command(CommandLine& line) {
  CalibrateOptions options;
  const std::string& output = options.output;
  Format format = Format::table;
  line.text("--output", "FILE", "the cluster file to write (default: print it)", options.output);
  options.cluster.declare(line, false);
  options.measured.declare(line);
  Flags of_files;
  options.measured_job.declare(of_files, /*late_ranks=*/false);
  line.add_where(of_files, [&] { return !options.measured.paths.empty(); }, "--measured");
  Flags of_jobs;
  options.sizes.declare(of_jobs);
  options.job.declare(of_jobs);
  line.add_where(
      of_jobs, [&] { return options.measured.paths.empty(); }, "a running job, without --measured");
  declare_format(line, format);
  declare_jobs(line, options.study.jobs);
  line.parse();

  ProgressBar progress;
  if (!options.measured.paths.empty()) options.study.on_progress = progress.callback();
  std::optional<CalibrationAnswer> answer =
      options.measured.paths.empty() ? calibrate_live(options) : calibrate_from_files(options);
  progress.clear();
  if (!answer) return 0;
  CalibrationAnswer& calibration = *answer;
  if (output.empty()) {
    calibration.results.text = calibration.file;
  } else {
    detail::write_file(output, calibration.file);
    calibration.results.text += fmt::format("\nWrote {}. Pass it to --cluster.\n", output);
  }
  print(calibration.results, format);
  return 0;
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .summary = "fit a cluster description to benchmark logs, or to a job that it measures itself",
      .examples =
          "tutti launch -n 2 -- tutti calibrate --output here.yaml\n"
          "tutti launch --hostfile hosts -- tutti calibrate --cluster plan.yaml --output real.yaml",
      .run = run_calibrate_command};
}

}  // namespace tutti::scenarios
