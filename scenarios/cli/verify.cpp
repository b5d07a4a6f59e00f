#include <algorithm>

#include "algorithms/base/files.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/interruption.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/present/verification.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/spec/plugins.hpp"
#include "scenarios/spec/verification.hpp"

namespace tutti::scenarios {
namespace {

std::vector<verify::Report> check_with_progress(const std::vector<Choice>& choices,
                                                verify::Scope scope) {
  const DeferredInterruption deferred;
  scope.stop = was_interrupted;
  ProgressBar progress;
  scope.progress = [&](std::size_t done, std::size_t total) {
    if (is_helper(scope.distributed)) return;
    progress.show(
        {"verify", done, total, static_cast<double>(done) / static_cast<double>(total), "variant"});
  };
  return verify::check(choices, scope);
}

void write_graph(const std::string& path, const verify::Counterexample* counterexample) {
  if (counterexample == nullptr) {
    warn(path + " is not written: there is no counterexample");
  } else if (counterexample->dot.empty()) {
    warn(path + " is not written: this counterexample has no run that can be drawn");
  } else {
    detail::write_file(path, counterexample->dot);
  }
}

int run_verify_command(CommandLine& line) {
  std::optional<Collective> collective;
  std::vector<std::string> algorithms{"all"};
  verify::Scope scope;
  std::string dot;
  Format format = Format::table;
  line.single("COLLECTIVE", "", "only this collective",
              [&](const std::string& name) { collective = parse_collective(name); });
  declare_algorithms(line, algorithms);
  declare_plugins(line);
  declare_scope(line, scope);
  line.text("--dot", "FILE", "write the first counterexample's events as a Graphviz graph", dot);
  declare_format(line, format);
  line.parse();
  const bool prints = !is_helper(scope.distributed);
  if (prints && !dot.empty()) detail::check_writable(dot);

  const std::vector<Choice> choices = choices_to_verify(collective, algorithms);
  const std::vector<verify::Report> reports = check_with_progress(choices, scope);
  if (!prints) return 0;

  const Results results = results_of(choices, reports);
  print(results, format);

  const auto failed = std::ranges::find(reports, verify::Verdict::failed, &verify::Report::verdict);
  if (!dot.empty() && !was_interrupted())
    write_graph(dot, failed == reports.end() ? nullptr : &*failed->counterexample);
  end_if_interrupted(results.rows.size());
  return std::ranges::all_of(reports, has_passed) ? 0 : 1;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "prove algorithms correct, or show the smallest case in which they fail",
          .examples =
              "tutti verify allreduce --algorithms ring --ranks 1..32,127\n"
              "tutti verify\n"
              "tutti verify --plugin ./libmine.so --algorithms mine\n"
              "tutti verify --schedule mine.xml --algorithms mine",
          .run = run_verify_command};
}

}  // namespace tutti::scenarios
