// Recordings of real jobs: where their time went, and how long they would take on a cluster.
// docs/recording.md describes both.
#pragma once

#include <tutti/workload.hpp>

namespace tutti {

namespace scenarios {
class RecordedJob;
struct TorchStep;
}  // namespace scenarios

struct ReplayOptions {
  double compute_scale = 1;  ///< multiplies the time between calls
  /// Each is `COLLECTIVE=ALGORITHM`, or an algorithm for all collectives that have it. The default
  /// is `auto`, or `nccl` for a PyTorch profiler trace on hosts with GPUs.
  std::vector<std::string> algorithms{};
};

struct Replay {
  Workload workload;                 ///< for predict_workload or predict_jobs
  Seconds recorded;                  ///< the time of the recorded run
  std::vector<std::string> notes{};  ///< what was assumed
};

/// A recording that has been read. It is immutable, and cheap to copy.
class Recording {
 public:
  /// Reads the folder of a recording, its traces.otf2, or a PyTorch profiler trace. Throws
  /// InputError, with what is missing, if it is cut short, lacks sizes or does not match up.
  explicit Recording(const std::filesystem::path& path);

  Rank ranks() const;
  /// Throws InputError for bad options, or a job whose ranks the recording cannot fill.
  Replay replay(const PlacedJob& job, const ReplayOptions& options = {}) const;

 private:
  std::shared_ptr<const scenarios::RecordedJob> job_;
  std::shared_ptr<const scenarios::TorchStep> step_;
};

/// All calls of one function. Each figure is the maximum over the ranks.
struct CallProfile {
  std::string call;
  std::uint64_t calls = 0;
  Bytes bytes{};  ///< of its messages, or of the whole vectors of its collectives
  Seconds seconds{};
  Seconds waiting{};                  ///< spent waiting for other ranks' matching calls
  std::optional<Rank> latest_rank{};  ///< that these calls waited for most; none without waiting
};

struct RankProfile {
  std::string host;
  JobResult times;       ///< its steps are compute, and then the functions of Profile::calls
  Seconds waited_for{};  ///< by the other ranks together
};

struct Profile {
  Seconds seconds;                 ///< of the rank that ran longest
  std::vector<CallProfile> calls;  ///< the longest first
  std::vector<RankProfile> ranks;
  std::optional<Rank> latest_rank{};  ///< over all calls
  std::string defect{};               ///< why the recording cannot be replayed, if so
};

/// Reads the folder of a recording, or its traces.otf2. A job that crashed has a profile of what it
/// had done. Throws InputError if files are missing or damaged.
Profile profile(const std::filesystem::path& path);

}  // namespace tutti
