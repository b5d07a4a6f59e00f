// One rank's side of a job: its endpoint, and the calls under way on all its communicators.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <tutti/algorithm.hpp>
#include <vector>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/layout.hpp"
#include "algorithms/runtime/occupancy.hpp"
#include "algorithms/runtime/selector.hpp"

namespace tutti::recording {
class Recorder;
}

namespace tutti::detail {

struct RecordedRequest;

/// Whether calls advance only inside tutti's functions, or also on a background thread.
enum class Progress : std::uint8_t { call, thread };

/// From the option, or else from TUTTI_PROGRESS. Throws InputError.
Progress read_progress(const std::optional<std::string>& option);

/// An algorithm that was checked against a shape.
struct CallPlan {
  Shape shape;
  std::string requested;
  Choice choice;
  std::string reason;
  std::uint32_t digest = 0;
  bool reduces = false;
  /// With equal blocks, and no slices yet.
  Arguments arguments{};
  Extents extents{};
  /// `arguments` with the slices of the context's fast-path call, in place and out of place.
  Arguments in_place{};
  Arguments out_of_place{};
};

/// One call, from its start until it has completed.
struct InFlightCall {
  Call call;
  Buffer data;
  Buffer input;
  std::vector<std::size_t> offsets;
  /// The call's context owns the plan, because counting references would cost two fences.
  const CallPlan* plan = nullptr;
  static constexpr std::size_t no_message = ~std::size_t{0};
  std::size_t message_index = no_message;  ///< its place among the session's messages
  /// Runs once the task is done, to hand results to the caller.
  std::function<void()> on_completion;
  std::shared_ptr<RecordedRequest> recorded;  ///< only in a job that is recorded
  Task task;
  /// Whoever completes it sets this last, so that its owner may then free it without a turn.
  std::atomic<bool> completed = false;
};

/// How often a wait asks whether it is interrupted.
inline constexpr Seconds time_between_asks{0.05};

/// While one lives, its thread's blocking calls are cancelled once `interrupted` says true. That is
/// asked during a turn, so it must make no call itself.
class Interruptible {
 public:
  explicit Interruptible(std::function<bool()> interrupted)
      : interrupted_(std::move(interrupted)), outer_(std::exchange(current_, this)) {}
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { current_ = outer_; }

  /// Asks this thread's innermost one, if it has any.
  static bool is_interrupted() { return current_ != nullptr && current_->interrupted_(); }

 private:
  friend class Session;

  [[gnu::tls_model("initial-exec")]] static constinit thread_local const Interruptible* current_;
  std::function<bool()> interrupted_;
  const Interruptible* outer_;
};

/// The methods need a Turn, unless they say otherwise.
class Session {
 public:
  Session(std::shared_ptr<Endpoint> endpoint, Progress progress);
  ~Session();

  Endpoint& endpoint() const { return *endpoint_; }
  /// Carries this rank's messages to itself.
  Endpoint& loopback();

  /// Starts the call's task. The call must stay where it is until it has completed.
  void launch(InFlightCall& in_flight);
  /// Starts a point-to-point message, which `operation` describes, as `in_flight`.
  void launch_message(InFlightCall& in_flight, const Operation& operation);

  /// Drives all calls until this one completes or, without `wait`, as far as they go at once.
  /// The first error ends every call in flight, and is thrown by every later use.
  bool drive(InFlightCall& in_flight, bool wait);
  /// As drive, but waits only until the deadline in `terms`.
  bool drive_until(InFlightCall& in_flight, WaitTerms terms);
  /// Waits for a call that its owner drops. It takes its own turn, and keeps any error for later.
  void finish_dropped(InFlightCall& in_flight) noexcept;
  /// Resumes the calls that can go on, and keeps any error for later.
  void resume_in_background() noexcept;

  /// Completes any earlier call that holds the slot which `call` needs.
  void free_slot(const Call& call);

  /// Ends every call in flight with a CommunicationError, unless the session has failed already.
  void fail_with(const std::string& reason);
  /// Fails the session, unless this call is done.
  void cancel(const InFlightCall& in_flight);

  struct Successor {
    std::shared_ptr<Session> session;
    std::vector<Rank> job_ranks;
  };
  /// Makes this object unusable, and returns the Session in which the surviving ranks go on.
  Successor shrink();

  /// As Endpoint::has_unmatched.
  bool has_unmatched(Rank from, Tag tag);

  bool uses(const CallPlan& plan) const;
  /// Whether no collective is in flight.
  bool idle() const { return in_flight_.empty(); }

  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// How often this rank has taken part in a split. It needs no turn.
  std::atomic<std::uint32_t> splits = 0;
  /// The id of the context of all ranks. Each shrink takes a new one, counting down from the top,
  /// because a simulation still holds the messages of earlier sessions.
  std::uint32_t world_id = 0;
  /// What `auto` follows, or null.
  std::shared_ptr<const Selector> selector;
  recording::Recorder* recorder = nullptr;  ///< see record_calls

 private:
  friend class Turn;

  void enter_under_lock(bool* in_use);
  void leave_under_lock(bool* in_use) noexcept;
  template <class Work>
  void run_or_fail(Work work);
  bool drive_slow_path(InFlightCall& in_flight);
  void wait_until(const std::function<bool()>& is_over, const WaitTerms& terms);
  /// As fail_with, but with the exception that is being handled.
  void fail(std::string_view reason);
  void step(const WaitTerms& terms);
  void step_in_background() noexcept;
  bool has_work() const;
  Task move_message(Operation operation);
  void forget(InFlightCall& in_flight);
  void complete(InFlightCall& in_flight);

  std::shared_ptr<Endpoint> endpoint_;
  std::unique_ptr<std::thread> progress_thread_;
  Occupancy occupancy_;  ///< without that thread
  std::thread::id first_user_;
  bool has_other_users_ = false;
  std::unique_ptr<Endpoint> loopback_;
  std::vector<InFlightCall*> in_flight_;  ///< all but messages: at most Call::slots a communicator
  /// There may be any number of these, so nothing searches them.
  std::vector<InFlightCall*> messages_;
  std::size_t moving_messages_ = 0;  ///< those that `endpoint_` has yet to finish
  std::exception_ptr failure_;
  bool has_successor_ = false;
};

/// A thread's time inside a session. Throws InputError for concurrent use that is not allowed.
class Turn {
 public:
  /// `in_use` is the flag of the communicator that a call is made on, if one is.
  explicit Turn(Session& session, bool* in_use = nullptr) : session_(session), in_use_(in_use) {
    if (session.progress_thread_) [[unlikely]] {
      session.enter_under_lock(in_use);
    } else if (!session.occupancy_.try_enter()) {
      throw_concurrent_use();
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (session_.progress_thread_) [[unlikely]] {
      session_.leave_under_lock(in_use_);
    } else {
      session_.occupancy_.leave();
    }
  }

 private:
  [[noreturn]] static void throw_concurrent_use();

  Session& session_;
  bool* in_use_;
};

}  // namespace tutti::detail
