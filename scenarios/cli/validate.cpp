#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/answering.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/interruption.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/measure/validation/emulated.hpp"
#include "scenarios/measure/validation/what_ran.hpp"
#include "scenarios/present/emulation.hpp"
#include "scenarios/present/measured_steps.hpp"
#include "scenarios/present/validation.hpp"
#include "scenarios/scenario_file.hpp"
#include "scenarios/spec/plugins.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

Scenario scenario_from_flags(std::vector<Measured>& measurements, const Overrides& overrides,
                             const StudyOptions& options) {
  if (measurements.empty() || overrides.cluster.description.empty()) {
    throw InputError("name a scenario, such as 'validation', or give --cluster with --measured");
  }
  return scenario_for_what_ran(measurements, overrides.cluster.load().cluster,
                               read_job(overrides.job), options);
}

// With `--measured *.log`, the shell's second file is taken for the scenario. The error says so.
Scenario scenario_beside(const std::vector<std::string>& measured, const std::string& name,
                         const Overrides& overrides) {
  try {
    return load_scenario(name, overrides);
  } catch (const InputError& error) {
    using std::filesystem::path;
    if (measured.empty() || path{name}.extension() != path{measured.back()}.extension()) throw;
    throw InputError(
        fmt::format("{}\nIf this file holds measurements, put --measured before it", error.what()));
  }
}

void warn_of_deviations(const Scenario& scenario) {
  std::vector<std::string> warnings;
  for (const Study& study : scenario.studies) {
    for (const Setting& setting : study.settings) {
      for (const std::string& warning : warnings_of(check_emulation(setting)))
        detail::add_once(warnings, warning);
      if (setting.cluster().topology().efficiency != 1) continue;
      detail::add_once(warnings,
                       "the prediction ignores TCP's headers, which take 4.4% of each cable's "
                       "bandwidth; --set efficiency=0.9564 includes them");
    }
  }
  std::ranges::for_each(warnings, warn);
}

Validation validate_emulated(const std::vector<StudyResult>& predictions,
                             const Emulation& emulation) {
  const LoadWatch load;
  Validation validation = validate(predictions, [&](const Study& study, const Setting& setting) {
    warn(fmt::format("measuring {}, {}", study.name, setting.label));
    return measure_emulated(emulation, study, setting);
  });
  validation.caveats.competition = load.competition();
  return validation;
}

int report_validation(Results results, const std::vector<std::string>& notes, Format format,
                      const Outputs& outputs) {
  Answer whole{std::move(results), notes};
  if (was_interrupted()) {
    whole.results.header.push_back({"interrupted", true});
  } else {
    whole.files = outputs.files_of(whole.results.page.value());
  }
  deliver(whole, format);
  end_if_interrupted(whole.results.rows.size());
  return 0;
}

std::vector<ComparedStep> compare_steps(const std::vector<MeasuredStep>& measured,
                                        const Overrides& overrides, StudyOptions options) {
  std::vector<ComparedStep> steps =
      plan_steps(measured, overrides.cluster.load().cluster, read_job(overrides.job));
  const DeferredInterruption deferred;
  options.stop = was_interrupted;
  predict_steps(steps, options);
  return steps;
}

int run_validate_command(CommandLine& line) {
  std::string name;
  bool emulate = false;
  std::size_t iters = 0;
  MeasuredOptions measured;
  Outputs outputs;
  Overrides overrides;
  Emulation emulation{std::filesystem::read_symlink("/proc/self/exe")};
  ProgressBar progress;
  StudyOptions options{.on_progress = progress.callback()};
  Format format = Format::table;
  declare_plugins(line);
  line.text("SCENARIO", "",
            "a scenario file or a shipped scenario (default: the measured cases, on --cluster)",
            name);
  line.toggle("--emulate",
              "measure on an emulation of the cluster, built from rate-limited network namespaces",
              emulate);
  line.number("--iters", "timed calls of each emulated case; their median is used (default: 3)",
              iters, 1, 100'000);
  measured.declare(line);
  overrides.declare(line);
  line.single("--tuning", "FILE", "a tuning file for auto to follow (default: TUTTI_TUNING)",
              [&](const std::string& path) {
                options.tuning = TuningFile{path};
                emulation.tuning = std::filesystem::absolute(path);
              });
  outputs.declare(line, false);
  declare_format(line, format);
  declare_work(line, options);
  line.parse();

  auto [measurements, measured_steps, reading_notes] = measured.read(read_job(overrides.job));
  if (emulate != measured.paths.empty())
    throw InputError("give either --emulate or --measured FILE");
  if (iters > 0 && !emulate) throw InputError("--iters needs --emulate");
  if (!measured_steps.empty()) {
    if (!name.empty() || overrides.cluster.description.empty())
      throw InputError(
          "to validate training steps, give --cluster, a --measured for each file, and no "
          "scenario");
    outputs.check();
    const std::vector<ComparedStep> steps = compare_steps(measured_steps, overrides, options);
    const std::vector<std::string> notes = notes_on(steps, reading_notes);
    return report_validation(results_of(steps, notes), notes, format, outputs);
  }
  const Scenario scenario = name.empty() ? scenario_from_flags(measurements, overrides, options)
                                         : scenario_beside(measured.paths, name, overrides);
  check_measurable(scenario);
  outputs.check();
  if (iters > 0) emulation.iters = iters;
  if (emulate) warn_of_deviations(scenario);
  check_unambiguous(scenario, measurements);

  // All predictions come first, so that simulations do not disturb measurements.
  const std::vector<StudyResult> predictions = [&] {
    const DeferredInterruption deferred;
    options.stop = was_interrupted;
    return run_studies(scenario, options);
  }();
  if (emulate) end_if_interrupted(0);
  Validation validation =
      emulate ? validate_emulated(predictions, emulation) : validate(predictions, measurements);
  validation.caveats.of_files = reading_notes;
  const std::vector<std::string> notes = notes_of(validation.caveats);
  if (validation.cases.empty()) {
    end_if_interrupted(0);
    throw InputError("there is nothing to compare. " + detail::joined(notes, " "));
  }
  return report_validation(results_of(scenario, validation), notes, format, outputs);
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .summary = "compare predictions with measurements, and report the error",
      .examples =
          "tutti launch -n 2 -- tutti calibrate --sizes 8B..1MiB --output here.yaml &&\n"
          "  tutti launch -n 2 -- tutti bench allreduce --sizes 1MiB --format json > b.json &&\n"
          "  tutti validate --cluster here.yaml --ranks-per-host 2 --measured b.json\n"
          "tutti validate validation --emulate --report accuracy.html",
      .run = run_validate_command};
}

}  // namespace tutti::scenarios
