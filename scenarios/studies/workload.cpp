#include <algorithm>
#include <tutti/workload.hpp>

#include "scenarios/spec/workload/workload_checks.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

std::vector<SharedLink> shared_links_of(const Cluster& cluster, const WorkloadResult& result) {
  std::vector<SharedLink> shared;
  const std::vector<float>& loads = result.together.link_loads;
  for (topology::LinkId link = 0; link < loads.size(); ++link) {
    std::vector<std::size_t> users;
    for (std::size_t job = 0; job < result.jobs.size(); ++job) {
      if (result.jobs[job].alone.link_loads[link] > 0) users.push_back(job);
    }
    if (users.size() < 2) continue;
    shared.push_back({topology::link_name(cluster, link), std::move(users),
                      loads[link] * result.together.seconds});
  }
  std::ranges::stable_sort(shared, std::greater{}, &SharedLink::busy);
  return shared;
}

// The first outcome is of all jobs together. If there are several, one of each alone follows.
WorkloadResult result_of(const Cluster& cluster, std::span<CaseOutcome> outcomes,
                         bool with_link_loads) {
  for (CaseOutcome& outcome : outcomes) {
    if (!outcome.result) return {.skip = outcome.skip};
    // Each step starts a critical path of its own, so the last one says nothing of the whole.
    outcome.result->critical_path = {};
  }
  sim::Result& together = *outcomes.front().result;
  WorkloadResult result{std::move(together.jobs), together};
  const bool has_neighbours = result.jobs.size() > 1;
  for (std::size_t i = 0; i < result.jobs.size(); ++i) {
    JobResult& job = result.jobs[i];
    job.alone = *outcomes[has_neighbours ? i + 1 : 0].result;
    job.alone.seconds = job.alone.seconds - job.start;
  }
  if (has_neighbours) result.shared_links = shared_links_of(cluster, result);
  for (JobResult& job : result.jobs) job.alone.link_loads = {};
  if (!with_link_loads) result.together.link_loads = {};
  return result;
}

}  // namespace
}  // namespace tutti::scenarios

namespace tutti {

std::vector<WorkloadResult> predict_jobs(std::span<const std::vector<WorkloadJob>> cases,
                                         const StudyOptions& options) {
  using namespace scenarios;
  std::vector<Case> runs;
  for (const std::vector<WorkloadJob>& jobs : cases) {
    check_neighbours(jobs);
    runs.push_back(
        {.jobs = jobs, .with_link_loads = records_link_loads(options) || jobs.size() > 1});
    for (const WorkloadJob& job : jobs) {
      check_workload(job.workload, job.job);
      if (jobs.size() > 1) runs.push_back({.jobs = {job}, .with_link_loads = true});
    }
  }
  std::vector<CaseOutcome> outcomes = predict_cases("workload", runs, options);

  std::vector<WorkloadResult> results;
  std::span<CaseOutcome> left = outcomes;
  for (const std::vector<WorkloadJob>& jobs : cases) {
    const std::size_t count = jobs.size() > 1 ? jobs.size() + 1 : 1;
    results.push_back(result_of(jobs.front().job.cluster(), left.first(count), options.link_loads));
    left = left.subspan(count);
  }
  return results;
}

WorkloadResult predict_jobs(const std::vector<WorkloadJob>& jobs, const StudyOptions& options) {
  return std::move(predict_jobs(std::span{&jobs, 1}, options).front());
}

WorkloadResult predict_workload(const PlacedJob& job, const Workload& workload,
                                const StudyOptions& options) {
  return predict_jobs(std::vector{WorkloadJob{job, workload}}, options);
}

}  // namespace tutti
