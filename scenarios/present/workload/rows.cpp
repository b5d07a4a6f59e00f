#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

Row step_fields(const StepResult& step) {
  return {{"step", step.name},
          {"kind", step.is_compute ? "compute" : "communication"},
          {"calls", step.calls},
          {"seconds", step.seconds},
          {"exposed_seconds", step.exposed},
          {"waiting_seconds", step.waiting},
          {"bytes", step.bytes},
          {"algorithms", List(step.algorithms.begin(), step.algorithms.end())},
          {"bottleneck", name_of(step.bottleneck)},
          {"bottleneck_seconds", step.bottleneck.busy}};
}

Row job_fields(const WorkloadResult& result, const JobResult& job) {
  List by_step;
  for (const StepResult& step : job.by_step) by_step.emplace_back(step_fields(step));
  Row by_level;
  for (const auto& [level, bytes] : job.alone.bytes_by_level) by_level.push_back({level, bytes});
  return {{"seconds", job.seconds},
          {"compute_seconds", job.compute},
          {"exposed_seconds", job.exposed},
          {"waiting_seconds", job.waiting},
          {"last_rank", job.last_rank},
          {"by_step", by_step},
          {"messages", job.alone.messages},
          {"bytes_by_level", by_level},
          {"bottleneck", name_of(job.alone.bottleneck)},
          {"bottleneck_seconds", job.alone.bottleneck.busy},
          {"exact", result.together.exact},
          {"error_estimate", result.together.error_estimate},
          {"simulated_messages", result.together.simulated_messages}};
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

Row training_fields(const TrainingStep& step, Seconds seconds) {
  return {{"parameters", step.parameters},
          {"tokens_per_second", step.tokens / seconds.value},
          {"gpu_flops", step.training.gpu_flops},
          {"state_bytes_per_gpu", step.state_per_gpu}};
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
      if (result.skip) append(row, {{"skipped", reason_of(*result.skip)}});
      if (!result.jobs.empty()) {
        append(row, job_fields(result, result.jobs[i]));
        if (run.study->has_neighbours) append(row, neighbour_fields(result, i));
        if (spec.training) append(row, training_fields(*spec.training, result.jobs[i].seconds));
      }
      if (result.skip || !result.jobs.empty()) rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace tutti::scenarios
