#include <fmt/core.h>

#include <cstdlib>

#include "algorithms/selection/tuning.hpp"
#include "algorithms/support/files.hpp"
#include "scenarios/cli/command_line.hpp"
#include "scenarios/report/html.hpp"
#include "scenarios/study/keys.hpp"
#include "scenarios/study/scenario_file.hpp"
#include "scenarios/validation/emulated.hpp"
#include "scenarios/validation/verdict.hpp"

namespace tutti::scenarios {
namespace {

Scenario scenario_from_flags(const std::vector<Measured>& measurements,
                             const Overrides& overrides) {
  if (measurements.empty() || overrides.cluster.description.empty()) {
    throw InputError("name a scenario, such as 'validation', or give --cluster with --measured");
  }
  JobOptions job;
  Flags flags;
  job.declare(flags);
  read_keys(flags, overrides.job);
  return scenario_for(measurements, overrides.cluster.load(), job);
}

Validation validate_emulated(const Scenario& scenario, const Emulation& emulation,
                             const Runner& runner) {
  for (const std::string& warning : check_emulation(scenario)) warn(warning);
  const auto measure = [&](const Study& study, const Setting& setting) {
    warn(fmt::format("measuring {}, {}", study.name, setting.label));
    return measure_emulated(emulation, study, setting);
  };
  const LoadWatch load;
  Validation validation = validate(scenario, measure, runner);
  if (const auto warning = load.warning()) validation.notes.push_back(*warning);
  return validation;
}

int run(CommandLine& line) {
  std::string name;
  bool emulate = false;
  std::size_t iters = 0;
  std::vector<Measured> measurements;
  std::string report;
  Overrides overrides;
  Runner runner{.shows_progress = true};
  Format format = Format::table;
  line.text("SCENARIO", "", "a file or a shipped name (default: the measured cases on --cluster)",
            name);
  line.toggle("--emulate", "measure on the cluster as a shaped network of namespaces", emulate);
  line.number("--iters", "timed calls of an emulated case; the median counts (default: 3)", iters,
              1, 100'000);
  line.add("--measured", "FILE", "the JSON of 'tutti bench'; repeatable",
           [&](const std::string& path) {
             std::ranges::move(read_measurements(detail::read_text_file(path), path),
                               std::back_inserter(measurements));
           })
      .repeatable = true;
  overrides.declare(line);
  line.add("--tuning", "FILE", "a tuning file for auto to follow (default: TUTTI_TUNING)",
           [](const std::string& path) {
             selection::Tuning::load(path);
             // Predictions and emulated ranks both read it from there.
             setenv("TUTTI_TUNING", std::filesystem::absolute(path).c_str(), 1);
           });
  line.text("--report", "FILE.html", "write a page with plots", report);
  declare_format(line, format);
  runner.declare(line);
  line.parse();

  if (emulate != measurements.empty()) throw InputError("give either --emulate or --measured FILE");
  if (iters > 0 && !emulate) throw InputError("--iters needs --emulate");
  const Scenario scenario =
      name.empty() ? scenario_from_flags(measurements, overrides) : load_scenario(name, overrides);
  if (!report.empty()) detail::check_writable(report);
  Emulation emulation{std::filesystem::read_symlink("/proc/self/exe")};
  if (iters > 0) emulation.iters = iters;

  const Validation validation = emulate ? validate_emulated(scenario, emulation, runner)
                                        : validate(scenario, measurements, runner);
  const Verdict verdict = verdict_of(scenario, validation);
  print(verdict.results, format);
  if (format != Format::table) std::ranges::for_each(validation.notes, warn);
  if (!report.empty()) {
    detail::write_file(report, to_html(verdict.page));
    warn("wrote " + report);
  }
  return 0;
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .summary = "prediction beside measurement, with the error",
      .examples =
          "tutti launch -n 2 -- tutti calibrate --sizes 8B..1MiB --output here.yaml &&\n"
          "  tutti launch -n 2 -- tutti bench allreduce --sizes 1MiB --format json > b.json &&\n"
          "  tutti validate --cluster here.yaml --ranks-per-host 2 --measured b.json\n"
          "tutti validate validation --emulate --report accuracy.html",
      .run = run};
}

}  // namespace tutti::scenarios
