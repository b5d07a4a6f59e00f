#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tutti/simulate.hpp>

#include "algorithms/base/workers.hpp"
#include "algorithms/runtime/context.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "sim/engine/fiber.hpp"
#include "sim/formats/job.hpp"
#include "sim/run/simulation.hpp"

namespace tutti::detail {
namespace {

using Program = std::function<std::string(Communicator&)>;

// A rank whose code blocks, on a stack of its own.
class ActorRank final : public sim::SimulatedEndpoint, private sim::Event {
 public:
  using SimulatedEndpoint::SimulatedEndpoint;

  /// Runs `body` until it first blocks.
  void start(std::function<void()> body) { fiber_.start(std::move(body)); }
  bool blocked() const { return blocked_; }

  // The rank goes on after the other events of this moment.
  void wake() override {
    if (std::exchange(blocked_, false)) simulation().engine.after({}, *this);
  }

  void progress(bool wait) override {
    if (!wait) return sleep(sim::time_of_a_poll);
    // An alarm cannot be taken back, so it is kept until it has rung.
    std::erase_if(deadlines_, [](const auto& deadline) { return deadline.second.rung; });
    if (terms.deadline != never && !deadlines_.contains(terms.deadline))
      set(deadlines_[terms.deadline], std::max(terms.deadline - now(), sim::time_of_a_poll));
    block();
  }

  void compute(Seconds time) override {
    if (time.value < 0 || !std::isfinite(time.value)) {
      throw InputError(fmt::format("a compute time of {} s is not possible", time.value));
    }
    sleep(slowdown * time, in_background);
  }

  void log(std::string_view line) override { Endpoint::log(fmt::format("[{}] {}", rank(), line)); }

  void abort(int status, std::string_view reason) override {
    end_with(CommunicationError(
        fmt::format("rank {} aborted the job with status {}: {}", rank(), status, reason)));
  }

  // Completed operations wake the actor too, and it then sleeps on.
  void sleep(Seconds time, Session* meanwhile = nullptr) {
    Alarm alarm;
    set(alarm, time);
    while (!alarm.rung) {
      if (meanwhile != nullptr) meanwhile->resume_in_background();
      block();
    }
  }

  template <class E>
  [[noreturn]] static void end_with(const E& error) {
    try {
      throw E{error};
    } catch (...) {
      detail::fail_worker();
    }
  }

  Seconds delay;
  double slowdown = 1;
  /// Stands in for a progress thread on a core of its own: these calls go on during compute().
  Session* in_background = nullptr;

 private:
  struct Alarm final : sim::Event {
    ActorRank* sleeper = nullptr;
    bool rung = false;
    void happen() override {
      rung = true;
      sleeper->wake();
    }
  };

  void set(Alarm& alarm, Seconds time) {
    alarm.sleeper = this;
    simulation().engine.after(time, alarm);
  }

  void block() {
    blocked_ = true;
    fiber_.pause();
  }
  void happen() override { fiber_.resume(); }

  sim::Fiber fiber_;
  bool blocked_ = false;
  std::map<Seconds, Alarm> deadlines_;
};

struct Outcome {
  std::vector<Seconds> seconds;
  std::vector<std::string> results;

  void serialize(auto& archive) { archive(seconds, results); }
};

void run_rank(const std::shared_ptr<ActorRank>& rank, const std::shared_ptr<const Group>& group,
              const std::shared_ptr<const selection::Tuning>& tuning, Progress progress,
              const Program& program, Outcome& outcome) {
  const auto named = [&](const std::exception& error) {
    return fmt::format("rank {}: {}", rank->rank(), error.what());
  };
  try {
    rank->sleep(rank->delay);
    Communicator world{world_context(rank, group, rank->rank(), selection::selector_with(tuning))};
    if (progress == Progress::thread) rank->in_background = &world.context()->session();
    outcome.results[rank->rank()] = program(world);
    outcome.seconds[rank->rank()] = rank->now();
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
                  const Program& program) {
  const auto tuning = selection::Tuning::from_environment();
  sim::Simulation simulation{cluster, placement.locations, {.with_actors = true}};
  const std::shared_ptr<const Group> group{new Group{placement.group()}};
  Outcome outcome{std::vector<Seconds>(placement.locations.size()),
                  std::vector<std::string>(placement.locations.size())};
  std::vector<std::shared_ptr<ActorRank>> ranks;
  for (Rank r = 0; r < placement.ranks(); ++r)
    ranks.push_back(std::make_shared<ActorRank>(simulation, r));
  for (const Straggler& straggler : placement.stragglers) {
    ranks.at(straggler.rank)->delay += straggler.delay;
    ranks.at(straggler.rank)->slowdown *= straggler.slowdown;
  }
  try {
    for (const std::shared_ptr<ActorRank>& rank : ranks)
      rank->start([&] { run_rank(rank, group, tuning, progress, program, outcome); });
    simulation.engine.run();
    if (std::ranges::any_of(ranks, &ActorRank::blocked))
      throw CommunicationError("deadlock:" + simulation.describe_unmatched());
  } catch (...) {
    detail::fail_worker();  // before unwinding destroys what the actors use
  }
  simulation.check_all_received();
  return outcome;
}

}  // namespace

Simulated<std::string> simulate_serialised(const Cluster& cluster, const Job& job,
                                           const Program& program, const SimulateOptions& options) {
  const Progress progress = read_progress(options.progress);
  const topology::Placement placement = topology::place(cluster, job);
  sim::Solver::expect_workers(1);
  Outcome outcome = run_in_worker([&] { return run_ranks(cluster, placement, progress, program); });
  Simulated<std::string> simulated;
  simulated.rank_seconds = std::move(outcome.seconds);
  simulated.seconds = std::ranges::max(simulated.rank_seconds);
  simulated.results = std::move(outcome.results);
  return simulated;
}

}  // namespace tutti::detail
