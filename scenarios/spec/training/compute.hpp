// How long a GPU computes for each part of a training step.
#pragma once

#include "scenarios/spec/training/transformer.hpp"
#include "sim/model/host.hpp"

namespace tutti::scenarios {

enum class PassKind : std::uint8_t { forward, backward };

/// One layer's pass over one microbatch, divided by the communication that each part can hide.
struct LayerTimes {
  Seconds attention;  ///< the scores and their weighted sum
  Seconds products;   ///< with the weights that tensor parallelism divides
  Seconds experts;    ///< the routed ones, on the busiest GPU
  Seconds rest;

  Seconds all() const { return attention + products + experts + rest; }
};

/// The GPU's own values, and the fitted defaults for those that it does not state.
topology::ComputeModel compute_model_of(const topology::GpuModel& gpu);

/// With a stated `gpu_flops`, every time is FLOPs over that rate.
class ComputeTimer {
 public:
  /// `model` must outlive this.
  ComputeTimer(const Transformer& model, const topology::GpuModel& gpu);

  LayerTimes layer(LayerKind kind, PassKind pass) const;
  /// The output layer and the loss.
  Seconds logits(PassKind pass) const;
  Seconds optimizer(Weights weights) const;

 private:
  Seconds through_memory(double bytes) const;
  Seconds product(double rows, WeightMatrix matrix, double rate) const;
  Seconds products(double rows, const std::vector<WeightMatrix>& matrices) const;
  Seconds attention(PassKind pass) const;

  const Transformer& model_;
  const Training& of_;
  topology::GpuModel gpu_;
  topology::ComputeModel shares_;
  bool has_stated_rate_;
};

/// Of all GPUs in one step, counted as for a stated `gpu_flops`, without recomputation or skew.
double flops_of(const Training& layout);

}  // namespace tutti::scenarios
