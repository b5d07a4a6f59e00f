#include "sim/run/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <tutti/error.hpp>

namespace tutti::sim {
namespace {

using SizesOnlyRanks = std::deque<SizesOnlyRank>;

void start_ranks(Simulation& simulation, JobRun& run, SizesOnlyRanks& ranks) {
  const topology::Placement& placement = *run.plan->placement;
  for (Rank rank = 0; rank < placement.ranks(); ++rank) ranks.emplace_back(simulation, run, rank);
  std::vector<Seconds> delays(ranks.size(), run.plan->start);
  for (const Straggler& straggler : placement.stragglers) {
    delays.at(straggler.rank) += straggler.delay;
    ranks.at(straggler.rank).slowdown *= straggler.slowdown;
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) simulation.wake_after(delays[i], ranks[i].rank());
}

void check_finished(const Simulation& simulation, const JobPlan& job, const SizesOnlyRanks& ranks) {
  if (std::ranges::all_of(ranks, &SizesOnlyRank::finished)) return;
  if (job.labels.empty()) throw CommunicationError("deadlock:" + simulation.loose_ends());
  std::map<Label, Rank> first_waiting;
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    if (!ranks[rank].finished) first_waiting.try_emplace(ranks[rank].waits_in, rank);
  }
  std::string text = "deadlock:";
  for (const auto& [label, rank] : first_waiting)
    text += fmt::format("\n  rank {} waits for ever in the step '{}'", rank, job.labels[label]);
  throw CommunicationError(text);
}

// Of ranks that end together, the one that computed most has waited least for the others.
const SizesOnlyRank& last_of(const SizesOnlyRanks& ranks) {
  const Seconds end = std::ranges::max_element(ranks, {}, &SizesOnlyRank::finish)->finish;
  return *std::ranges::max_element(ranks, {}, [&](const SizesOnlyRank& rank) {
    return std::pair{rank.finish >= (1 - 1e-9) * end, rank.computed};
  });
}

JobRecord record_of(const Simulation& simulation, JobRun& run, const SizesOnlyRanks& ranks) {
  const SizesOnlyRank& last = last_of(ranks);
  JobRecord record{.start = run.plan->start,
                   .seconds = last.finish - run.plan->start,
                   .compute = last.computed,
                   .last_rank = last.rank() - run.first_rank,
                   .timeline = std::move(run.timeline),
                   .timeline_is_cut = run.timeline_is_cut};
  for (std::size_t label = 0; label < run.traffic.size(); ++label) {
    const StepTraffic& traffic = run.traffic[label];
    record.steps.push_back({last.times[label], traffic.bytes, simulation.busiest(traffic.work)});
  }
  return record;
}

}  // namespace

std::vector<topology::RankLocation> locations_of(std::span<const JobPlan> jobs) {
  std::vector<topology::RankLocation> all;
  for (const JobPlan& job : jobs)
    all.insert(all.end(), job.placement->locations.begin(), job.placement->locations.end());
  return all;
}

Result run_jobs(Simulation& simulation, std::span<const JobPlan> jobs, const RunSettings& settings,
                TimeGrid* grid) {
  std::deque<JobRun> runs;
  std::deque<SizesOnlyRanks> ranks_by_job;
  Rank first_rank = 0;
  for (const JobPlan& job : jobs) {
    start_ranks(simulation, runs.emplace_back(job, settings, first_rank),
                ranks_by_job.emplace_back());
    first_rank += job.placement->ranks();
  }

  Engine::instance().run(grid);

  for (std::size_t i = 0; i < jobs.size(); ++i)
    check_finished(simulation, jobs[i], ranks_by_job[i]);
  if (const std::string ends = simulation.loose_ends(); !ends.empty())
    throw CommunicationError("messages were left over:" + ends);

  Result result = simulation.take_record();
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const SizesOnlyRank& rank : ranks_by_job[i]) {
      if (result.rank_seconds.empty() || rank.finish > result.seconds) {
        result.seconds = rank.finish;
        result.critical_path = rank.path;
      }
      result.rank_seconds.push_back(rank.finish);
      result.incoming_seconds.push_back(rank.incoming);
    }
    if (!jobs[i].labels.empty())
      result.jobs.push_back(record_of(simulation, runs[i], ranks_by_job[i]));
    if (runs[i].report_sampling()) result.exact = false;
  }
  return result;
}

}  // namespace tutti::sim
