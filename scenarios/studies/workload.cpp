#include "scenarios/studies/workload.hpp"

#include <algorithm>
#include <cmath>
#include <tutti/detail/serialise.hpp>

#include "scenarios/spec/workload/workload_checks.hpp"
#include "scenarios/studies/explanation.hpp"
#include "scenarios/studies/runner.hpp"
#include "scenarios/studies/workload_plan.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

struct PlannedJobs {
  PlannedJobs(std::span<const WorkloadJob> jobs, const StudyOptions& options)
      : tuning(tuning_of(options)) {
    bool states_cost = true;
    for (const WorkloadJob& job : jobs) {
      const WorkloadPlan& plan = plans.emplace_back(job, tuning.get());
      for_simulator.push_back(plan.for_simulator());
      ranks += job.job.ranks();
      cost = cost + plan.cost();
      states_cost = states_cost && sim::load_of(plan.cost()) > 0;
      least.copies += plan.least_steps();
    }
    if (!states_cost) cost = {};
  }

  std::shared_ptr<const selection::Tuning> tuning;
  std::deque<WorkloadPlan> plans;
  std::vector<sim::JobPlan> for_simulator;
  Rank ranks = 0;
  Cost cost;
  Cost least;
};

// What a worker hands back of one job. Its fields are packed, but for the names.
struct PackedJob {
  std::string totals;
  std::vector<std::string> names;
  std::vector<bool> is_compute;
  std::vector<std::vector<std::string>> algorithms;
  std::string steps;
  std::string timeline;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(totals, names, is_compute, algorithms, steps, timeline);
  }
};

struct JobTotals {
  Seconds seconds;
  Seconds compute;
  Rank last_rank = 0;
};

struct PackedRun {
  std::string condensed;  // empty after a skip
  std::vector<PackedJob> jobs;
  std::uint64_t limit = 0;
  double needed = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(condensed, jobs, limit, needed);
  }
};

PackedJob pack_job(const sim::JobRecord& record, const WorkloadPlan& plan) {
  PackedJob packed;
  packed.totals = pack(std::vector{JobTotals{record.seconds, record.compute, record.last_rank}});
  packed.steps = pack(record.steps);
  packed.timeline = pack(record.timeline);
  for (const StepResult& label : plan.labels()) {
    packed.names.push_back(label.name);
    packed.is_compute.push_back(label.is_compute);
    packed.algorithms.push_back(label.algorithms);
  }
  return packed;
}

// In a worker.
PackedRun simulate_jobs(std::span<const WorkloadJob> jobs, const StudyOptions& options,
                        bool with_link_loads) {
  const PlannedJobs planned{jobs, options};
  const sim::PredictOptions limits = predict_options(options, planned.ranks, planned.cost);
  PackedRun run{{}, {}, limits.max_unsampled_messages, std::ceil(sim::load_of(planned.cost))};
  const double least = std::max(options.exact ? run.needed : 0, sim::load_of(planned.least));
  if (least > static_cast<double>(run.limit)) return run;
  try {
    const Cluster& cluster = jobs.front().job.cluster();
    sim::Result result = sim::predict(cluster, planned.for_simulator, limits);
    result.critical_path = {};
    run.condensed = condense(cluster, result, with_link_loads);
    for (std::size_t i = 0; i < jobs.size(); ++i)
      run.jobs.push_back(pack_job(result.jobs[i], planned.plans[i]));
  } catch (const sim::TooManyMessages&) {
    return run;
  }
  return run;
}

JobResult unpack_job(const WorkloadJob& job, const PackedJob& packed) {
  const auto all_of = []<class T>(T, std::string_view bytes) { return unpack<T>(bytes); };
  const JobTotals totals = all_of(JobTotals{}, packed.totals).front();
  JobResult result{job.name, totals.seconds, totals.last_rank, totals.compute};
  for (const auto& [times, bytes, busiest] : all_of(sim::StepRecord{}, packed.steps)) {
    const std::size_t label = result.by_step.size();
    result.by_step.push_back({packed.names[label], packed.is_compute[label],
                              packed.algorithms[label], times.calls, times.seconds, times.exposed,
                              times.waiting, bytes, bottleneck_of(job.job.cluster(), busiest)});
    result.exposed += times.exposed;
    result.waiting += times.waiting;
  }
  result.timeline = steps_of(all_of(sim::Span{}, packed.timeline));
  return result;
}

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

// The first run is of all jobs. If there are several, one of each alone follows.
WorkloadResult result_of(const std::vector<WorkloadJob>& jobs,
                         std::span<const std::optional<PackedRun>> runs, bool with_link_loads) {
  const Cluster& cluster = jobs.front().job.cluster();
  std::vector<const PackedRun*> done;
  for (const std::optional<PackedRun>& run : runs) {
    if (!run) return {};
    done.push_back(&*run);
    if (!run->condensed.empty()) continue;
    const bool helps = run->needed > static_cast<double>(run->limit);
    return {.skip = too_many_messages({.max_unsampled_messages = run->limit},
                                      helps ? std::optional{run->needed} : std::nullopt)};
  }
  WorkloadResult result{.together = expand(cluster, done.front()->condensed)};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    JobResult& job = result.jobs.emplace_back(unpack_job(jobs[i], done.front()->jobs[i]));
    job.alone = expand(cluster, done[jobs.size() > 1 ? i + 1 : 0]->condensed);
    job.alone.seconds = job.alone.seconds - jobs[i].start;
  }
  if (jobs.size() > 1) result.shared_links = shared_links_of(cluster, result);
  for (JobResult& job : result.jobs) job.alone.link_loads = {};
  if (!with_link_loads) result.together.link_loads = {};
  return result;
}

}  // namespace

std::vector<StepSpan> steps_of(const std::vector<sim::Span>& timeline) {
  std::vector<StepSpan> spans;
  spans.reserve(timeline.size());
  for (const auto& [rank, label, in_background, start, end] : timeline)
    spans.push_back({rank, label, in_background, start, end});
  return spans;
}

sim::Result trace_jobs(const std::vector<WorkloadJob>& jobs, const StudyOptions& options) {
  const PlannedJobs planned{jobs, options};
  return sim::predict(jobs.front().job.cluster(), planned.for_simulator, {.trace = true});
}

}  // namespace tutti::scenarios

namespace tutti {

std::vector<WorkloadResult> predict_jobs(std::span<const std::vector<WorkloadJob>> cases,
                                         const StudyOptions& options) {
  using namespace scenarios;
  struct Piece {
    std::span<const WorkloadJob> jobs;
    bool with_link_loads;
  };
  std::vector<Piece> pieces;
  for (const std::vector<WorkloadJob>& jobs : cases) {
    check_neighbours(jobs);
    pieces.push_back({jobs, options.link_loads || jobs.size() > 1});
    for (const WorkloadJob& job : jobs) {
      check_workload(job.workload, job.job);
      if (jobs.size() > 1) pieces.push_back({{&job, 1}, true});
    }
  }
  tuning_of(options);  // so that a bad file is refused before any simulation

  std::vector<std::optional<PackedRun>> runs(pieces.size());
  run_simulations(
      "workload", std::vector<double>(pieces.size(), 1), options,
      [&](std::size_t i) {
        return detail::serialise(simulate_jobs(pieces[i].jobs, options, pieces[i].with_link_loads));
      },
      [&](std::size_t i, const std::string& bytes) {
        runs[i] = detail::deserialise<PackedRun>(bytes);
      });

  std::vector<WorkloadResult> results;
  std::span<const std::optional<PackedRun>> left = runs;
  for (const std::vector<WorkloadJob>& jobs : cases) {
    const std::size_t count = jobs.size() > 1 ? jobs.size() + 1 : 1;
    results.push_back(result_of(jobs, left.first(count), options.link_loads));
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
