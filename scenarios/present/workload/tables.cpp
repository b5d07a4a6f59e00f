#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/fields.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/workload/training.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

std::string rounded_count(double count) {
  return detail::with_commas(static_cast<std::uint64_t>(std::round(std::min(count, 0x1p63))));
}

Row summary_line(const WorkloadRuns& runs, const WorkloadRun& run, std::size_t index,
                 bool marks_fit) {
  const JobResult& job = run.result.jobs[index];
  Row line{{"time", job.seconds},
           {"compute", share_text(job.compute, job)},
           {"communication", share_text(job.exposed - job.waiting, job)},
           {"waiting", share_text(job.waiting, job)}};
  const std::optional<TrainingStep>& training = run.setting->jobs[index].training;
  if (run.search && training) {
    const Setting& origin = *run.search->origin;
    if (!is_one_search(runs)) line.push_back({"case", origin.label});
    for (const std::string_view key : origin.jobs.front().search->keys)
      line.push_back({std::string{key}, layout_value(training->training, key)});
  } else if (const std::string label = label_of(runs, run, index); !label.empty()) {
    line.push_back({"case", label});
  }
  if (run.study->has_neighbours) {
    append(line, {{"alone", job.alone.seconds}, {"slowdown", times(slowdown_of(job))}});
  } else if (training) {
    line.push_back({"memory", training->memory_per_gpu});
    // A search's columns leave no room for this one.
    if (!run.search)
      line.push_back({"tokens/s", rounded_count(training->tokens / job.seconds.value)});
  }
  if (training && marks_fit) line.push_back({"fits", fit_text(*training)});
  return line;
}

Table steps_table(const JobResult& job) {
  Table table{{"step", "calls", "time", "exposed", "of which waiting", "sent by all ranks",
               "busiest link"}};
  for (const StepResult& step : job.by_step) {
    table.lines.push_back({step.name, rounded_count(step.calls), to_string(step.seconds)});
    std::vector<std::string>& line = table.lines.back();
    if (!step.is_compute) {
      line.insert(line.end(),
                  {to_string(step.exposed), to_string(step.waiting),
                   to_string(Bytes{static_cast<std::uint64_t>(std::min(step.bytes, 0x1p63))}),
                   name_of(step.bottleneck)});
    }
    line.resize(table.titles.size());
  }
  return table;
}

}  // namespace

std::string share_text(Seconds part, const JobResult& job) {
  return percent(job.seconds.value > 0 ? std::max(part / job.seconds, 0.0) : 0);
}

std::string label_of(const WorkloadRuns& runs, const WorkloadRun& run, std::size_t job) {
  std::vector<std::string> parts;
  if (runs.size() > 1) parts.push_back(run.setting->label);
  if (run.study->has_neighbours) parts.push_back(run.setting->jobs[job].name);
  return detail::joined(parts, ": ");
}

bool is_one_search(const WorkloadRuns& runs) {
  const std::optional<SearchEffort>& first = runs.front().search;
  const std::optional<SearchEffort>& last = runs.back().search;
  return first && last && first->origin == last->origin;
}

std::vector<const WorkloadRun*> contenders_among(const WorkloadRuns& runs) {
  std::vector<const WorkloadRun*> contenders = finished_runs(runs);
  std::erase_if(contenders, std::not_fn(fits_in_memory));
  return contenders;
}

std::vector<const WorkloadRun*> shown_in_detail(const WorkloadRuns& runs) {
  std::vector<const WorkloadRun*> shown = contenders_among(runs);
  if (shown.empty()) shown = finished_runs(runs);
  if (shown.empty()) return shown;
  const auto [fastest, slowest] = std::ranges::minmax(shown, {}, cost_of_run);
  shown.resize(1);
  // The layouts that one search finds are too alike for a second to be of interest.
  if (is_one_search(runs)) return shown;
  detail::add_once(shown, fastest == shown.front() ? slowest : fastest);
  return shown;
}

Section section_of(const WorkloadRuns& runs) {
  const bool trains = std::ranges::any_of(
      runs, [](const WorkloadRun& run) { return run.setting->jobs.front().training.has_value(); });
  Section section{.title = runs.front().study->has_neighbours ? "jobs that share the cluster"
                           : trains                           ? "one training step"
                           : runs.front().setting->jobs.front().recorded ? "replay"
                                                                         : "workload",
                  .findings = findings_of(runs),
                  .notes = notes_of(runs)};
  const bool marks_fit = !std::ranges::all_of(finished_runs(runs), fits_in_memory);
  std::vector<Row> lines;
  for (const WorkloadRun& run : runs) {
    for (std::size_t i = 0; i < run.result.jobs.size(); ++i)
      lines.push_back(summary_line(runs, run, i, marks_fit));
  }
  if (lines.size() > 1) {
    std::vector<std::string> columns{"case"};
    columns.insert(columns.end(), searchable_keys.begin(), searchable_keys.end());
    columns.insert(columns.end(), {"time", "alone", "slowdown", "compute", "communication",
                                   "waiting", "tokens/s", "memory", "fits"});
    section.answer = table_of(lines, columns);
  }
  for (const WorkloadRun* run : shown_in_detail(runs)) {
    for (std::size_t i = 0; i < run->result.jobs.size(); ++i) {
      const JobResult& job = run->result.jobs[i];
      const std::string label = label_of(runs, *run, i);
      section.exhibits.push_back(
          {fmt::format("Steps of rank {}, the last to finish{}", job.last_rank,
                       label.empty() ? "" : " (" + label + ")"),
           steps_table(job)});
    }
  }
  return section;
}

}  // namespace tutti::scenarios
