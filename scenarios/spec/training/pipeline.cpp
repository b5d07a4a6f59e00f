#include "scenarios/spec/training/pipeline.hpp"

#include <algorithm>

#include "scenarios/spec/training/layout.hpp"

namespace tutti::scenarios {

// A round must be as long as the pipeline, or the first stage would wait for the last.
std::size_t microbatches_in_a_round(const Training& layout) {
  if (layout.virtual_stages == 1) return 1;
  std::size_t round = std::min(layout.pp, layout.microbatches);
  while (layout.microbatches % round != 0) ++round;
  return round;
}

PipelineSchedule::PipelineSchedule(const Training& layout)
    : stages_(layout.pp),
      virtual_stages_(layout.virtual_stages),
      round_(microbatches_in_a_round(layout)),
      passes_(layout.microbatches * virtual_stages_),
      sharding_(layout.sharding),
      overlaps_(layout.dp_overlap) {
  const std::size_t count = stages_ * virtual_stages_;
  const std::size_t shorter = count - (layout.layers % count);
  const auto around = static_cast<Rank>(stages_ - 1);
  std::size_t dense_left = dense_layers_of(layout);
  for (std::size_t i = 0; i < count; ++i) {
    // The last chunk is the first to get a layer less, because it has the output layer. Then come
    // the first chunks, whose stages keep the most activations.
    const std::size_t layers = (layout.layers / count) + ((i + 1) % count < shorter ? 0 : 1);
    const std::size_t dense = std::min(layers, dense_left);
    dense_left -= dense;
    chunks_.push_back({dense, layers - dense, i % stages_ == 0 ? around : -1,
                       (i + 1) % stages_ == 0 ? -around : 1});
  }
  chunks_.front().previous = 0;
  chunks_.back().next = 0;
}

std::size_t PipelineSchedule::warmup(std::size_t stage) const {
  const std::size_t later = stages_ - 1 - stage;
  return std::min(passes_,
                  virtual_stages_ == 1 ? later : (2 * later) + ((virtual_stages_ - 1) * round_));
}

std::size_t PipelineSchedule::forward_chunk(std::size_t stage, std::size_t pass) const {
  return (pass % period() / round_ * stages_) + stage;
}

std::size_t PipelineSchedule::backward_chunk(std::size_t stage, std::size_t pass) const {
  return ((virtual_stages_ - 1 - (pass % period() / round_)) * stages_) + stage;
}

std::size_t PipelineSchedule::microbatch_of(std::size_t pass) const {
  return (pass / period() * round_) + (pass % round_);
}

bool PipelineSchedule::reduces(std::size_t pass) const {
  if (sharding_ == Sharding::full) return true;
  if ((pass + 1) % round_ != 0) return false;
  return sharding_ == Sharding::gradients || (overlaps_ && pass + period() >= passes_);
}

}  // namespace tutti::scenarios
