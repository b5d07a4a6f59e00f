#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

std::string rounded_count(double count) {
  return detail::with_commas(static_cast<std::uint64_t>(std::round(std::min(count, 0x1p63))));
}

Row summary_line(const WorkloadRuns& runs, const WorkloadRun& run, std::size_t index) {
  const JobResult& job = run.result.jobs[index];
  Row line{{"time", job.seconds},
           {"compute", share_text(job.compute, job)},
           {"communication", share_text(job.exposed - job.waiting, job)},
           {"waiting", share_text(job.waiting, job)}};
  if (const std::string label = label_of(runs, run, index); !label.empty())
    line.push_back({"case", label});
  const std::optional<TrainingStep>& training = run.setting->jobs[index].training;
  if (run.study->has_neighbours) {
    append(line, {{"alone", job.alone.seconds}, {"slowdown", times(slowdown_of(job))}});
  } else if (training) {
    append(line, {{"tokens/s", rounded_count(training->tokens / job.seconds.value)},
                  {"state per GPU", training->state_per_gpu}});
  }
  return line;
}

Table steps_table(const JobResult& job) {
  Table table{
      {"step", "calls", "time", "exposed", "of it waiting", "all ranks send", "busiest link"}};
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

std::vector<const WorkloadRun*> shown_in_detail(const WorkloadRuns& runs) {
  std::vector<const WorkloadRun*> shown = finished_runs(runs);
  if (shown.empty()) return shown;
  const auto [fastest, slowest] = std::ranges::minmax(shown, {}, cost_of_run);
  shown.resize(1);
  detail::add_once(shown, fastest == shown.front() ? slowest : fastest);
  return shown;
}

Section section_of(const WorkloadRuns& runs) {
  const WorkloadRun& first = runs.front();
  Section section{.title = first.study->has_neighbours            ? "jobs that share the cluster"
                           : first.setting->jobs.front().training ? "one training step"
                                                                  : "workload",
                  .findings = findings_of(runs),
                  .notes = notes_of(runs)};
  std::vector<Row> lines;
  for (const WorkloadRun& run : runs) {
    for (std::size_t i = 0; i < run.result.jobs.size(); ++i)
      lines.push_back(summary_line(runs, run, i));
  }
  if (lines.size() > 1) {
    section.answer = table_of(lines, {"case", "time", "alone", "slowdown", "compute",
                                      "communication", "waiting", "tokens/s", "state per GPU"});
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
