#include "scenarios/present/common/fields.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/workload/training.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

Row step_fields(const StepResult& step) {
  Row row{{"step", step.name},
          {"kind", step.is_compute ? "compute" : "communication"},
          {"calls", step.calls},
          {"seconds", step.seconds},
          {"exposed_seconds", step.exposed},
          {"waiting_seconds", step.waiting},
          {"bytes", step.bytes},
          {"algorithms", List(step.algorithms.begin(), step.algorithms.end())}};
  append(row, bottleneck_fields(step.bottleneck));
  return row;
}

Row job_fields(const WorkloadResult& result, const JobResult& job) {
  List by_step;
  for (const StepResult& step : job.by_step) by_step.emplace_back(step_fields(step));
  Row row{{"seconds", job.seconds},         {"compute_seconds", job.compute},
          {"exposed_seconds", job.exposed}, {"waiting_seconds", job.waiting},
          {"last_rank", job.last_rank},     {"by_step", by_step},
          {"messages", job.alone.messages}, level_field(job.alone)};
  append(row, bottleneck_fields(job.alone.bottleneck));
  append(row, accuracy_fields(result.together));
  return row;
}

Row neighbour_fields(const WorkloadResult& result, std::size_t index) {
  const JobResult& job = result.jobs[index];
  List shared;
  for (const SharedLink& link : result.shared_links) {
    if (std::ranges::count(link.jobs, index) > 0) shared.emplace_back(link.name);
  }
  return {{"alone_seconds", job.alone.seconds},
          {"slowdown", slowdown_of(job)},
          {"shared_links", shared}};
}

}  // namespace

std::vector<Row> rows_of(const WorkloadRuns& runs) {
  std::vector<Row> rows;
  for (const WorkloadRun& run : runs) {
    const WorkloadResult& result = run.result;
    for (std::size_t i = 0; i < run.setting->jobs.size(); ++i) {
      const JobSpec& spec = run.setting->jobs[i];
      Row row{{"job", spec.name}};
      append(row, fields_of(*run.setting));
      std::ranges::find(row, "ranks", &Field::name)->value = spec.job.ranks();
      if (spec.recorded) {
        append(row, {{"recorded_seconds", *spec.recorded},
                     {"notes", List(spec.notes.begin(), spec.notes.end())}});
      }
      if (result.skip) append(row, {{"skipped", reason_of(*result.skip)}});
      if (!result.jobs.empty()) {
        append(row, job_fields(result, result.jobs[i]));
        if (run.study->has_neighbours) append(row, neighbour_fields(result, i));
        if (spec.training) append(row, training_fields(spec, result.jobs[i]));
      }
      if (result.skip || !result.jobs.empty()) rows.push_back(std::move(row));
    }
  }
  return rows;
}

std::vector<Timing> timings_of(const WorkloadRuns& runs) {
  std::vector<Timing> timings;
  for (const WorkloadRun& run : runs) {
    if (!run.result.skip && run.result.jobs.empty()) continue;
    for (std::size_t i = 0; i < run.setting->jobs.size(); ++i) {
      const JobSpec& spec = run.setting->jobs[i];
      Timing& timing = timings.emplace_back(
          Timing{run.search ? run.search->origin : run.setting, run.setting->label});
      if (run.study->has_neighbours) timing.question = "for “" + spec.name + "”";
      if (!run.result.jobs.empty()) timing.seconds = run.result.jobs[i].seconds;
      timing.is_contender = i == 0 && fits_in_memory(&run);
      if (spec.training) timing.work = spec.training->tokens;
    }
  }
  return timings;
}

}  // namespace tutti::scenarios
