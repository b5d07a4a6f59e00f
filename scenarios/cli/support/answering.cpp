#include "scenarios/cli/support/answering.hpp"

#include <tutti/error.hpp>

#include "scenarios/cli/support/interruption.hpp"
#include "scenarios/cli/support/output.hpp"
#include "scenarios/cli/support/progress.hpp"

namespace tutti::scenarios {

void deliver(const Answer& whole, Format format) {
  // The files are written even if printing fails, and the rows are printed even if writing fails.
  try {
    print(whole.results, format);
  } catch (const Error&) {
    write_files(whole.files);
    throw;
  }
  if (!is_for_people(format)) {
    for (const std::string& skip : whole.skips) warn(skip);
  }
  for (const std::string& warning : whole.warnings) warn(warning);
  write_files(whole.files);
  for (const auto& [path, content] : whole.files) warn("wrote " + path.string());
}

void Answering::declare(Flags& flags, bool traces) {
  declare_format(flags, format);
  outputs.declare_details(flags);
  outputs.declare(flags, traces);
  declare_work(flags, options);
  declare_distributed(flags, options.distributed);
}

void Answering::print_answer(const Scenario& scenario) {
  const Answer whole = [&] {
    const DeferredInterruption deferred;
    ProgressBar progress;
    if (!is_helper(options.distributed)) options.on_progress = progress.callback();
    options.stop = was_interrupted;
    return answer(scenario, options, outputs);
  }();
  if (is_helper(options.distributed)) return;

  deliver(whole, format);
  report_cache(options);
  end_if_interrupted(whole.results.rows.size());
}

}  // namespace tutti::scenarios
