// The ranks of tutti::simulate, which run a user's program and may be killed.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tutti/simulate.hpp>

#include "algorithms/base/workers.hpp"
#include "sim/engine/fiber.hpp"
#include "sim/run/simulation.hpp"

namespace tutti::sim {

class ActorJob;

/// A rank whose code blocks, on a stack of its own.
class ActorRank final : public SimulatedEndpoint, private Event {
 public:
  ActorRank(Simulation& simulation, Rank rank, ActorJob& job)
      : SimulatedEndpoint(simulation, rank), job_(job) {}

  /// Runs `body` until it first blocks.
  void start(std::function<void()> body);
  bool blocked() const { return blocked_ && !was_killed_; }
  /// When it returned or was killed; nothing while it runs.
  std::optional<Seconds> end_time() const { return end_; }
  bool was_killed() const { return was_killed_; }

  void wake() override;
  void begin(const detail::Call& call) override;
  void progress(bool wait) override;
  void failed(std::string_view reason) noexcept override { own_failure_ = reason; }
  detail::Survivors shrink() override;
  void compute(Seconds time) override;
  void log(std::string_view line) override;
  void abort(int status, std::string_view reason) override;

  /// With `in_background`, the rank's calls go on meanwhile.
  void sleep(Seconds time, bool in_background = false);

  /// Ends the simulation, and throws the error in the process that started it.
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
  /// Stands in for a progress thread on a core of its own: calls go on during compute().
  bool has_progress_thread = false;

 private:
  friend class ActorJob;

  struct Alarm final : Event {
    ActorRank* sleeper = nullptr;
    bool rung = false;
    void happen() override;
  };

  void set(Alarm& alarm, Seconds time);
  void block();
  void happen() override;
  void throw_if_job_failed() const;

  ActorJob& job_;
  Fiber fiber_;
  bool blocked_ = false;
  bool was_killed_ = false;
  bool is_shrinking_ = false;
  std::optional<Seconds> end_;
  std::optional<std::string> own_failure_;
  detail::Signature last_call_;
  std::map<Seconds, Alarm> deadlines_;
};

/// Does for simulated ranks what the rendezvous does for real ones. Ranks learn of a failure at
/// once.
class ActorJob {
 public:
  ActorJob(Simulation& simulation, Rank ranks);

  const std::vector<std::shared_ptr<ActorRank>>& ranks() const { return ranks_; }
  void schedule(const Kill& kill);
  /// After a failure, messages that nobody received are to be expected.
  bool has_ever_failed() const { return has_ever_failed_; }

 private:
  friend class ActorRank;

  struct KillEvent final : Event {
    ActorJob* job = nullptr;
    ActorRank* victim = nullptr;
    void happen() override { job->kill(*victim); }
  };

  void kill(ActorRank& victim);
  void fail(const std::string& reason);
  /// Counts a rank that has ended or called shrink, and shrinks the job once all have.
  void count_finished();

  Engine& engine_;
  std::vector<std::shared_ptr<ActorRank>> ranks_;
  std::deque<KillEvent> kills_;
  std::vector<Rank> members_;
  std::size_t finished_ = 0;
  std::optional<CommunicationError> failure_;
  bool has_ever_failed_ = false;
};

}  // namespace tutti::sim
