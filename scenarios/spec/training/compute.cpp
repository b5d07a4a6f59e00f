#include "scenarios/spec/training/compute.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/spec/training/layout.hpp"

namespace tutti::scenarios {
namespace {

// These are fitted to published training runs, and `benchmarks/training.sh refit` fits them again.
// The shares of FLOPs are those of a GPU of one PFLOP/s. A faster GPU has reached a smaller share.
constexpr topology::ComputeModel fitted_compute{.matmul = 0.636,
                                                .fp8 = 0.536,
                                                .flash = 0.296,
                                                .cudnn = 0.665,
                                                .memory = 0.723,
                                                .launch{0.905e-3}};
constexpr double fitted_exponent_of_peak = -0.231;
constexpr double max_default_share = 0.9;

// A fused kernel skips the scores that the causal mask hides, but only in whole tiles, and each row
// of tiles has a start and an end. Both are assumed to cost as much as this many more keys, in each
// of the kernels that context parallelism makes of one.
constexpr double attention_extra_keys = 256;

// Bytes that are read and written in a forward pass, for each element.
constexpr double bytes_per_hidden = 20;  // two norms and two residual sums
constexpr double bytes_per_score = 13;   // written, through softmax and dropout, and read
constexpr double bytes_per_routed = 8;   // sorted by expert, and back
constexpr double bytes_per_logit = 16;
// Adam reads the gradient twice, reads and writes its 12 bytes, writes the weight and clears the
// gradient.
constexpr double bytes_per_update = 32;

// A backward pass finds the gradients of both the inputs and the weights.
double cost_of(PassKind pass) { return pass == PassKind::forward ? 1 : 2; }

}  // namespace

topology::ComputeModel compute_model_of(const topology::GpuModel& gpu) {
  topology::ComputeModel model = gpu.compute;
  using Model = topology::ComputeModel;
  const double trend = std::pow(gpu.flops / 1e15, fitted_exponent_of_peak);
  for (double Model::* share : {&Model::matmul, &Model::fp8, &Model::flash, &Model::cudnn}) {
    if (model.*share == 0)
      model.*share = std::min(trend * fitted_compute.*share, max_default_share);
  }
  if (model.memory == 0) model.memory = fitted_compute.memory;
  if (model.launch.value == 0) model.launch = fitted_compute.launch;
  return model;
}

ComputeTimer::ComputeTimer(const Transformer& model, const topology::GpuModel& gpu)
    : model_(model),
      of_(model.of),
      gpu_(gpu),
      shares_(compute_model_of(gpu)),
      has_stated_rate_(of_.gpu_flops > 0) {}

LayerTimes ComputeTimer::layer(LayerKind kind, PassKind pass) const {
  const double cost = cost_of(pass);
  const double width = model_.ffn_width(kind);
  const double per_width = of_.gated.value_or(false) ? 6 : 4;
  // Queries and keys are read and written once more, to encode their positions.
  const double inner = (per_width * width) + (4 * (model_.query_width + model_.key_width));
  LayerTimes times{
      .attention = attention(pass),
      .products = cost * (products(model_.tokens, model_.attention_matrices()) +
                          products(model_.tokens, model_.ffn_matrices(width))),
      .experts{},
      .rest = cost * through_memory((bytes_per_hidden * model_.hidden * model_.outer_tokens) +
                                    (inner * model_.tokens))};
  if (pass == PassKind::backward && of_.recompute == Recompute::selective)
    times.attention += attention(PassKind::forward);
  if (kind == LayerKind::experts) {
    const Seconds each =
        products(model_.expert_tokens / model_.experts, model_.ffn_matrices(model_.expert_width));
    const double bytes = (bytes_per_routed * model_.hidden) + (per_width * model_.expert_width);
    times.experts = cost * ((model_.experts * each) + through_memory(bytes * model_.expert_tokens));
  }
  // A pass takes at least as long as the host needs to launch its kernels.
  if (!has_stated_rate_) times.rest += std::max((cost * shares_.launch) - times.all(), Seconds{});
  return times;
}

Seconds ComputeTimer::logits(PassKind pass) const {
  if (of_.vocabulary == 0) return {};
  return (cost_of(pass) *
          product(model_.tokens, {model_.hidden, model_.vocabulary}, shares_.matmul * gpu_.flops)) +
         through_memory(bytes_per_logit * model_.tokens * model_.vocabulary);
}

Seconds ComputeTimer::optimizer(Weights weights) const {
  if (of_.sharding == Sharding::none) return through_memory(bytes_per_update * weights.all());
  return through_memory(bytes_per_update * ((weights.dense / as_real(dense_replicas(of_))) +
                                            (weights.experts / as_real(expert_replicas(of_)))));
}

Seconds ComputeTimer::through_memory(double bytes) const {
  return {has_stated_rate_ ? 0 : bytes / (shares_.memory * gpu_.memory_bandwidth.value)};
}

// The time to read and write the operands is added, so small products reach a lower rate.
Seconds ComputeTimer::product(double rows, WeightMatrix matrix, double rate) const {
  const double weights = matrix.inputs * matrix.outputs;
  return Seconds{2 * rows * weights / (has_stated_rate_ ? of_.gpu_flops : rate)} +
         through_memory(2 * (weights + (rows * (matrix.inputs + matrix.outputs))));
}

Seconds ComputeTimer::products(double rows, const std::vector<WeightMatrix>& matrices) const {
  const double rate =
      of_.precision == Precision::fp8 ? shares_.fp8 * gpu_.fp8_flops : shares_.matmul * gpu_.flops;
  Seconds sum;
  for (const WeightMatrix matrix : matrices) sum += product(rows, matrix, rate);
  return sum;
}

Seconds ComputeTimer::attention(PassKind pass) const {
  const double keys = as_real(of_.sequence);
  const double flops_per_key = 2 * model_.tokens * (model_.query_width + model_.output_width);
  const double window = of_.window > 0 ? std::min(as_real(of_.window), keys) : keys;
  if (has_stated_rate_) return {cost_of(pass) * flops_per_key * window / of_.gpu_flops};
  if (of_.attention == Attention::plain) {
    return cost_of(pass) * (Seconds{flops_per_key * keys / (shares_.matmul * gpu_.flops)} +
                            through_memory(bytes_per_score * model_.heads * model_.tokens * keys));
  }
  // The backward kernel computes the scores again: five products for the forward one's two.
  const double cost = pass == PassKind::forward ? 1 : 2.5;
  const double share = of_.attention == Attention::flash ? shares_.flash : shares_.cudnn;
  const double unmasked = window - (window * window / keys / 2);
  const double extra = attention_extra_keys * as_real(of_.cp);
  return {cost * flops_per_key * (unmasked + extra) / (share * gpu_.flops)};
}

double flops_of(const Training& layout) {
  Training counted = layout;
  counted.gpu_flops = 1;
  counted.skew = 1;
  const Transformer model{counted};
  const ComputeTimer timer{model, {}};
  const double dense = as_real(dense_layers_of(layout));
  Seconds forward = timer.logits(PassKind::forward) +
                    (dense * timer.layer(LayerKind::dense, PassKind::forward).all());
  if (layout.experts > 0) {
    forward +=
        (as_real(layout.layers) - dense) * timer.layer(LayerKind::experts, PassKind::forward).all();
  }
  return 3 * forward.value * as_real(layout.microbatches) *
         as_real(layout.tp * dense_replicas(layout));
}

}  // namespace tutti::scenarios
