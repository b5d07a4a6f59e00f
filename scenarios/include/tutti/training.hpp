// One training step of a transformer, as a workload. docs/training.md gives the formulas.
#pragma once

#include <tutti/workload.hpp>

namespace tutti {

/// What the data-parallel ranks divide among themselves: ZeRO's stages 0 to 3.
enum class Sharding : std::uint8_t { none, optimizer, gradients, full };
/// What the backward pass computes again: nothing, the attention's core, or whole layers.
enum class Recompute : std::uint8_t { none, selective, full };
/// The precision of the layers' matrix products.
enum class Precision : std::uint8_t { bf16, fp8 };
/// The attention kernel. Only `plain` keeps the scores in memory.
enum class Attention : std::uint8_t { plain, flash, cudnn };

struct Training {
  std::size_t layers = 0;
  std::size_t hidden = 0;
  std::size_t ffn = 0;          ///< the inner width of a layer or an expert; 0 is 4 × hidden
  std::optional<bool> gated{};  ///< three matrices, not two; the default if `ffn` is given
  std::size_t heads = 0;        ///< 0 leaves them out of the checks
  std::size_t kv_heads = 0;     ///< 0 is as many as `heads`
  std::size_t head_dim = 0;     ///< 0 is hidden / heads
  std::size_t q_rank = 0;       ///< of latent attention's queries; 0 does not compress them
  std::size_t kv_rank = 0;      ///< of its keys and values; 0 for ordinary attention
  std::size_t rope_dim = 0;     ///< what it adds to a query or key head; 0 is head_dim / 2
  std::size_t window = 0;       ///< the sliding window of attention, in tokens; 0 is none
  std::size_t vocabulary = 0;
  bool tied = false;  ///< whether the output layer shares the embedding
  std::size_t sequence = 0;
  std::size_t experts = 0;  ///< 0 for a dense model
  std::size_t top_k = 1;
  std::size_t shared_ffn = 0;    ///< the width of the experts that every token visits
  std::size_t dense_layers = 0;  ///< the leading layers that have no experts
  std::size_t dense_ffn = 0;     ///< their width; 0 is `ffn`

  std::size_t tp = 1;
  std::size_t pp = 1;
  std::size_t cp = 1;
  std::size_t dp = 0;              ///< 0 takes the remaining ranks
  std::size_t ep = 1;              ///< a divisor of tp × cp × dp
  std::size_t expert_tp = 0;       ///< the ranks that share one expert; 0 is as many of tp as fit
  std::size_t virtual_stages = 1;  ///< chunks of layers on each stage, which are interleaved
  std::size_t microbatch = 1;      ///< sequences in one microbatch
  std::size_t microbatches = 0;    ///< of each replica; 0 follows from `batch`, or is 1
  std::size_t batch = 0;           ///< sequences of all replicas
  Sharding sharding = Sharding::none;
  std::size_t bucket_layers = 1;  ///< layers whose gradients or weights go in one call
  double skew = 1;                ///< see Workload::Call
  Recompute recompute = Recompute::none;
  Precision precision = Precision::bf16;
  Attention attention = Attention::flash;
  bool sequence_parallel = true;
  bool tp_overlap = false;
  bool dp_overlap = true;

  double gpu_flops = 0;     ///< sustained FLOP/s; with 0, operators are timed from the GPU's peaks
  std::string algorithm{};  ///< `auto` or `nccl`; by default `nccl` where hosts have GPUs
};

/// What one GPU of a pipeline stage holds at its peak.
struct StageMemory {
  Bytes state{};        ///< its share of the weights, the gradients and Adam's state
  Bytes activations{};  ///< of all microbatches in flight
  Bytes logits{};
  Bytes buffers{};  ///< whole weights and gradients of the buckets in use, where those are sharded
  Bytes reserve{};  ///< for the driver, the libraries and fragmentation

  Bytes total() const {
    return {state.value + activations.value + logits.value + buffers.value + reserve.value};
  }
};

struct TrainingStep {
  Training training;  ///< with every default filled in
  Workload workload;
  double parameters = 0;
  double tokens = 0;
  /// Weights, gradients and Adam's state on the GPU that has most; activations come on top.
  Bytes state_per_gpu{};
  std::vector<StageMemory> memory{};  ///< by pipeline stage
  Bytes memory_per_gpu{};             ///< the largest total of those
  bool fits = true;                   ///< also where the hosts state no `gpu_memory`
  double flops = 0;                   ///< of all GPUs, without recomputation
};

/// Throws InputError, with the reason, if the layout does not divide the model or the job.
TrainingStep plan_training(const Training& training, const PlacedJob& job);

}  // namespace tutti
