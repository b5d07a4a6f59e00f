// How long a collective takes on a cluster, with each algorithm and at each size.
#pragma once

#include <span>
#include <tutti/collective.hpp>
#include <tutti/critical_path.hpp>
#include <tutti/element.hpp>
#include <tutti/study.hpp>
#include <vector>

namespace tutti {

/// `first`, then each size `factor` times the one before, and `last`.
/// Throws InputError if `last` is below `first` or `factor` below 2.
std::vector<Bytes> size_range(Bytes first, Bytes last, std::uint64_t factor = 4);

struct CollectiveStudy {
  Collective collective = Collective::allreduce;
  /// Each is `all`, `auto`, `nccl`, or a name with any parameters: `knomial:radix=4`.
  std::vector<std::string> algorithms{"all"};
  std::vector<Bytes> sizes = size_range({8}, {64 << 20});  ///< of the whole vector; at most 1,000
  Type type = Type::float32;
  Op op = Op::sum;
  Rank root = 0;
};

/// The link, or the memory of a host, that is busy for longest.
struct Bottleneck {
  enum class Kind : std::uint8_t { none, link, memory };

  Kind kind = Kind::none;
  std::string name{};  ///< of the link, as in `leaf0->spine1`, or of the host
  Seconds busy{};
};

/// Level `host` is the inside of hosts. A cable has the level of its upper end: `leaf`, `spine`.
/// Links between GPUs have the level `gpu`.
struct LevelTraffic {
  std::string level;
  double bytes = 0;
};

struct Prediction {
  Seconds seconds;  ///< until the last rank is done
  Bandwidth algbw;  ///< the size over the time
  Bandwidth busbw;  ///< as nccl-tests defines it
  /// If false, all figures are estimates for the whole algorithm, from a part of its messages or
  /// from times that were rounded.
  bool exact = true;
  double error_estimate = 0;  ///< of `seconds`, as a fraction; 0 when exact
  std::uint64_t messages = 0;
  std::uint64_t simulated_messages = 0;
  CriticalPath critical_path;
  Bottleneck bottleneck;
  std::vector<LevelTraffic> bytes_by_level;
  /// The share of the time that each link is busy; cable c has links 2c and 2c + 1. It is filled
  /// only with StudyOptions::link_loads, and only at the largest size.
  std::vector<float> link_loads;
};

/// One algorithm at one size. After a stop it may have neither a prediction nor a skip.
struct AlgorithmResult {
  std::string name;
  std::string chosen{};  ///< what `auto` or `nccl` ran
  std::string reason{};  ///< and why
  std::optional<Prediction> prediction{};
  std::optional<Skip> skip{};
  std::string protocol{};  ///< that `nccl` chose
};

struct SizeResult {
  Bytes requested;
  Bytes size;                               ///< rounded down to whole elements and blocks
  Seconds lower_bound;                      ///< no algorithm can be faster
  std::vector<AlgorithmResult> algorithms;  ///< in the study's order
};

/// The results by ascending size; sizes that round to the same vector appear once.
/// Throws InputError for a bad study, before any simulation, and Error if a simulation fails.
std::vector<SizeResult> predict(const PlacedJob& job, const CollectiveStudy& study,
                                const StudyOptions& options = {});

/// The same for several jobs, which share the worker processes.
std::vector<std::vector<SizeResult>> predict(std::span<const PlacedJob> jobs,
                                             const CollectiveStudy& study,
                                             const StudyOptions& options = {});

}  // namespace tutti
