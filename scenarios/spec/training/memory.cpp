// Sources: Rajbhandari et al., "ZeRO: memory optimizations toward training trillion parameter
// models", SC 2020; Korthikanti et al., "Reducing activation recomputation in large transformer
// models", MLSys 2023, section 4.
#include "scenarios/spec/training/memory.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/spec/training/layout.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {
namespace {

// Assumed for the driver's context, NCCL's buffers, workspaces and fragmentation.
constexpr Bytes gpu_reserve{std::uint64_t{5} << 30U};

// Five of these still add up within 64 bits.
Bytes whole_bytes(double bytes) {
  return {static_cast<std::uint64_t>(std::min(std::ceil(bytes), 0x1p60))};
}

// Each parameter has 2 bytes of weight, 2 of gradient, and 12 for Adam in 32 bits.
double state_bytes(const Training& layout, Weights weights) {
  constexpr std::array<double, 4> sharded_bytes{0, 12, 14, 16};
  const double sharded = sharded_bytes[static_cast<std::size_t>(layout.sharding)];
  const auto each = [&](std::size_t replicas) {
    return 16 - sharded + (sharded / as_real(replicas));
  };
  return (weights.dense * each(dense_replicas(layout))) +
         (weights.experts * each(expert_replicas(layout)));
}

// What a forward pass through one layer leaves for the backward pass.
double activation_bytes(const Transformer& model, LayerKind kind, bool with_scores) {
  const Training& of = model.of;
  // The inputs of the two norms and of the two blocks, and two dropout masks of one byte. Gated
  // models are trained without dropout.
  const bool gated = of.gated.value_or(false);
  const double outer = (gated ? 8 : 10) * model.hidden * model.outer_tokens;
  const double attention = 2 * (model.query_width + model.key_width + model.value_width +
                                model.output_width + (2 * as_real(of.q_rank + of.kv_rank)));
  // The softmax's output, its dropout mask, and the dropout's output.
  const double scores = with_scores ? 5 * model.heads * as_real(of.sequence) : 0;
  const double per_width = gated ? 6 : 4;
  const double routed = kind == LayerKind::experts ? model.expert_tokens : 0;
  return outer + (model.tokens * (attention + scores + (per_width * model.ffn_width(kind)))) +
         (routed * ((4 * model.hidden) + (per_width * model.expert_width)));
}

class MemoryCounter {
 public:
  MemoryCounter(const Transformer& model, const PipelineSchedule& schedule)
      : model_(model), of_(model.of), schedule_(schedule) {}

  StageMemory on(std::size_t stage) const {
    // The logits and their gradients have 16 bits, and the loss keeps a copy in 32.
    const double logits = stage + 1 == of_.pp ? 8 * model_.tokens * model_.vocabulary : 0;
    return {.state = whole_bytes(state_bytes(of_, model_.weights_on(schedule_, stage))),
            .activations = whole_bytes(most_in_flight(stage) + being_recomputed()),
            .logits = whole_bytes(logits),
            .buffers = whole_bytes(unsharded_buckets()),
            .reserve = gpu_reserve};
  }

 private:
  double kept_by(LayerKind kind) const {
    if (of_.recompute == Recompute::full) return 2 * model_.hidden * model_.outer_tokens;
    return activation_bytes(model_, kind, has_scores() && of_.recompute == Recompute::none);
  }

  bool has_scores() const { return of_.attention == Attention::plain; }
  LayerKind largest_kind() const { return of_.experts > 0 ? LayerKind::experts : LayerKind::dense; }

  double being_recomputed() const {
    const double whole = activation_bytes(model_, largest_kind(), has_scores());
    return of_.recompute == Recompute::full ? whole : whole - kept_by(largest_kind());
  }

  // The order of passes repeats, so the peak comes within one period after the warm-up.
  double most_in_flight(std::size_t stage) const {
    const double dense = kept_by(LayerKind::dense);
    const double experts = kept_by(LayerKind::experts);
    const auto kept_in = [&](std::size_t index) {
      const LayerChunk& chunk = schedule_.chunks()[index];
      return (as_real(chunk.dense_layers) * dense) + (as_real(chunk.expert_layers) * experts);
    };
    const std::size_t warmup = schedule_.warmup(stage);
    const std::size_t slots = std::min(schedule_.passes(), warmup + schedule_.period());
    double held = 0;
    double most = 0;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      held += kept_in(schedule_.forward_chunk(stage, slot));
      most = std::max(most, held);
      if (slot >= warmup) held -= kept_in(schedule_.backward_chunk(stage, slot - warmup));
    }
    return most;
  }

  // One bucket is in use while another is under way.
  double unsharded_buckets() const {
    if (of_.sharding < Sharding::gradients || dense_replicas(of_) == 1) return 0;
    const double layers = as_real(std::min(of_.bucket_layers, of_.layers));
    const double bucket =
        std::max(layers * model_.weights_of(largest_kind()).all(), model_.embedding().all());
    return 2 * bucket * (of_.sharding == Sharding::full ? 4 : 2);
  }

  const Transformer& model_;
  const Training& of_;
  const PipelineSchedule& schedule_;
};

}  // namespace

std::vector<StageMemory> memory_of(const Transformer& model, const PipelineSchedule& schedule) {
  const MemoryCounter counter{model, schedule};
  std::vector<StageMemory> stages;
  for (std::size_t stage = 0; stage < model.of.pp; ++stage) stages.push_back(counter.on(stage));
  return stages;
}

std::size_t fullest_stage(const std::vector<StageMemory>& stages) {
  return std::ranges::max_element(stages, {}, &StageMemory::total) - stages.begin();
}

bool fits_in_gpu(Bytes memory, const Cluster& cluster) {
  const Bytes size = topology::host_model(cluster).gpus.memory;
  return size.value == 0 || memory <= size;
}

}  // namespace tutti::scenarios
