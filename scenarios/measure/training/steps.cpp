#include "scenarios/measure/training/steps.hpp"

#include <algorithm>
#include <map>

#include "algorithms/base/place.hpp"
#include "scenarios/spec/scenario.hpp"
#include "scenarios/spec/workload/fault.hpp"

namespace tutti::scenarios {
namespace {

// The step's keys without those of the layout. Steps with the same text compete.
std::string problem_of(const MeasuredStep& step) {
  yaml::Node keys = step.request.keys;
  for (const std::string_view key : searchable_keys) keys.erase(key);
  for (const char* key : {"dp", "expert_tp", "microbatches", "batch", "sharding", "bucket_layers",
                          "sequence_parallel", "tp_overlap", "dp_overlap"})
    keys.erase(key);
  return keys.to_string();
}

}  // namespace

std::optional<double> ComparedStep::error() const {
  if (!predicted || !measured->seconds) return std::nullopt;
  return (*predicted / *measured->seconds) - 1;
}

std::optional<double> ComparedStep::memory_error() const {
  if (!step || !measured->memory) return std::nullopt;
  return (static_cast<double>(step->memory_per_gpu.value) /
          static_cast<double>(measured->memory->value)) -
         1;
}

std::vector<ComparedStep> plan_steps(const std::vector<MeasuredStep>& steps, const Cluster& cluster,
                                     const JobOptions& job) {
  if (job.placements.size() > 1)
    throw InputError("--placement: name the one placement that was measured");
  std::map<Rank, PlacedJob> placed;
  std::vector<ComparedStep> compared;
  std::string first_error;
  for (const MeasuredStep& each : steps) {
    if (job.job.ranks > 0 && job.job.ranks != each.gpus) continue;
    if (!placed.contains(each.gpus)) {
      JobOptions sized = job;
      sized.job.ranks = each.gpus;
      placed.emplace(each.gpus, detail::at_place(each.place + ": gpus", [&] {
                       return PlacedJob{settings_for(cluster, sized).front()};
                     }));
    }
    ComparedStep& row = compared.emplace_back(ComparedStep{&each, placed.at(each.gpus)});
    try {
      row.step = plan_training(each.request.training, row.job);
    } catch (const FaultAt& fault) {
      row.skip = Skip{.refusal = fault.what()};
      if (first_error.empty()) first_error = each.place + ": " + fault.what();
    }
  }
  if (compared.empty()) throw InputError("--ranks: no measured step ran on that many GPUs");
  if (std::ranges::all_of(compared, [](const ComparedStep& each) { return !each.step; }))
    throw InputError(first_error);
  return compared;
}

void predict_steps(std::vector<ComparedStep>& steps, const StudyOptions& options) {
  std::vector<std::vector<WorkloadJob>> cases;
  std::vector<ComparedStep*> owners;
  for (ComparedStep& each : steps) {
    if (!each.step) continue;
    cases.push_back({{each.job, each.step->workload, each.measured->place}});
    owners.push_back(&each);
  }
  const std::vector<WorkloadResult> results = predict_jobs(cases, options);
  for (std::size_t i = 0; i < results.size(); ++i) {
    owners[i]->skip = results[i].skip;
    if (!results[i].jobs.empty()) owners[i]->predicted = results[i].jobs.front().seconds;
  }
}

std::optional<double> LayoutContest::loss() const {
  if (!picked->measured->seconds || !fastest->measured->seconds) return std::nullopt;
  return (*picked->measured->seconds / *fastest->measured->seconds) - 1;
}

std::vector<LayoutContest> contests_among(const std::vector<ComparedStep>& steps) {
  std::map<std::tuple<Rank, double, std::string>, LayoutContest> by_problem;
  for (const ComparedStep& each : steps) {
    const MeasuredStep& real = *each.measured;
    if (!each.step || !each.predicted || (real.fits && !real.seconds)) continue;
    LayoutContest& contest = by_problem[{real.gpus, each.step->tokens, problem_of(real)}];
    ++contest.layouts;
    if (each.step->fits &&
        (contest.picked == nullptr || each.predicted < contest.picked->predicted))
      contest.picked = &each;
    if (real.seconds &&
        (contest.fastest == nullptr || real.seconds < contest.fastest->measured->seconds))
      contest.fastest = &each;
  }
  std::vector<LayoutContest> contests;
  for (const auto& [problem, contest] : by_problem) {
    if (contest.layouts > 1 && contest.picked != nullptr && contest.fastest != nullptr)
      contests.push_back(contest);
  }
  return contests;
}

}  // namespace tutti::scenarios
