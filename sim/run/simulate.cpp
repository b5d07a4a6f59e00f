#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tutti/simulate.hpp>

#include "algorithms/base/workers.hpp"
#include "algorithms/runtime/context.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "sim/formats/job.hpp"
#include "sim/run/actors.hpp"

namespace tutti::detail {
namespace {

using sim::ActorRank;
using Program = std::function<std::string(Communicator&)>;

struct Outcome : Simulated<std::string> {
  void serialize(auto& archive) { archive(seconds, rank_seconds, killed, results); }
};

void run_rank(const std::shared_ptr<ActorRank>& rank, const std::shared_ptr<const Group>& group,
              const std::shared_ptr<const selection::Tuning>& tuning, const Program& program,
              Outcome& outcome) {
  const auto named = [&](const std::exception& error) {
    return fmt::format("rank {}: {}", rank->rank(), error.what());
  };
  try {
    rank->sleep(rank->delay);
    Communicator world{world_context(rank, group, rank->rank(), selection::selector_with(tuning))};
    outcome.results[rank->rank()] = program(world);
  } catch (const InputError& error) {
    ActorRank::end_with(InputError(named(error)));
  } catch (const CommunicationError& error) {
    ActorRank::end_with(error);
  } catch (const std::exception& error) {
    ActorRank::end_with(Error(named(error)));
  } catch (...) {
    detail::fail_worker();
  }
}

Outcome run_ranks(const Cluster& cluster, const topology::Placement& placement, Progress progress,
                  std::span<const Kill> kills, const Program& program) {
  const auto tuning = selection::Tuning::from_environment();
  sim::Simulation simulation{cluster, placement.locations, {.with_actors = true}};
  const std::shared_ptr<const Group> group{new Group{placement.group()}};
  Outcome outcome;
  outcome.results.resize(placement.locations.size());
  sim::ActorJob job{simulation, placement.ranks()};
  const std::vector<std::shared_ptr<ActorRank>>& ranks = job.ranks();
  for (const Straggler& straggler : placement.stragglers) {
    ranks.at(straggler.rank)->delay += straggler.delay;
    ranks.at(straggler.rank)->slowdown *= straggler.slowdown;
  }
  for (const Kill& kill : kills) job.schedule(kill);
  try {
    for (const std::shared_ptr<ActorRank>& rank : ranks) {
      rank->has_progress_thread = progress == Progress::thread;
      // The body owns its rank, so that the stack of a killed rank is never unwound.
      rank->start([&, rank] { run_rank(rank, group, tuning, program, outcome); });
    }
    simulation.engine.run();
    if (std::ranges::any_of(ranks, &ActorRank::blocked))
      throw CommunicationError("deadlock:" + simulation.describe_unmatched());
  } catch (...) {
    detail::fail_worker();  // before unwinding destroys what the actors use
  }
  if (!job.has_ever_failed()) simulation.check_all_received();
  for (const std::shared_ptr<ActorRank>& rank : ranks) {
    outcome.rank_seconds.push_back(*rank->end_time());
    if (rank->was_killed()) outcome.killed.push_back(rank->rank());
  }
  outcome.seconds = std::ranges::max(outcome.rank_seconds);
  return outcome;
}

void check_kill(const Kill& kill, Rank ranks) {
  if (kill.rank < 0 || kill.rank >= ranks)
    throw InputError(fmt::format("kills: a job of {} ranks has no rank {}", ranks, kill.rank));
  if (kill.time.value < 0 || !std::isfinite(kill.time.value)) {
    throw InputError(
        fmt::format("kills: rank {} cannot be killed at {} s", kill.rank, kill.time.value));
  }
}

}  // namespace

Simulated<std::string> simulate_serialised(const Cluster& cluster, const Job& job,
                                           const Program& program, const SimulateOptions& options) {
  const Progress progress = read_progress(options.progress);
  const topology::Placement placement = topology::place(cluster, job);
  for (const Kill& kill : options.kills) check_kill(kill, placement.ranks());
  sim::Solver::expect_workers(1);
  return run_in_worker(
      [&] { return run_ranks(cluster, placement, progress, options.kills, program); });
}

}  // namespace tutti::detail
