// The state behind a Communicator. Transports and the simulator make one with world_context.
#pragma once

#include <array>
#include <tutti/raw_call.hpp>

#include "algorithms/runtime/session.hpp"

namespace tutti::detail {

struct RecordedCommunicator;

class Context {
 public:
  Context(std::shared_ptr<Session> session, std::shared_ptr<const Group> group, Rank rank,
          std::uint32_t id)
      : session_(std::move(session)), group_(std::move(group)), rank_(rank), id_(id) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Session& session() const { return *session_; }
  const Group& group() const { return *group_; }
  Rank rank() const { return rank_; }

  /// Takes the Turn for a call on this communicator. The methods below need one, unless they say
  /// otherwise.
  Turn take_turn() { return Turn{*session_, &in_use_}; }

  /// Checks the call, picks its algorithm and starts it as `in_flight`.
  void launch(InFlightCall& in_flight, const RawCall& call, const Options& options);

  /// As launch, but returns once the call is done.
  void run(const RawCall& call, const Options& options);

  /// Throws InputError unless the peer, the tag and the buffer are valid.
  void check(const RawMessage& message) const;
  /// Starts a checked message as `in_flight`.
  void launch(InFlightCall& in_flight, const RawMessage& message);

  /// Finds another rank whose message with this tag has no receive yet. It takes its own turn.
  std::optional<Rank> find_sender(int tag);

  /// The algorithm for a call. Throws InputError if the one asked for cannot serve it.
  const CallPlan& plan_for(const RawCall& call, const Options& options);

  /// Runs code that is not a registered collective on the channel, with a slice over `bytes`.
  /// All ranks call it together. It takes its own turn.
  void run_protocol(std::span<std::byte> bytes,
                    const std::function<Task(Channel, Slice)>& protocol);

  /// Fills in the next call on this context, and gives the channel for it.
  Channel open_call(InFlightCall& in_flight, const Element& element, Signature signature);

  /// A context over some of these ranks, this one among them, with an id that they agreed on.
  std::shared_ptr<Context> derive(std::span<const Rank> ranks, std::uint32_t id) const {
    return derive(session_, ranks, id);
  }
  /// See Communicator::shrink.
  std::shared_ptr<Context> shrink() const;

  /// Null unless its calls are recorded.
  std::shared_ptr<const RecordedCommunicator> recorded;

 private:
  std::shared_ptr<Context> derive(std::shared_ptr<Session> session, std::span<const Rank> ranks,
                                  std::uint32_t id) const;
  const CallPlan* repeated_plan(const RawCall& call, const Options& options) const;
  void check_and_run(const RawCall& call, const Options& options);
  void check_and_launch(InFlightCall& in_flight, const RawCall& call, const CallPlan& plan);

  std::shared_ptr<Session> session_;
  std::shared_ptr<const Group> group_;
  Rank rank_;
  std::uint32_t id_;
  std::uint32_t calls_ = 0;
  bool in_use_ = false;
  /// The fast path neither compares calls between ranks nor reports them.
  bool has_fast_path_ = !session_->endpoint().strict && !session_->endpoint().report;
  std::vector<std::unique_ptr<const CallPlan>> recent_plans_;
  /// Plans evicted from `recent_plans_`. They may be needed again, or by a call in flight.
  std::vector<std::unique_ptr<const CallPlan>> retired_plans_;
  /// The fast path's call. Its address is fixed, so plans can hold slices of its buffers.
  InFlightCall plain_call_;
  Channel plain_channel_{plain_call_.call, *group_, rank_};
};

/// The context of a whole job: `Communicator{world_context(endpoint, group, rank, selector)}`.
inline std::shared_ptr<Context> world_context(std::shared_ptr<Endpoint> endpoint,
                                              std::shared_ptr<const Group> group, Rank rank,
                                              std::shared_ptr<const Selector> selector,
                                              Progress progress = Progress::call) {
  auto session = std::make_shared<Session>(std::move(endpoint), progress);
  session->selector = std::move(selector);
  return std::make_shared<Context>(std::move(session), std::move(group), rank, 0);
}

}  // namespace tutti::detail
