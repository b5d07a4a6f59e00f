// The shapes of a transformer's layers, as one GPU of a layout sees them.
#pragma once

#include "scenarios/spec/training/pipeline.hpp"

namespace tutti::scenarios {

enum class LayerKind : std::uint8_t { dense, experts };

struct WeightMatrix {
  double inputs = 0;
  double outputs = 0;
};

/// Parameters on one GPU, by the ranks that hold copies of them.
struct Weights {
  double dense = 0;    ///< all data-parallel and context-parallel ranks
  double experts = 0;  ///< those with the same experts

  double all() const { return dense + experts; }
  friend Weights operator+(Weights a, Weights b) {
    return {a.dense + b.dense, a.experts + b.experts};
  }
  friend Weights operator*(double times, Weights each) {
    return {times * each.dense, times * each.experts};
  }
  friend auto operator<=>(const Weights&, const Weights&) = default;
};

inline double as_real(std::size_t count) { return static_cast<double>(count); }

/// Norms, biases and routers are left out: they are a few parameters in ten thousand.
struct Transformer {
  /// Of a completed layout, which must outlive this.
  explicit Transformer(const Training& layout);

  /// The inner width of the part of a layer that every token visits; 0 if it has none.
  double ffn_width(LayerKind kind) const;
  std::vector<WeightMatrix> attention_matrices() const;
  std::vector<WeightMatrix> ffn_matrices(double width) const;

  Weights weights_of(LayerKind kind) const;
  Weights embedding() const { return {hidden * vocabulary}; }
  Weights weights_on(const PipelineSchedule& schedule, std::size_t stage) const;
  /// Of the whole model.
  double parameters() const;

  const Training& of;
  double tp;
  double hidden;
  double tokens;        ///< of a microbatch
  double outer_tokens;  ///< the share of those that norms and residuals see
  double heads;
  double query_width;  ///< of all heads on this GPU; likewise the next four
  double output_width;
  double key_width;
  double value_width;
  double vocabulary;
  double expert_width = 0;
  double experts = 0;
  double expert_tokens = 0;  ///< that they get together, on the busiest GPU
};

}  // namespace tutti::scenarios
