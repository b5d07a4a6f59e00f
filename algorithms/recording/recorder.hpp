// Records the calls of one process, for tutti's runtime and for the preload library alike.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "algorithms/recording/journal.hpp"

namespace tutti::recording {

inline Time now() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// Room for the records of the present call of this thread, so that a call allocates nothing.
std::vector<Record>& draft_of_thread();

/// How the ranks that start a recording reach each other. These calls are not recorded.
struct Meeting {
  Rank rank = 0;
  Rank ranks = 1;
  std::function<std::vector<std::string>(const std::string&)> allgather;
  std::function<void()> barrier;
};

struct Communicator {
  std::uint32_t number = 0;  ///< for this rank's records
  std::uint64_t identity = 0;

  /// For a communicator that is made from this one. Its members agree on `which`.
  std::uint64_t identity_of_child(std::uint64_t which) const;
};

/// Thread-safe. If the disk fills up, the recorder warns and stops, and the job goes on.
class Recorder {
 public:
  /// All ranks call it together. The recorder lasts as long as the process, and closes at its exit.
  /// Throws InputError on every rank if one of them cannot record.
  static Recorder& start(const std::filesystem::path& folder, const Meeting& meeting);
  /// The recorder that this process has started and not closed, or null.
  static Recorder* current();

  Rank rank() const { return rank_; }

  /// `members` are ranks of the recording. All give the same `identity`, which no other
  /// communicator of theirs has. Without one, they must add those that have the same members in the
  /// same order.
  Communicator add_communicator(std::span<const Rank> members,
                                std::optional<std::uint64_t> identity = {});
  /// Returns a new request id, which is never 0.
  std::uint32_t new_request() { return (requests_++ % UINT32_MAX) + 1; }

  /// Adds a call that ends now, and fills in the function and the times of its records. The calls
  /// of several threads are cut so that none starts before the previous one has ended.
  void add_call(Function function, Time start, std::span<Record> records);
  void add_call_without_traffic(Function function, Time start);
  /// Adds a probe, or a test that found nothing, which ends now. A program may make millions, so
  /// their time is added to the thread's next call.
  static void add_poll(Time start);

  /// The recording ends when its last user leaves, unless another joins later.
  void join();
  void leave();
  /// The job has failed, so the recording gets no regular end.
  void mark_failed() { failed_ = true; }
  /// The last rank to close writes the archive.
  void close();

 private:
  Recorder(std::filesystem::path folder, const Meeting& meeting);

  template <class Write>
  void write(const Write& action);
  void append(Function function, Time start, Time end, std::span<Record> records);
  void add_mark(Record::Kind kind);

  std::filesystem::path folder_;
  Rank rank_;
  Rank ranks_;
  unsigned fork_depth_;
  std::atomic<std::uint32_t> requests_ = 0;
  std::atomic<int> users_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::unique_ptr<Journal> journal_;  // null once it is closed, or has failed
  Time last_end_ = 0;
  std::uint32_t communicators_ = 0;
  std::map<std::vector<Rank>, std::uint32_t> ordinals_;
};

}  // namespace tutti::recording
