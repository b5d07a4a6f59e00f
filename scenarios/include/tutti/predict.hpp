// How long a collective takes on a cluster, with each algorithm and at each size.
#pragma once

#include <span>
#include <tutti/collective.hpp>
#include <tutti/element.hpp>
#include <tutti/prediction.hpp>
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

/// One algorithm at one size. After a stop it may have neither a prediction nor a skip.
struct AlgorithmResult {
  std::string name;
  std::string chosen{};  ///< what `auto` or `nccl` ran
  std::string reason{};  ///< why it chose that
  std::optional<Prediction> prediction{};
  std::optional<Skip> skip{};
  std::string protocol{};  ///< the protocol that `nccl` chose
};

struct SizeResult {
  Bytes requested;
  Bytes size;                               ///< rounded down to whole elements and blocks
  Seconds lower_bound;                      ///< no algorithm can be faster
  std::vector<AlgorithmResult> algorithms;  ///< in the study's order
};

/// The results by ascending size; sizes that round to the same vector appear once.
/// Throws InputError for a bad study, before any simulation, and Error if an algorithm fails.
std::vector<SizeResult> predict(const PlacedJob& job, const CollectiveStudy& study,
                                const StudyOptions& options = {});

/// Predicts the study for several jobs, which share the worker processes.
std::vector<std::vector<SizeResult>> predict(std::span<const PlacedJob> jobs,
                                             const CollectiveStudy& study,
                                             const StudyOptions& options = {});

}  // namespace tutti
