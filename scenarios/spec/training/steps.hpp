// The compute and the collectives of one pass through a chunk of layers, and of the step's end.
#pragma once

#include "scenarios/spec/training/compute.hpp"

namespace tutti::scenarios {

using StepList = std::vector<Workload::Step>;

StepList operator+(StepList first, const StepList& second);
StepList repeated(std::size_t count, const StepList& steps);

/// The name of the reductions that overlap later passes, until the step's end.
inline constexpr const char* late_reductions = "gradients";

class StepWriter {
 public:
  /// `model` must outlive this.
  StepWriter(const Transformer& model, const topology::GpuModel& gpu);

  /// In Megatron-LM's order, where the ranks that communicate most are closest.
  const std::vector<Workload::Group>& groups() const { return groups_; }

  StepList forward(const LayerChunk& chunk) const;
  StepList backward(const LayerChunk& chunk, bool reduces) const;
  /// What follows the last backward pass on a stage with these weights.
  StepList update(Weights weights) const;
  /// Waits for the late reductions, if the layout has any.
  StepList await_reductions() const;

  /// The activations that one rank passes to the next stage.
  Bytes transfer_size() const;

 private:
  /// Equal buckets of layers.
  struct Buckets {
    LayerKind kind;
    std::size_t layers;
    std::size_t count;
  };

  std::vector<Buckets> buckets_of(const LayerChunk& chunk) const;
  Weights weights_of(const Buckets& buckets) const;
  StepList gathering_forward(const Buckets& buckets) const;
  StepList reducing_backward(const Buckets& buckets) const;
  StepList behind(const StepList& calls, const StepList& work) const;

  StepList backward_layers(LayerKind kind, std::size_t count) const;
  StepList layers(LayerKind kind, std::size_t count, PassKind pass, const char* name) const;
  StepList tensor_block(Seconds products, Seconds rest, const char* name) const;
  StepList attention_over_context(Seconds time, PassKind pass, const char* name) const;
  StepList routed_experts(Seconds time, const char* name) const;

  StepList transfer(Rank to, Rank from) const;
  StepList reduce(Weights weights, const char* async) const;
  StepList gather(Weights weights) const;
  StepList among_replicas(Collective collective, Weights weights, const char* async) const;
  /// Nothing if the group has one rank.
  StepList call(Collective collective, double elements, std::string_view name,
                const Workload::Dimensions& group, const char* async = "") const;

  const Transformer& model_;
  const Training& of_;
  ComputeTimer timer_;
  std::vector<Workload::Group> groups_;
  // The dimensions of each kind of group. Those of one rank are left out.
  Workload::Dimensions tp_;
  Workload::Dimensions cp_;
  Workload::Dimensions replicas_;
  Workload::Dimensions expert_tp_;
  Workload::Dimensions ep_;
  Workload::Dimensions expert_replicas_;
};

}  // namespace tutti::scenarios
