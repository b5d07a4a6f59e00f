// The one interface that a transport, the simulator and the verifier implement.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "algorithms/runtime/operation.hpp"

namespace tutti::detail {

class CallReport;
class EndpointLock;
class Session;

inline constexpr Seconds never{std::numeric_limits<double>::infinity()};

inline constexpr std::string_view forked_child_error =
    "this process is a forked child of a rank, and only that rank is in the job";

/// How long Endpoint::progress may wait, and on whose behalf.
struct WaitTerms {
  Seconds deadline = never;  ///< on the endpoint's clock
  /// The rank can do nothing else meanwhile, so ranks that all wait like this are deadlocked.
  bool stalls = true;
  /// The program needs the core, so the endpoint should sleep and not poll.
  bool in_background = false;
};

/// Sees the order of events within a rank. The verifier is one.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The current strand starts another; returns its id. A rank's first strand is 0.
  virtual std::uint32_t fork() = 0;
  /// The current strand has waited for the end of `child`.
  virtual void join(std::uint32_t child) = 0;
  /// The current strand has seen that `operation` is done.
  virtual void awaited(Operation& operation) = 0;
  /// A request is destroyed that was never awaited.
  virtual void dropped(Operation& operation) noexcept = 0;
  /// Which of these finished operations wait_any returns.
  virtual std::size_t choose(std::span<Operation* const> finished) = 0;

  /// The current strand sets an event; returns the id of that moment.
  virtual std::uint32_t set_event() { return 0; }
  /// The current strand has seen that an event is set.
  virtual void saw_event(std::uint32_t /*id*/) {}
  /// A copy of `call` with that origin, which lasts as long as the call.
  virtual const Call* with_origin(const Call* call, Origin /*origin*/) { return call; }
};

/// What is left of a job after Endpoint::shrink.
struct Survivors {
  std::vector<Rank> ranks;             ///< ascending, and numbered as at the start of the job
  std::shared_ptr<Endpoint> endpoint;  ///< null if the old one goes on
};

/// One rank's connection to the others. A failure is an exception from post or progress.
class Endpoint {
 public:
  Endpoint();
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  virtual ~Endpoint();

  /// Starts a send or a receive, and calls complete() for it now or later. The peer is another
  /// rank.
  virtual void post(Operation& operation) = 0;

  /// Forgets an operation that is not done (also one whose post threw), and never touches it or
  /// its slices again.
  virtual void detach(Operation& operation) noexcept = 0;

  /// Moves posted operations on. With `wait`, returns only once some operation has completed, or
  /// must_return().
  virtual void progress(bool wait) = 0;

  /// From another thread: makes a sleeping `progress` look at must_return().
  virtual void interrupt() {}

  /// Starts a copy or a combine. By default it is done in memory, at once.
  virtual void post_local(Operation& operation);

  /// Answers Request::test.
  virtual bool test(Operation& operation);

  /// Whether a message has come that no receive has matched. The default throws InputError.
  virtual bool has_unmatched(Rank from, Tag tag);

  /// Gives a scratch buffer its `data`, and takes it back. By default that is memory.
  virtual void allocate(Buffer& buffer, const Element& element);
  virtual void release(Buffer& buffer, const Element& element) noexcept;

  /// Called at the start and the end of each call, even one that fails. Several may be under way.
  virtual void begin(const Call& /*call*/) {}
  virtual void end(const Call& /*call*/) noexcept {}

  /// A call failed on this rank, here or above the endpoint, so the other ranks must not wait.
  virtual void failed(std::string_view /*reason*/) noexcept {}

  /// Leaves the job in good order, also with receives posted. Later calls fail.
  virtual void leave() noexcept {}

  /// Throws InputError if this kind of endpoint cannot go on without a lost rank.
  virtual void require_shrinkable() const {}
  /// Waits until every rank of the job has called this or is gone. No operation is posted.
  /// Throws CommunicationError if this rank is out of the job.
  virtual Survivors shrink();

  /// See BasicCommunicator. The defaults: the steady clock, nothing, standard error, exit.
  virtual Seconds now();
  virtual void compute(Seconds /*time*/) {}
  virtual void log(std::string_view line);
  virtual void abort(int status, std::string_view reason);

  /// Marks an operation as done and queues whoever waits for it. It resumes nobody, so an endpoint
  /// may call it from anywhere.
  void complete(Operation& operation) {
    operation.done = true;
    Waiter* waiter = operation.waiter;
    if (waiter == nullptr || waiter->queued) return;
    waiter->queued = true;
    waiter->next = nullptr;
    (first_ready_ == nullptr ? first_ready_ : last_ready_->next) = waiter;
    last_ready_ = waiter;
  }

  /// For the driver: resumes queued coroutines until none is left. Throws what they throw.
  void resume_ready() {
    while (first_ready_ != nullptr) {
      const Waiter* waiter = std::exchange(first_ready_, first_ready_->next);
      strand = waiter->strand;
      waiter->coroutine.resume();
    }
  }
  bool has_ready() const { return first_ready_ != nullptr; }
  /// For the driver, before it destroys unfinished tasks.
  void forget_ready() { first_ready_ = nullptr; }

  /// Whether the deadline has passed, or another thread wants the endpoint.
  bool must_return() { return (lock || terms.deadline != never) && is_due_or_wanted(); }

  /// For closing the endpoint: runs `work` while no other thread uses it.
  void run_alone(const std::function<void()>& work) const;

  /// Starts to report calls as TUTTI_LOG asks. Throws InputError for an unknown level.
  void follow_log_level();
  /// Logs the summary of the calls so far, if calls are reported.
  void log_summary() const noexcept;

  WaitTerms terms;
  Session* session = nullptr;    ///< the one that makes calls on it now
  bool has_own_summary = false;  ///< its owner sums up the calls, so only `debug` reports them
  std::unique_ptr<CallReport> report;  ///< null unless calls are reported
  std::unique_ptr<EndpointLock> lock;  ///< null without background progress
  bool strict = false;                 ///< ranks compare every call before it sends any data
  Observer* observer = nullptr;
  std::uint32_t strand = 0;  ///< the strand that runs now; always 0 without an observer

 private:
  bool is_due_or_wanted();

  Waiter* first_ready_ = nullptr;
  Waiter* last_ready_ = nullptr;
};

}  // namespace tutti::detail
