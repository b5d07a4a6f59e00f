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
  for (const auto& [flag, path, digest] : loaded_plugins())
    command += fmt::format(" {} {}", flag, as_shell_word(path));
  return command;
}

Row verdict_row(const Choice& choice, const Report& report) {
  Row row{{"collective", name_of(choice.algorithm().collective)}, {"algorithm", choice.text()}};
  const std::optional<verify::Counterexample>& found = report.counterexample;
  append(row, {{"verdict", name_of(report.verdict)},
               {"variants", report.variants},
               {"cases", report.cases},
               {"schedules", report.schedules},
               {"counterexample", found ? Value{found->text} : Value{}}});
  if (report.verdict == Verdict::sampled) row.push_back({"sampled_from", report.sampled_from});
  if (found) append(row, {{"fault", found->fault}, {"replay", replay_of(*found)}});
  if (report.verdict == Verdict::untested) row.push_back({"skipped", report.refusal});
  List sizes;
  for (const Bytes size : report.element_sizes) sizes.emplace_back(size.value);
  append(row, {{"ranks", List(report.ranks.begin(), report.ranks.end())},
               {"counts", List(report.counts.begin(), report.counts.end())},
               {"element_sizes", sizes},
               {"settings", List(report.settings.begin(), report.settings.end())},
               {"refused", report.refused},
               {"too_large", report.too_large},
               {"remarks", List(report.remarks.begin(), report.remarks.end())}});
  return row;
}

// `1..32,48`
std::string as_ranges(const std::vector<Rank>& ranks) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ranks[first])
                                   : fmt::format("{}..{}", ranks[first], ranks[last]));
  }
  return detail::joined(ranges, ",");
}

std::string scope_of(const Report& report) {
  std::vector<std::string> sizes;
  for (const Bytes size : report.element_sizes) sizes.push_back(std::to_string(size.value));
  return fmt::format("ranks {}; elements of {} B", as_ranges(report.ranks), detail::listed(sizes));
}

// Most algorithms of a run share their scope, so it is stated once, and again for the others.
std::string scopes_of(const std::vector<Choice>& choices, const std::vector<Report>& reports) {
  constexpr std::size_t max_algorithms_with_settings = 4;
  std::map<std::string, std::vector<std::string>> by_scope;
  std::string settings;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (!has_passed(reports[i])) continue;
    const std::string name =
        fmt::format("{} {}", name_of(choices[i].algorithm().collective), choices[i].text());
    by_scope[scope_of(reports[i])].push_back(name);
    const std::vector<std::string> others(reports[i].settings.begin() + 1,
                                          reports[i].settings.end());
    if (reports.size() <= max_algorithms_with_settings && !others.empty())
      settings += fmt::format("Variants of {}: {}\n", name, detail::joined(others, " "));
    for (const Parameter& parameter : choices[i].algorithm().parameters) {
      if (others.empty() && choices[i].text() == choices[i].algorithm().name &&
          parameter.kind == Parameter::Kind::word && parameter.words.empty())
        settings += fmt::format("{} ran only with {}={}; name other values, or declare samples\n",
                                name, parameter.name, parameter.default_value);
    }
  }
  std::string text;
  for (const auto& [scope, names] : by_scope)
    text += fmt::format("Covered{}: {}\n",
                        by_scope.size() == 1 ? "" : " for " + detail::first_few(names), scope);
  return text + settings;
}

std::string note_on(const Report& report) {
  if (report.counterexample) return report.counterexample->fault;
  if (report.verdict == Verdict::untested) return report.refusal;
  if (report.too_large > 0) return detail::counted(report.too_large, "case") + " too large to run";
  if (report.schedules == 0) return "";
  std::string schedules = to_text(Value{report.schedules}) + " schedules";
  if (report.verdict == Verdict::proved) return schedules + ", for timing-dependent variants";
  if (report.verdict == Verdict::exhaustive) return schedules;
  return fmt::format("{}; not all from {} ranks on", schedules, report.sampled_from);
}

}  // namespace

bool has_passed(const Report& report) {
  return report.verdict != Verdict::failed && report.verdict != Verdict::untested;
}

Results results_of(const std::vector<Choice>& choices, const std::vector<Report>& reports) {
  Results results;
  Table table{
      {"collective", "algorithm", "verdict", "variants", "cases", "refused", "elements", ""}};
  std::map<Verdict, std::size_t> tally;
  std::string failures;
  std::string remarks;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const Report& report = reports[i];
    if (report.interrupted) continue;
    const std::string collective{name_of(choices[i].algorithm().collective)};
    results.rows.push_back(verdict_row(choices[i], report));
    table.lines.push_back({collective, choices[i].text(), std::string{name_of(report.verdict)},
                           to_text(Value{report.variants}), to_text(Value{report.cases}),
                           to_text(Value{report.refused}),
                           report.counts.empty()
                               ? ""
                               : fmt::format("{} to {}", detail::with_commas(report.counts.front()),
                                             detail::with_commas(report.counts.back())),
                           note_on(report)});
    ++tally[report.verdict];
    for (const std::string& remark : report.remarks)
      remarks += fmt::format("Note on {} {}: {}\n", collective, choices[i].text(), remark);
    if (!report.counterexample) continue;
    failures += fmt::format("\n{} {} fails with {}\n  replay: {}\n", collective,
                            choices[i].algorithm().name, report.counterexample->text,
                            replay_of(*report.counterexample));
  }
  std::string summary;
  for (const auto& [verdict, count] : tally) {
    summary += fmt::format("{}{} {}", summary.empty() ? "" : ", ", count, name_of(verdict));
  }
  if (std::ranges::any_of(reports, &Report::interrupted))
    results.header.push_back({"interrupted", true});
  results.text = fmt::format("{}{}\n{}{}{}\n", to_text(table), failures, remarks,
                             scopes_of(choices, reports), summary);
  return results;
}

}  // namespace tutti::scenarios
