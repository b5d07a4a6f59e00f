#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tutti/simulate.hpp>

#include "algorithms/base/workers.hpp"
#include "algorithms/runtime/context.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "sim/formats/job.hpp"
#include "sim/run/simulation.hpp"

namespace tutti::detail {
namespace {

using sim::Engine;
using Program = std::function<std::string(Communicator&)>;

// A rank whose code blocks, on a SimGrid actor.
class ActorRank final : public sim::SimulatedEndpoint {
 public:
  using SimulatedEndpoint::SimulatedEndpoint;

  void wake() override { Engine::instance().wake(*actor); }

  void progress(bool wait) override {
    if (!wait) return sleep(sim::time_of_a_poll);
    // An alarm cannot be taken back, so it is kept until it has rung.
    std::erase_if(deadlines_, [](const auto& deadline) { return deadline.second.rung; });
    if (terms.deadline != never && !deadlines_.contains(terms.deadline))
      set(deadlines_[terms.deadline], std::max(terms.deadline - now(), sim::time_of_a_poll));
    Engine::instance().block(*actor);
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
      Engine::instance().block(*actor);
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

  Engine::Actor* actor = nullptr;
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
    Engine::instance().after(time, alarm);
  }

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
  Engine& engine = Engine::instance();
  sim::Simulation simulation{cluster, placement.locations, {.with_actors = true}};
  engine.on_deadlock = [&] {
    ActorRank::end_with(CommunicationError("deadlock:" + simulation.describe_unmatched()));
  };
  const std::shared_ptr<const Group> group{new Group{placement.group()}};
  Outcome outcome{std::vector<Seconds>(placement.locations.size()),
                  std::vector<std::string>(placement.locations.size())};
  std::vector<std::shared_ptr<ActorRank>> ranks;
  for (Rank r = 0; r < placement.ranks(); ++r) {
    ranks.push_back(std::make_shared<ActorRank>(simulation, r));
    ranks.back()->actor =
        &engine.spawn([&, r] { run_rank(ranks[r], group, tuning, progress, program, outcome); });
  }
  for (const Straggler& straggler : placement.stragglers) {
    ranks.at(straggler.rank)->delay += straggler.delay;
    ranks.at(straggler.rank)->slowdown *= straggler.slowdown;
  }
  try {
    engine.run();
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
  Outcome outcome = run_in_worker([&] { return run_ranks(cluster, placement, progress, program); });
  Simulated<std::string> simulated;
  simulated.rank_seconds = std::move(outcome.seconds);
  simulated.seconds = std::ranges::max(simulated.rank_seconds);
  simulated.results = std::move(outcome.results);
  return simulated;
}

}  // namespace tutti::detail
