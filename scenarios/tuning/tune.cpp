#include "scenarios/tuning/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "algorithms/selection/tuning.hpp"
#include "algorithms/support/files.hpp"
#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"
#include "scenarios/output/words.hpp"
#include "scenarios/study/answer.hpp"
#include "sim/topology/describe.hpp"

namespace tutti::scenarios {
namespace {

Rank ranks_of(const std::vector<Setting>& settings) {
  const Rank ranks = settings.front().placement.ranks();
  for (const Setting& setting : settings) {
    if (setting.placement.ranks() == ranks) continue;
    throw InputError(fmt::format(
        "--placement: {} has {} ranks and {} has {}, but a file is tuned for one count",
        settings.front().placement_name, ranks, setting.placement_name, setting.placement.ranks()));
  }
  if (ranks < 2) throw InputError("a job of one rank has nothing to tune; see --ranks-per-host");
  return ranks;
}

std::vector<CollectiveStudy> studies_of(const TuneRequest& request, const TuneTarget& target) {
  const bool named = !request.collectives.empty();
  if (!named && request.algorithms.text != "all") {
    throw InputError("--algorithms: name their collective too, as in 'tutti tune allreduce'");
  }
  std::vector<CollectiveStudy> studies;
  for (const Collective collective : all_collectives) {
    if (named && std::ranges::count(request.collectives, collective) == 0) continue;
    const std::vector<std::string> names = target.candidates(request, collective);
    if (names.empty() && named) {
      throw InputError(fmt::format("{} has no algorithms for {} to choose from{}", request.target,
                                   name_of(collective),
                                   request.keep_order ? " that keep order" : ""));
    }
    if (names.empty()) continue;
    CollectiveStudy& study =
        studies.emplace_back(CollectiveStudy{collective, {""}, request.sizes, request.call});
    for (const std::string& name : names) study.algorithms.text += name + ",";
    study.algorithms.text.pop_back();
    study.call.element(collective);
  }
  return studies;
}

std::string as_comment(const std::string& paragraph) {
  const std::string lines = wrapped(paragraph, "  ");
  std::string text;
  for (const std::string_view line : detail::split(detail::trim(lines), '\n')) {
    text += fmt::format("# {}\n", line);
  }
  return text;
}

void warn_of_skips(const std::vector<Grid>& grids, std::vector<std::string>& warnings) {
  std::vector<std::string> names;
  for (const Grid& grid : grids) {
    for (const SizeOutcomes& at : grid.sizes) {
      for (std::size_t i = 0; i < at.outcomes.size(); ++i) {
        if (at.outcomes[i].too_large) add_once(names, grid.algorithms[i]);
      }
    }
  }
  if (names.empty()) return;
  warnings.push_back(
      fmt::format("For {}, some sizes were chosen without {}: too many messages to simulate. "
                  "--max-messages lifts the limit.",
                  name_of(grids.front().study->collective), listed(names)));
}

std::vector<Row> rows_of(const std::vector<Schedule>& schedules, const TuneTarget& target,
                         Rank ranks) {
  std::vector<Row> rows;
  for (const Schedule& schedule : schedules) {
    for (const Step& step : schedule.steps) {
      Row& row =
          rows.emplace_back(Row{{"collective", name_of(schedule.collective)},
                                {"ranks", ranks},
                                {"from_bytes", step.from},
                                {"algorithm", step.algorithm.empty() ? "auto" : step.algorithm}});
      append(row, target.fields(schedule.collective, step));
      if (!step.algorithm.empty()) row.push_back({"worst_loss", Fraction{step.worst_loss - 1}});
      if (step.best_gain) row.push_back({"best_speedup", *step.best_gain});
    }
  }
  return rows;
}

Section section_of(const std::vector<Row>& rows, const std::string& job) {
  Section section{.title = "Tuning for " + job};
  section.answer = table_of(rows, {"collective", "from_bytes", "algorithm", "openmpi_algorithm",
                                   "worst_loss", "best_speedup"});
  section.findings.emplace_back(
      "The worst loss is against the fastest algorithm tried, at any size and placement of the "
      "sweep.");
  if (std::ranges::any_of(
          rows, [](const Row& row) { return find_field(row, "best_speedup") != nullptr; })) {
    section.findings.back() += " The best speedup is over auto without this file.";
  }
  return section;
}

}  // namespace

const TuneTarget& parse_tune_target(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>({"tutti", "openmpi"});
  return detail::index_of_name("library", name, names) == 0 ? tutti_target : open_mpi_target;
}

Tuned tune(const TuneRequest& request, Runner runner) {
  const TuneTarget& target = parse_tune_target(request.target);
  const Rank ranks = ranks_of(request.settings);
  const std::vector<CollectiveStudy> studies = studies_of(request, target);
  detail::check_writable(request.output);
  // Speedups are over the built-in rules, whatever TUTTI_TUNING says.
  runner.tuning = std::make_shared<const selection::Tuning>();

  Tuned tuned;
  std::vector<Schedule> schedules;
  for (const CollectiveStudy& study : studies) {
    const std::vector<Grid> grids = predict_grids(study, request.settings, runner);
    schedules.push_back(schedule_of(grids));
    warn_of_skips(grids, tuned.warnings);
  }
  std::ranges::move(target.warnings(schedules), std::back_inserter(tuned.warnings));

  const Cluster& cluster = request.settings.front().cluster;
  if (std::ranges::count(cluster.topology().assumed, "host.overhead", &topology::Assumption::key) >
      0) {
    tuned.warnings.emplace_back(
        "The choices for short vectors rest on an assumed cost of a message, which is far too low "
        "for TCP. "
        "'tutti calibrate' measures it.");
  }

  std::vector<std::string> placements;
  for (const Setting& setting : request.settings) placements.push_back(setting.placement_name);
  const std::string job =
      fmt::format("{}, {} placement", counted(ranks, "rank"), listed(placements));
  std::string origin = as_comment(
      fmt::format("From tutti's predictions for {}. {}", job, topology::summary(cluster)));
  for (const std::string& warning : tuned.warnings) origin += as_comment("Warning: " + warning);
  detail::write_file(request.output, target.file(schedules, ranks, origin));

  const std::string path = std::filesystem::absolute(request.output).lexically_normal();
  const std::string usage = target.usage(as_shell_word(path), ranks);
  Results& results = tuned.results;
  results.rows = rows_of(schedules, target, ranks);
  results.header = {{"cluster", fields_of(cluster)},
                    {"output", request.output.string()},
                    {"usage", usage},
                    {"warnings", List(tuned.warnings.begin(), tuned.warnings.end())}};
  Page page = page_of({"", "", cluster, {{"", studies.front(), request.settings}}});
  page.sections.push_back(section_of(results.rows, job));
  results.text = to_text(page) +
                 fmt::format("\nWrote {}. Every host must be able to read it. To use it:\n  {}\n",
                             request.output.string(), usage);
  return tuned;
}

}  // namespace tutti::scenarios
