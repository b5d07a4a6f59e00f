#include "sim/predict/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "sim/predict/lone_calls.hpp"
#include "sim/predict/sizes_only_rank.hpp"

namespace tutti::sim {
namespace {

using SizesOnlyRanks = std::deque<SizesOnlyRank>;

// Makes and starts the first rank of each class. Returns the one that stands for each of the job's.
std::vector<SizesOnlyRank*> start_ranks(Simulation& simulation, Symmetry& symmetry, JobRun& job,
                                        SizesOnlyRanks& ranks) {
  const topology::Placement& placement = *job.plan.placement;
  std::vector<SizesOnlyRank*> all;
  for (Rank rank = 0; rank < placement.ranks(); ++rank) {
    const Rank own = job.first_rank + rank;
    const auto first = static_cast<Rank>(simulation.folding.ranks.first_of(own));
    if (first == own) {
      auto* role = symmetry.representatives.empty() ? nullptr : &symmetry.representatives.at(own);
      all.push_back(&ranks.emplace_back(simulation, job, rank, role));
    } else {
      all.push_back(all[first - job.first_rank]);
      simulation.scheduler.add(own, *all.back());
    }
    if (job.watches(rank)) all.back()->watched.push_back(rank);
  }
  std::map<const SizesOnlyRank*, Seconds> delays;
  for (const Straggler& straggler : placement.stragglers) {
    delays[all.at(straggler.rank)] += straggler.delay;
    all.at(straggler.rank)->slowdown *= straggler.slowdown;
  }
  for (SizesOnlyRank& rank : ranks) {
    const auto late = delays.find(&rank);
    rank.wake_after(job.plan.start + (late != delays.end() ? late->second : Seconds{}));
  }
  return all;
}

void check_finished(const Simulation& simulation, const JobRun& run, const SizesOnlyRanks& ranks) {
  if (std::ranges::all_of(ranks, &SizesOnlyRank::finished)) return;
  const JobPlan& job = run.plan;
  if (job.labels.size() < 2)
    throw CommunicationError("deadlock:" + simulation.describe_unmatched());
  std::map<Label, Rank> first_waiting;
  for (const SizesOnlyRank& rank : ranks) {
    if (!rank.finished) first_waiting.try_emplace(rank.waits_in, rank.rank() - run.first_rank);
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
  record.contended_flows = simulation.sharing.contended_flows();
  record.solved_rates = simulation.sharing.solved_rates();
  record.rank_classes = simulation.folding.ranks.count;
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

struct PreparedRun::State {
  const Plan& plan;
  RunSettings settings;
  std::vector<topology::RankLocation> locations{};
  std::deque<JobRun> jobs{};
  Symmetry symmetry{};
  double share = 1;
};

PreparedRun::PreparedRun(const Plan& plan, RunSettings settings)
    : state_(new State{plan, std::move(settings)}) {
  State& state = *state_;
  for (const JobPlan& job : plan.jobs) {
    state.jobs.emplace_back(plan, job, state.settings, static_cast<Rank>(state.locations.size()));
    std::ranges::copy(job.placement->locations, std::back_inserter(state.locations));
  }
  if (!state.settings.folds || state.settings.simulation.trace) return;
  state.symmetry = find_symmetry(plan, state.locations, state.jobs, state.settings.on_search);
  if (state.symmetry.representatives.empty()) return;
  state.share = static_cast<double>(state.symmetry.representatives.size()) / plan.ranks();
  if (plan.jobs.size() > 1 || plan.has_one_step()) return;
  const double saved = find_lone_calls(plan.cluster, state.jobs.front(), state.symmetry);
  if (saved < load_of(plan.stated)) state.share *= 1 - (saved / load_of(plan.stated));
}

PreparedRun::~PreparedRun() = default;

double PreparedRun::share() const { return state_->share; }

Run PreparedRun::run() && {
  auto& [plan, settings, locations, jobs, symmetry, share] = *state_;
  if (settings.grid) settings.simulation.grid = &*settings.grid;
  // A workload's calls use the same pairs again and again. A connection takes about a kilobyte.
  constexpr std::size_t max_lasting_connections = 1 << 18;
  if (!plan.has_one_step()) settings.simulation.lasting_connections = max_lasting_connections;
  Simulation simulation{plan.cluster, locations, settings.simulation, std::move(symmetry.folding)};
  std::vector<SizesOnlyRanks> ranks(jobs.size());
  std::vector<const SizesOnlyRank*> by_rank;
  for (std::size_t i = 0; i < jobs.size(); ++i)
    std::ranges::copy(start_ranks(simulation, symmetry, jobs[i], ranks[i]),
                      std::back_inserter(by_rank));

  simulation.engine.run();

  for (std::size_t i = 0; i < jobs.size(); ++i) check_finished(simulation, jobs[i], ranks[i]);
  simulation.check_all_received();
  Run record = record_of(simulation, plan.cluster.topology());
  record.operations_followed = symmetry.operations_followed;
  for (const SizesOnlyRank* rank : by_rank) add_rank(record, *rank);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    record.jobs.push_back(result_of(jobs[i], ranks[i], simulation.fabric, record.bottleneck));
    if (jobs[i].report_sampling()) record.exact = false;
  }
  record.sampling = settings.sampling;
  record.grid = settings.grid;
  if (record.sampling && (record.sampling->skipped_steps() || record.sampling->skipped_segments()))
    record.exact = false;
  return record;
}

Run run(const Plan& plan, RunSettings settings) {
  return PreparedRun{plan, std::move(settings)}.run();
}

}  // namespace tutti::sim
