// Reports a job's calls to the recorder. Where nothing is recorded, each use is one test of a
// pointer.
#pragma once

#include <filesystem>
#include <tutti/basic_communicator.hpp>

#include "algorithms/recording/record.hpp"
#include "algorithms/runtime/context.hpp"

namespace tutti::detail {

/// Records all later calls on `world`, which is new, and on its splits. All its ranks call it
/// together. The first world of a process defines the recording's ranks, and later ones must
/// consist of those. Throws InputError.
void record_calls(const BasicCommunicator& world, const std::filesystem::path& folder);

/// The same for a context over some of the parent's ranks, if the parent is recorded.
void record_subset(const Context& parent, std::span<const Rank> ranks, std::uint32_t id,
                   Context& subset);

/// One call of the program, from its start. Describe what it does, and then say how it ended.
class RecordedCall {
 public:
  explicit RecordedCall(const Context& context)
      : context_(context.recorded ? &context : nullptr),
        start_(context_ != nullptr ? begin() : 0) {}

  void describe(const auto& call_or_message) {
    if (context_ != nullptr) [[unlikely]]
      add(call_or_message);
  }
  void finished() const {
    if (context_ != nullptr) [[unlikely]]
      add_finished();
  }
  /// Call it during the turn that launched the call, after setting its `on_completion`.
  void started(InFlightCall& in_flight) const {
    if (context_ != nullptr) [[unlikely]]
      add_started(in_flight);
  }
  /// For a wait or a test, whatever its outcome.
  void waited_for(InFlightCall& in_flight) const {
    if (context_ != nullptr) [[unlikely]]
      add_wait(in_flight);
  }
  /// For a call whose traffic the recording cannot hold.
  void finished_unseen(recording::Function function) const;

 private:
  static recording::Time begin();
  void add(const RawCall& call);
  void add(const RawMessage& message);
  void add_finished() const;
  void add_started(InFlightCall& in_flight) const;
  void add_wait(InFlightCall& in_flight) const;

  const Context* context_;
  recording::Time start_;
  std::span<const std::string> arriving_;  // objects, whose size is known only at the end
};

}  // namespace tutti::detail
