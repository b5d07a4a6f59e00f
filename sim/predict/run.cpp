#include "sim/predict/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "sim/predict/sizes_only_rank.hpp"

namespace tutti::sim {
namespace {

using SizesOnlyRanks = std::deque<SizesOnlyRank>;

void start_ranks(Simulation& simulation, JobRun& job, SizesOnlyRanks& ranks) {
  const topology::Placement& placement = *job.plan.placement;
  for (Rank rank = 0; rank < placement.ranks(); ++rank) ranks.emplace_back(simulation, job, rank);
  std::vector<Seconds> delays(ranks.size(), job.plan.start);
  for (const Straggler& straggler : placement.stragglers) {
    delays.at(straggler.rank) += straggler.delay;
    ranks.at(straggler.rank).slowdown *= straggler.slowdown;
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i].wake_after(delays[i]);
}

void check_finished(const Simulation& simulation, const JobPlan& job, const SizesOnlyRanks& ranks) {
  if (std::ranges::all_of(ranks, &SizesOnlyRank::finished)) return;
  if (job.labels.size() < 2)
    throw CommunicationError("deadlock:" + simulation.describe_unmatched());
  std::map<Label, Rank> first_waiting;
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    if (!ranks[rank].finished) first_waiting.try_emplace(ranks[rank].waits_in, rank);
  }
  std::string text = "deadlock:";
  for (const auto& [label, rank] : first_waiting)
    text +=
        fmt::format("\n  rank {} waits for ever in the step '{}'", rank, job.labels[label].name);
  throw CommunicationError(text);
}

// Of ranks that end together, the one that computed most has waited least for the others.
const SizesOnlyRank& last_of(const SizesOnlyRanks& ranks) {
  const Seconds end = std::ranges::max_element(ranks, {}, &SizesOnlyRank::finish)->finish;
  return *std::ranges::max_element(ranks, {}, [&](const SizesOnlyRank& rank) {
    return std::pair{rank.finish >= (1 - 1e-9) * end, rank.computed};
  });
}

JobResult result_of(JobRun& job, const SizesOnlyRanks& ranks, const Fabric& fabric,
                    const Bottleneck& of_all_traffic) {
  const SizesOnlyRank& last = last_of(ranks);
  JobResult result{.name = job.plan.name,
                   .start = job.plan.start,
                   .seconds = last.finish - job.plan.start,
                   .last_rank = last.rank() - job.first_rank,
                   .compute = last.computed,
                   .by_step = job.plan.labels,
                   .timeline = std::move(job.timeline)};
  for (Label label = 0; label < result.by_step.size(); ++label) {
    StepResult& step = result.by_step[label];
    const StepTimes& times = job.times_of(result.last_rank, label);
    const StepTraffic& traffic = job.traffic[label];
    step.calls = times.calls;
    step.seconds = times.seconds;
    result.exposed += step.exposed = times.exposed;
    result.waiting += step.waiting = times.waiting;
    step.bytes = traffic.bytes;
    step.bottleneck = traffic.work != nullptr ? fabric.bottleneck(*traffic.work) : of_all_traffic;
  }
  return result;
}

std::vector<LevelTraffic> bytes_by_level(const topology::Topology& topology,
                                         const CarriedTraffic& carried) {
  std::vector<LevelTraffic> levels;
  for (const std::string& name : topology.level_names) levels.push_back({name});
  for (const double inside : carried.host_bytes) levels.front().bytes += inside;
  for (topology::LinkId link = 0; link < carried.link_bytes.size(); ++link)
    levels[topology.cable(link / 2).level].bytes += carried.link_bytes[link];
  return levels;
}

Run record_of(Simulation& simulation, const topology::Topology& topology) {
  Run record;
  record.tally = simulation.tally;
  record.messages =
      static_cast<std::uint64_t>(std::round(std::min(record.tally.represented, 0x1p63)));
  record.simulated_messages = record.tally.messages;
  record.contended_flows = simulation.fabric.contended_flows();
  record.carried = simulation.fabric.carried();
  record.bottleneck = record.carried.bottleneck;
  record.bytes_by_level = bytes_by_level(topology, record.carried);
  record.trace = simulation.scheduler.take_trace();
  return record;
}

void add_rank(Run& record, const SizesOnlyRank& rank) {
  if (record.rank_seconds.empty() || rank.finish > record.seconds) {
    record.seconds = rank.finish;
    record.critical_path = rank.path;
  }
  record.rank_seconds.push_back(rank.finish);
  record.incoming_seconds.push_back(rank.incoming);
  record.busiest_processor = std::max(record.busiest_processor, rank.processor.total_work());
}

}  // namespace

Run run(const Plan& plan, RunSettings settings) {
  std::vector<topology::RankLocation> locations;
  std::deque<JobRun> jobs;
  for (const JobPlan& job : plan.jobs) {
    jobs.emplace_back(plan, job, settings, static_cast<Rank>(locations.size()));
    std::ranges::copy(job.placement->locations, std::back_inserter(locations));
  }
  Simulation simulation{plan.cluster, locations, settings.simulation};
  std::vector<SizesOnlyRanks> ranks(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) start_ranks(simulation, jobs[i], ranks[i]);

  Engine::instance().run(settings.grid ? &*settings.grid : nullptr);

  for (std::size_t i = 0; i < jobs.size(); ++i) check_finished(simulation, plan.jobs[i], ranks[i]);
  simulation.check_all_received();
  Run record = record_of(simulation, plan.cluster.topology());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const SizesOnlyRank& rank : ranks[i]) add_rank(record, rank);
    record.jobs.push_back(result_of(jobs[i], ranks[i], simulation.fabric, record.bottleneck));
    if (jobs[i].report_sampling()) record.exact = false;
  }
  record.sampling = settings.sampling;
  record.grid = settings.grid;
  if (record.sampling && (record.sampling->skipped_steps() || record.sampling->skipped_segments()))
    record.exact = false;
  return record;
}

}  // namespace tutti::sim
