#include "scenarios/verification.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tutti/error.hpp>
#include <tutti/registry.hpp>

#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"
#include "scenarios/output/table.hpp"
#include "scenarios/output/words.hpp"
#include "scenarios/plugins.hpp"
#include "verify/automatic.hpp"
#include "verify/cases.hpp"

namespace tutti::scenarios {
namespace {

using verify::Report;
using verify::Verdict;

constexpr std::size_t longest_list = 10000;
constexpr std::size_t most_samples = 1000000;

// From `1..32,127`.
template <class T>
void declare_list(Flags& flags, std::string name, std::string help, std::vector<T>& into,
                  std::uint64_t least, std::uint64_t most) {
  flags.add(
      std::move(name), "LIST", std::move(help), [&into, least, most](const std::string& text) {
        for (const std::string_view item : detail::split(text, ',')) {
          const std::size_t dots = item.find("..");
          const std::uint64_t first = parse_count_between(item.substr(0, dots), least, most);
          const std::uint64_t last = dots == std::string_view::npos
                                         ? first
                                         : parse_count_between(item.substr(dots + 2), least, most);
          if (last < first) throw InputError(fmt::format("the range '{}' runs backwards", item));
          if (into.size() + (last - first) >= longest_list) {
            throw InputError(
                fmt::format("there are more values than the limit of {}", longest_list));
          }
          for (std::uint64_t n = first; n <= last; ++n) into.push_back(static_cast<T>(n));
        }
      });
}

Choice choice_of(Collective collective, const std::string& text) {
  return text == "auto" ? Choice{verify::automatic(collective)} : Choice{collective, text};
}

std::vector<Choice> choices_in_all_collectives(std::string_view list) {
  if (list.find(':') != std::string_view::npos) {
    throw InputError("name a collective to set an algorithm's parameters");
  }
  std::vector<Choice> known;
  std::vector<std::string_view> names{"all", "auto"};
  for (const Collective collective : all_collectives) {
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      known.emplace_back(*algorithm);
      if (std::ranges::count(names, algorithm->name) == 0) names.push_back(algorithm->name);
    }
    known.emplace_back(verify::automatic(collective));
  }
  std::vector<std::string_view> wanted;
  for (const std::string_view name : detail::split(list, ',')) {
    wanted.push_back(names[detail::index_of_name("algorithm", name, names)]);
  }
  std::erase_if(known, [&](const Choice& choice) {
    return std::ranges::none_of(wanted, [&](std::string_view name) {
      return name == choice.text() || (name == "all" && choice.text() != "auto");
    });
  });
  return known;
}

std::string replay_of(const verify::Counterexample& counterexample) {
  std::string command = counterexample.replay;
  for (const std::string& path : loaded_plugins()) command += " --plugin " + as_shell_word(path);
  return command;
}

Row row_of(const Choice& choice, const Report& report) {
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

void declare_scope(Flags& flags, verify::Scope& scope) {
  declare_list(flags, "--ranks", "rank counts and ranges, as in 1..8,127 (default: 1..32)",
               scope.ranks, 1, verify::most_ranks);
  declare_list(flags, "--counts", "elements of the vector, or of one block (default: edge cases)",
               scope.counts, 0, verify::most_elements);
  declare_list(flags, "--root", "roots (default: several)", scope.roots, 0, verify::most_ranks);
  flags.add("--hosts", "LIST",
            "how ranks share hosts: separate, shared, pairs, uneven, cyclic, random (default: all)",
            [&scope](const std::string& text) {
              for (const std::string_view name : detail::split(text, ',')) {
                verify::parse_hosts(name);
                scope.hosts.emplace_back(name);
              }
            });
  flags.number(
      "--samples",
      fmt::format("random schedules a case, where timing steers an algorithm (default: {})",
                  scope.samples),
      scope.samples, 1, most_samples);
  declare_seed(flags, scope.seed);
  declare_jobs(flags, scope.jobs);
}

std::vector<Choice> choices_to_verify(std::optional<Collective> collective,
                                      const AlgorithmOptions& algorithms) {
  if (!collective) return choices_in_all_collectives(algorithms.text);
  std::vector<Choice> choices;
  for (const std::string& text : algorithms.list(*collective)) {
    choices.push_back(choice_of(*collective, text));
  }
  return choices;
}

Results results_of(const std::vector<Choice>& choices, const std::vector<Report>& reports) {
  Results results;
  Table table{{"collective", "algorithm", "verdict", "variants", "cases", ""}};
  std::map<Verdict, std::size_t> tally;
  std::string failures;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const Report& report = reports[i];
    const std::string collective{name_of(choices[i].algorithm().collective)};
    results.rows.push_back(row_of(choices[i], report));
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
