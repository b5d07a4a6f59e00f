// What all studies share: a job on a cluster, and how the work is done.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tutti/basic_communicator.hpp>
#include <tutti/cluster.hpp>
#include <tutti/error.hpp>

namespace tutti {

namespace topology {
struct Placement;
}
namespace selection {
class Tuning;
}

/// A job whose ranks have been assigned to hosts. It is immutable, and cheap to copy.
class PlacedJob {
 public:
  /// Throws InputError if the job does not fit, or spans hosts that cannot reach each other.
  explicit PlacedJob(Cluster cluster, const Job& job = {});

  const Cluster& cluster() const { return cluster_; }
  Rank ranks() const;
  /// The name of a rank's host. Throws std::out_of_range if there is no such rank.
  const std::string& host_of(Rank rank) const;
  std::uint64_t seed() const { return seed_; }

  /// For tutti's own components.
  const topology::Placement& placement() const { return *placement_; }

 private:
  Cluster cluster_;
  std::shared_ptr<const topology::Placement> placement_;
  std::uint64_t seed_;
};

/// The choices that `auto` follows. It is cheap to copy.
class TuningFile {
 public:
  /// Makes a file with no entries, so that the built-in rules decide.
  TuningFile() = default;
  /// Reads a file that `tutti tune` wrote. Throws InputError with the line.
  explicit TuningFile(const std::filesystem::path& path);

  /// For tutti's own components; null without a file.
  const std::shared_ptr<const selection::Tuning>& entries() const { return entries_; }

 private:
  std::shared_ptr<const selection::Tuning> entries_;
};

/// A folder of finished simulations, which any number of processes may share. It is cheap to copy.
/// Nothing is evicted; delete the folder, or any files in it, at any time.
class ResultCache {
 public:
  /// Makes the folder if it is missing. Throws InputError if it cannot be written.
  explicit ResultCache(const std::filesystem::path& folder);

  /// The numbers of results that this object and its copies have reused, and have stored.
  std::size_t reused() const;
  std::size_t stored() const;

  /// For tutti's own components. A damaged entry is not found. `store` throws Error.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& result) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// How far a batch of simulations is.
struct StudyProgress {
  std::string_view task;  ///< such as `allreduce`
  std::size_t finished = 0;
  std::size_t total = 0;
  double share = 0;  ///< the fraction of the work that is done, counting unfinished pieces
  std::string_view piece = "simulation";  ///< what `finished` and `total` count
  std::size_t failed = 0;                 ///< those among the finished whose worker process died
};

/// Simulations run in forked processes. The callbacks are called on the caller's thread.
struct StudyOptions {
  unsigned jobs = 0;  ///< worker processes; 0 is one per core
  /// Simulate every message, with no sampling. By default, large cases are estimated from samples.
  bool exact = false;
  /// A case that would simulate more messages is skipped. By default, a sampled case has no limit,
  /// and any other 25,000,000, or 256 per rank if that is more. A case of over 2,097,152 ranks is
  /// by default limited to that many messages.
  std::optional<std::uint64_t> max_messages{};
  std::optional<TuningFile> tuning{};  ///< by default the file that TUTTI_TUNING names, if any
  bool link_loads = false;             ///< whether results hold the load of every link
  std::function<void(const StudyProgress&)> on_progress{};  ///< called several times a second
  /// Polled as often as `on_progress`. Once it returns true, the study returns its finished
  /// results.
  std::function<bool()> stop{};
  /// Each simulation is stored here as soon as it has finished, and none that is here runs again.
  std::optional<ResultCache> cache{};
  /// Ranks that share the simulations. All run the same study with no messages of their own under
  /// way, and all get its results. If rank 0 fails or stops, the others throw CommunicationError.
  std::optional<BasicCommunicator> distributed{};

  bool stopped() const { return stop && stop(); }
};

/// Why a case has no result.
struct Skip {
  enum class Cause : std::uint8_t { refused, too_many_messages, worker_died };

  Cause cause = Cause::refused;
  std::string refusal{};    ///< the algorithm's own reason, or how the worker died
  std::uint64_t limit = 0;  ///< the `max_messages` that it exceeds
  /// The smallest limit that would let it run, if that is known.
  std::optional<std::uint64_t> needed{};

  void serialize(auto& archive) { archive(cause, refusal, limit, needed); }
};

}  // namespace tutti
