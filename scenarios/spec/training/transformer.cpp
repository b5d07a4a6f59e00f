#include "scenarios/spec/training/transformer.hpp"

#include "scenarios/spec/training/layout.hpp"

namespace tutti::scenarios {
namespace {

double parameters_in(const std::vector<WeightMatrix>& matrices) {
  double sum = 0;
  for (const auto [inputs, outputs] : matrices) sum += inputs * outputs;
  return sum;
}

}  // namespace

Transformer::Transformer(const Training& layout)
    : of(layout),
      tp(as_real(of.tp)),
      hidden(as_real(of.hidden)),
      tokens(as_real(of.microbatch * (of.sequence / of.cp))),
      outer_tokens(of.sequence_parallel ? tokens / tp : tokens),
      heads(as_real(of.heads) / tp),
      query_width(of.heads > 0 ? heads * as_real(of.head_dim + of.rope_dim) : hidden / tp),
      output_width(of.heads > 0 ? heads * as_real(of.head_dim) : hidden / tp),
      key_width(query_width * (of.heads > 0 ? as_real(of.kv_heads) / as_real(of.heads) : 1)),
      value_width(output_width * key_width / query_width),
      vocabulary(as_real(of.vocabulary) / tp) {
  if (of.experts == 0) return;
  expert_width = as_real(of.ffn / of.expert_tp);
  experts = as_real(of.experts / of.ep);
  expert_tokens = of.skew * as_real(of.top_k * of.expert_tp) * tokens / tp;
}

double Transformer::ffn_width(LayerKind kind) const {
  if (kind == LayerKind::experts) return as_real(of.shared_ffn) / tp;
  return as_real(of.experts > 0 ? of.dense_ffn : of.ffn) / tp;
}

// Source of the latent form: "DeepSeek-V2", arXiv:2405.04434, section 2.1.
std::vector<WeightMatrix> Transformer::attention_matrices() const {
  if (of.kv_rank == 0)
    return {{hidden, query_width + key_width + value_width}, {output_width, hidden}};
  const double q_rank = as_real(of.q_rank);
  return {{hidden, as_real(of.q_rank + of.kv_rank + of.rope_dim) / tp},
          {q_rank > 0 ? q_rank : hidden, query_width},
          {as_real(of.kv_rank), 2 * output_width},
          {output_width, hidden}};
}

std::vector<WeightMatrix> Transformer::ffn_matrices(double width) const {
  if (width == 0) return {};
  return {{hidden, (of.gated.value_or(false) ? 2 : 1) * width}, {width, hidden}};
}

Weights Transformer::weights_of(LayerKind kind) const {
  return {parameters_in(attention_matrices()) + parameters_in(ffn_matrices(ffn_width(kind))),
          kind == LayerKind::experts ? experts * parameters_in(ffn_matrices(expert_width)) : 0};
}

Weights Transformer::weights_on(const PipelineSchedule& schedule, std::size_t stage) const {
  LayerChunk all;
  for (std::size_t i = stage; i < schedule.chunks().size(); i += of.pp) {
    all.dense_layers += schedule.chunks()[i].dense_layers;
    all.expert_layers += schedule.chunks()[i].expert_layers;
  }
  const double ends = (stage == 0 ? 1 : 0) + (stage + 1 == of.pp ? 1 : 0);
  return (as_real(all.dense_layers) * weights_of(LayerKind::dense)) +
         (as_real(all.expert_layers) * weights_of(LayerKind::experts)) +
         ((of.tied && ends == 2 ? 1 : ends) * embedding());
}

double Transformer::parameters() const {
  const double dense_layers = as_real(dense_layers_of(of));
  const Weights all = (dense_layers * weights_of(LayerKind::dense)) +
                      ((as_real(of.layers) - dense_layers) * weights_of(LayerKind::experts)) +
                      ((of.tied ? 1 : 2) * embedding());
  return (all.dense * tp) + (all.experts * as_real(of.expert_tp * of.ep));
}

}  // namespace tutti::scenarios
