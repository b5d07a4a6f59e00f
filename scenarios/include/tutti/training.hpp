// One training step of a transformer, as a workload. docs/workloads.md gives the formulas.
#pragma once

#include <tutti/workload.hpp>

namespace tutti {

/// What the data-parallel ranks divide among themselves: ZeRO's stages 0, 1 and 3.
enum class Sharding : std::uint8_t { none, optimizer, full };

struct Training {
  std::size_t layers = 0;
  std::size_t hidden = 0;
  std::size_t ffn = 0;          ///< the inner width of a layer or an expert; 0 is 4 × hidden
  std::optional<bool> gated{};  ///< three matrices there, not two; by default, if `ffn` is given
  std::size_t heads = 0;        ///< 0 leaves them out of the checks
  std::size_t kv_heads = 0;     ///< 0 is as many as `heads`
  std::size_t vocabulary = 0;
  std::size_t sequence = 0;
  std::size_t experts = 0;  ///< 0 for a dense model
  std::size_t top_k = 1;

  std::size_t tp = 1;
  std::size_t pp = 1;
  std::size_t dp = 0;            ///< 0 takes the remaining ranks
  std::size_t ep = 1;            ///< a divisor of `dp`
  std::size_t microbatch = 1;    ///< sequences in one
  std::size_t microbatches = 0;  ///< of each replica; 0 follows from `batch`, or is 1
  std::size_t batch = 0;         ///< sequences of all replicas
  Sharding sharding = Sharding::none;
  std::size_t bucket_layers = 1;  ///< whose gradients or weights go in one call
  double skew = 1;                ///< see Workload::Call

  double gpu_flops = 0;     ///< sustained, each second
  std::string algorithm{};  ///< `auto` or `nccl`; by default `nccl` where hosts have GPUs
};

struct TrainingStep {
  Training training;  ///< with every default filled in
  Workload workload;
  double parameters = 0;
  double tokens = 0;
  /// Weights, gradients and Adam's state on the fullest GPU; activations come on top.
  Bytes state_per_gpu{};
};

/// Throws InputError, with the reason, if the layout does not divide the model or the job.
TrainingStep plan_training(const Training& training, const PlacedJob& job);

}  // namespace tutti
