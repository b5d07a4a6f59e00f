#include "scenarios/present/verification.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/table.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/spec/plugins.hpp"

namespace tutti::scenarios {
namespace {

using verify::Report;
using verify::Verdict;

std::string replay_of(const verify::Counterexample& counterexample) {
  std::string command = counterexample.replay;
  for (const std::string& path : loaded_plugins()) command += " --plugin " + as_shell_word(path);
  return command;
}

Row verdict_row(const Choice& choice, const Report& report) {
  Row row{{"collective", name_of(choice.algorithm().collective)}, {"algorithm", choice.text()}};
  if (report.verdict == Verdict::skipped) {
    append(row, {{"cases", 0}, {"skipped", report.refusal}});
    return row;
  }
  const std::optional<verify::Counterexample>& found = report.counterexample;
  append(row, {{"verdict", name_of(report.verdict)},
               {"variants", report.variants},
               {"cases", report.cases},
               {"schedules", report.schedules},
               {"counterexample", found ? Value{found->text} : Value{}}});
  if (report.verdict == Verdict::sampled) row.push_back({"sampled_from", report.sampled_from});
  if (found) append(row, {{"fault", found->fault}, {"replay", replay_of(*found)}});
  return row;
}

std::string note_on(const Report& report) {
  if (report.counterexample) return report.counterexample->fault;
  if (report.schedules == 0) return report.refusal;
  std::string schedules = to_text(Value{report.schedules}) + " schedules";
  if (report.verdict == Verdict::proved) return schedules + ", for variants that timing steers";
  if (report.verdict == Verdict::exhaustive) return schedules;
  return fmt::format("{}; not all from {} ranks on", schedules, report.sampled_from);
}

}  // namespace

Results results_of(const std::vector<Choice>& choices, const std::vector<Report>& reports) {
  Results results;
  Table table{{"collective", "algorithm", "verdict", "variants", "cases", ""}};
  std::map<Verdict, std::size_t> tally;
  std::string failures;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const Report& report = reports[i];
    const std::string collective{name_of(choices[i].algorithm().collective)};
    results.rows.push_back(verdict_row(choices[i], report));
    table.lines.push_back({collective, choices[i].text(), std::string{name_of(report.verdict)},
                           to_text(Value{report.variants}), to_text(Value{report.cases}),
                           note_on(report)});
    ++tally[report.verdict];
    if (!report.counterexample) continue;
    failures += fmt::format("\n{} {} fails with {}\n  replay: {}\n", collective,
                            choices[i].algorithm().name, report.counterexample->text,
                            replay_of(*report.counterexample));
  }
  std::string summary;
  for (const auto& [verdict, count] : tally) {
    summary += fmt::format("{}{} {}", summary.empty() ? "" : ", ", count, name_of(verdict));
  }
  results.text = fmt::format("{}{}\n{}\n", to_text(table), failures, summary);
  return results;
}

}  // namespace tutti::scenarios
