#include "scenarios/cli/support/answering.hpp"

#include <csignal>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/output.hpp"
#include "scenarios/cli/support/progress.hpp"

namespace tutti::scenarios {
namespace {

volatile std::sig_atomic_t stopping_signal = 0;

void note_signal(int signal) { stopping_signal = signal; }

}  // namespace

void Answering::declare(Flags& flags, bool traces) {
  declare_format(flags, format);
  outputs.declare(flags, traces);
  declare_work(flags, options);
}

void Answering::print_answer(const Scenario& scenario) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note_signal);
  ProgressBar progress;
  options.on_progress = progress.callback();
  options.stop = [] { return stopping_signal != 0; };
  const Answer whole = answer(scenario, options, outputs);
  progress.clear();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);

  // A closed pipe must not cost the files, nor a full disk the rows.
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
  if (stopping_signal == 0) return;
  warn("interrupted after " + detail::counted(whole.results.rows.size(), "row"));
  std::raise(stopping_signal);
}

}  // namespace tutti::scenarios
