// Which layers each pipeline stage has, and the order of its forward and backward passes.
//
// Source: Narayanan et al., "Efficient large-scale language model training on GPU clusters using
// Megatron-LM", SC 2021, section 2.2.
#pragma once

#include <tutti/training.hpp>

namespace tutti::scenarios {

/// Consecutive layers on one stage. Distances count stages.
struct LayerChunk {
  std::size_t dense_layers = 0;
  std::size_t expert_layers = 0;
  Rank previous = 0;  ///< the distance to the chunk before; 0 if this one has the embedding
  Rank next = 0;      ///< the distance to the chunk after; 0 if this one has the output layer

  friend auto operator<=>(const LayerChunk&, const LayerChunk&) = default;
};

/// The microbatches that pass through one of a stage's chunks before it turns to the next.
std::size_t microbatches_in_a_round(const Training& layout);

/// One forward, one backward. A pass takes one microbatch through one chunk. In its slot k, a stage
/// makes forward pass k and then backward pass k - warmup, as far as those exist.
class PipelineSchedule {
 public:
  /// Of a completed layout.
  explicit PipelineSchedule(const Training& layout);

  /// In the order of the model. Chunk i is on stage i mod pp.
  const std::vector<LayerChunk>& chunks() const { return chunks_; }

  /// Of one stage in one direction.
  std::size_t passes() const { return passes_; }
  /// The passes after which the order of chunks repeats.
  std::size_t period() const { return round_ * virtual_stages_; }
  std::size_t warmup(std::size_t stage) const;

  /// These give an index in `chunks`.
  std::size_t forward_chunk(std::size_t stage, std::size_t pass) const;
  std::size_t backward_chunk(std::size_t stage, std::size_t pass) const;
  std::size_t microbatch_of(std::size_t pass) const;

  /// Whether this backward pass reduces its chunk's gradients.
  bool reduces(std::size_t pass) const;

 private:
  std::size_t stages_;
  std::size_t virtual_stages_;
  std::size_t round_;
  std::size_t passes_;
  Sharding sharding_;
  bool overlaps_;
  std::vector<LayerChunk> chunks_;
};

}  // namespace tutti::scenarios
