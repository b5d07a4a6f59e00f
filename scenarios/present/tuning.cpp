#include "scenarios/present/tuning.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/cluster.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/tuning_files.hpp"
#include "scenarios/studies/open_mpi.hpp"

namespace tutti::scenarios {
namespace {

std::string wrapped_comment(const std::string& paragraph) {
  const std::string lines = wrapped(paragraph, "  ");
  std::string text;
  for (const std::string_view line : detail::split(detail::trim(lines), '\n')) {
    text += fmt::format("# {}\n", line);
  }
  return text;
}

std::vector<std::string> warnings_of(const TuneResult& result) {
  std::vector<std::string> warnings;
  for (const auto& [collective, algorithms] : result.untried) {
    warnings.push_back(
        fmt::format("For {}, some sizes were chosen without {}: too many messages to simulate. "
                    "Rerun with a higher --max-messages.",
                    name_of(collective), detail::listed(algorithms)));
  }
  std::vector<std::string> reordering;
  for (const Collective collective : result.reordering)
    reordering.emplace_back(name_of(collective));
  if (!reordering.empty()) {
    warnings.push_back(
        fmt::format("The rules for {} reorder operands, and Open MPI then gives WRONG results for "
                    "non-commutative operators. MPI's predefined operators are safe; if the "
                    "program has others, add --keep-order.",
                    detail::listed(reordering)));
  }
  if (result.cuts_broadcast) {
    warnings.emplace_back(
        "The rules for broadcast cut the vector at whole elements, so all ranks must pass "
        "MPI_Bcast datatypes of one size; otherwise tune the other collectives only.");
  }
  if (result.overhead_assumed) {
    warnings.emplace_back(
        "The choices for short vectors rest on an assumed cost of a message, which is far too low "
        "for TCP. 'tutti calibrate' measures it.");
  }
  return warnings;
}

std::vector<Row> tuning_rows(TuneTarget target, const TuneResult& result) {
  std::vector<Row> rows;
  for (const Schedule& schedule : result.schedules) {
    for (const Step& step : schedule.steps) {
      Row& row =
          rows.emplace_back(Row{{"collective", name_of(schedule.collective)},
                                {"ranks", result.ranks},
                                {"from_bytes", step.from},
                                {"algorithm", step.algorithm.empty() ? "auto" : step.algorithm}});
      if (target == TuneTarget::open_mpi)
        row.push_back({"openmpi_algorithm", open_mpi_algorithm(schedule.collective, step).theirs});
      if (!step.algorithm.empty()) row.push_back({"worst_loss", Fraction{step.worst_loss - 1}});
      if (step.best_gain) row.push_back({"best_speedup", *step.best_gain});
      row.push_back({"hosts", result.hosts.front()});
    }
  }
  return rows;
}

Section tuning_section(const std::vector<Row>& rows, const std::string& job) {
  const bool has_speedup = std::ranges::any_of(
      rows, [](const Row& row) { return find_field(row, "best_speedup") != nullptr; });
  return {.title = "Tuning for " + job,
          .answer = table_of(rows, {"collective", "from_bytes", "algorithm", "openmpi_algorithm",
                                    "worst_loss", "best_speedup"}),
          .findings = {
              fmt::format("The worst loss is against the fastest algorithm tried, at any size and "
                          "placement of the sweep.{}",
                          has_speedup ? " The best speedup is over auto without this file." : "")}};
}

}  // namespace

TuningAnswer answer_of(const TuneRequest& request, const TuneResult& result,
                       const std::filesystem::path& output) {
  const Cluster& cluster = request.settings.front().cluster();
  std::vector<std::string> placements;
  for (const Setting& setting : request.settings) placements.push_back(setting.placement_name);
  const std::string job = fmt::format("{}, {} placement", detail::counted(result.ranks, "rank"),
                                      detail::listed(placements));
  const std::vector<std::string> warnings = warnings_of(result);
  std::string origin = wrapped_comment(
      fmt::format("From tutti's predictions for {}. {}", job, detail::joined(summary_of(cluster))));
  for (const std::string& warning : warnings) origin += wrapped_comment("Warning: " + warning);

  const std::string path = std::filesystem::absolute(output).lexically_normal();
  const std::string usage = tuning_usage(request.target, as_shell_word(path), result.ranks);
  Results results{.header = {{"cluster", fields_of(cluster)},
                             {"output", output.string()},
                             {"usage", usage},
                             {"warnings", List(warnings.begin(), warnings.end())}},
                  .rows = tuning_rows(request.target, result)};
  Page page = page_of({.studies = {{"", request.study, request.settings}}});
  page.sections.push_back(tuning_section(results.rows, job));
  results.text = to_text(page) +
                 fmt::format("\nWrote {}. Every host must be able to read it. To use it:\n  {}\n",
                             output.string(), usage);
  return {tuning_file(request.target, result, origin), results, warnings};
}

}  // namespace tutti::scenarios
