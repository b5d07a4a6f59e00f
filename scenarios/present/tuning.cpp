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
  for (const auto& [collective, algorithms, worker_died] : result.untried) {
    warnings.push_back(fmt::format(
        "For {}, some sizes were chosen without {}: {}", name_of(collective),
        detail::listed(algorithms),
        worker_died ? "a worker process died, possibly because memory ran out."
                    : "too many messages to simulate. Rerun with a higher --max-messages."));
  }
  for (const auto& [hazard, collectives] : result.hazards) {
    std::vector<std::string> names;
    for (const Collective collective : collectives) names.emplace_back(name_of(collective));
    warnings.push_back(
        fmt::format("With the rules for {}, Open MPI gives WRONG results {}. Rules made without "
                    "--unsafe are right for every call.",
                    detail::listed(names),
                    hazard == OpenMpiAlgorithm::Hazard::mixed_datatypes
                        ? "unless all ranks send and receive with the same datatype"
                        : "for non-commutative operators; MPI's predefined operators are safe"));
  }
  if (result.overhead_assumed) {
    warnings.emplace_back(
        "The choices for small sizes depend on an assumed overhead per message, which is far too "
        "low for TCP. 'tutti calibrate' measures it.");
  }
  return warnings;
}

std::vector<Row> tuning_rows(TuneTarget target, const TuneResult& result) {
  std::vector<Row> rows;
  for (const RangeTable& table : result.tables) {
    for (const SizeRange& range : table.ranges) {
      Row& row =
          rows.emplace_back(Row{{"collective", name_of(table.collective)},
                                {"ranks", result.ranks},
                                {"from_bytes", range.from},
                                {"algorithm", range.algorithm.empty() ? "auto" : range.algorithm}});
      if (target == TuneTarget::open_mpi)
        row.push_back({"openmpi_algorithm", open_mpi_algorithm(table.collective, range).name});
      if (!range.algorithm.empty()) row.push_back({"worst_loss", Fraction{range.worst_loss - 1}});
      if (range.best_gain) row.push_back({"best_speedup", *range.best_gain});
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
          .findings = {fmt::format(
              "The worst loss is relative to the fastest algorithm tried, at any size and "
              "placement of the sweep.{}",
              has_speedup ? " The best speedup is relative to auto without this file." : "")}};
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
  if (result.interrupted) {
    results.header = {{"cluster", fields_of(cluster)},
                      {"warnings", List(warnings.begin(), warnings.end())},
                      {"interrupted", true}};
    results.text = fmt::format("{}\n{} is not written, because tuning was interrupted.\n",
                               results.rows.empty() ? "" : to_text(page), output.string());
    return {"", results, warnings};
  }
  results.text = to_text(page) +
                 fmt::format("\nWrote {}. Every host must be able to read it. To use it:\n  {}\n",
                             output.string(), usage);
  return {tuning_file(request.target, result, origin), results, warnings};
}

}  // namespace tutti::scenarios
