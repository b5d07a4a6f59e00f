// The part of the Communicator that does not depend on element types.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tutti/hierarchy.hpp>
#include <tutti/raw_call.hpp>
#include <tutti/units.hpp>

namespace tutti {

namespace detail {
class Context;
struct InFlightCall;
}  // namespace detail

/// A non-blocking call under way. Its buffers belong to it until it is done.
class [[nodiscard]] Pending {
 public:
  Pending();
  Pending(std::shared_ptr<detail::Context> context,
          std::unique_ptr<detail::InFlightCall> in_flight);
  Pending(Pending&& other) noexcept;
  Pending& operator=(Pending&& other) noexcept;
  /// Waits for the call. Any error is thrown by the communicator's next call.
  ~Pending();

  /// Makes progress on every call in flight, and says whether this one is done.
  bool test();
  /// Returns once the call is done, and throws what it failed with.
  void wait();
  /// Waits at most `time`. Returns false on timeout, and the call is then still under way.
  [[nodiscard]] bool wait_for(Seconds time);
  /// Waits until the call is done, or returns false once `interrupted` returns true. That function
  /// is called every 50 ms.
  [[nodiscard]] bool wait_unless(const std::function<bool()>& interrupted);
  /// Gives up a call that is not done, which frees its buffers. The job cannot go on after that:
  /// every rank gets a CommunicationError.
  void cancel();

 private:
  std::shared_ptr<detail::Context> context_;
  std::unique_ptr<detail::InFlightCall> in_flight_;
};

/// A group of ranks that make the same calls in the same order. Copies are the same communicator.
/// With background progress each communicator may be in use by one thread, and a Pending by any;
/// without it, all of a job's are used by one thread at a time. Other use throws InputError.
///
/// Bad arguments throw InputError before anything is sent. After a CommunicationError every later
/// call throws it again, and Communicator::shrink lets the surviving ranks go on.
class BasicCommunicator {
 public:
  explicit BasicCommunicator(std::shared_ptr<detail::Context> context);

  /// This rank, from 0 to size() - 1.
  Rank rank() const;
  Rank size() const;
  /// Which of the ranks share a host, a leaf switch, and so on.
  const Hierarchy& hierarchy() const;

  /// Makes one collective call on untyped buffers, and returns once this rank's part is done.
  void run(const RawCall& call, const Options& options = {}) const;
  /// As run, but without blocking. The buffers must outlive the result.
  Pending start(const RawCall& call, const Options& options = {}) const;

  /// Sends or receives one message, and returns once its buffer is free.
  void transfer(const RawMessage& message) const;
  /// A send and a receive at once. Their buffers may overlap, which costs a copy.
  void transfer(RawMessage outgoing, const RawMessage& incoming) const;
  /// Starts one message without blocking. The buffer must outlive the result.
  Pending start_transfer(const RawMessage& message) const;

  /// The algorithm that `run` would use, and why.
  struct Explanation {
    std::string algorithm;
    std::string reason;
  };
  Explanation explain(const RawCall& call, const Options& options = {}) const;

  /// This rank's clock, real or simulated.
  Seconds now() const;
  /// Declares time spent computing. A simulation lets that time pass; real jobs ignore it.
  void compute(Seconds time) const;
  /// Adds a line to the job's log.
  void log(std::string_view line) const;
  /// Ends every rank of the job with this exit status.
  [[noreturn]] void abort(int status, std::string_view reason = {}) const;

  /// For tutti's own components.
  const std::shared_ptr<detail::Context>& context() const { return context_; }

 private:
  std::shared_ptr<detail::Context> context_;
};

}  // namespace tutti
