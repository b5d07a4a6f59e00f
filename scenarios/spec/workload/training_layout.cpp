#include "scenarios/spec/workload/training_layout.hpp"

#include <fmt/core.h>

#include <array>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/workload/fault.hpp"

namespace tutti::scenarios {
namespace {

// The product of any three fits 64 bits.
constexpr std::size_t max_training_count = std::size_t{1} << 21U;

void require(bool holds, const std::string& key, const std::string& reason) {
  if (!holds) throw FaultAt{{key}, reason};
}

void require_divisor(const std::string& key, std::size_t divisor, std::size_t whole,
                     std::string_view what) {
  require(whole % divisor == 0, key, fmt::format("{} does not divide {} {}", divisor, what, whole));
}

void check_counts(const Training& training) {
  for (const auto& [key, member, least] : training_counts()) {
    require(training.*member >= least && training.*member <= max_training_count, std::string{key},
            fmt::format("give a number from {} to the limit of {}", least, max_training_count));
  }
  require(training.gpu_flops >= 1e6, "gpu_flops",
          "give the rate that one GPU sustains, such as 500TFLOPS; the least is 1MFLOPS");
}

void complete_model(Training& model) {
  model.gated = model.gated.value_or(model.ffn > 0);
  if (model.ffn == 0) model.ffn = 4 * model.hidden;
  require(model.heads > 0 || model.kv_heads == 0, "kv_heads", "it needs 'heads' beside it");
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.heads > 0) require_divisor("kv_heads", model.kv_heads, model.heads, "heads");
  if (model.experts > 0) {
    require(model.top_k <= model.experts, "top_k",
            fmt::format("a token cannot go to more than the {} experts", model.experts));
    return;
  }
  const std::string dense = "the model has no experts; set 'experts'";
  require(model.top_k == 1, "top_k", dense);
  require(model.ep == 1, "ep", dense);
  require(model.skew == 1, "skew", dense);
}

void complete_layout(Training& layout, std::size_t ranks) {
  const std::size_t replica = layout.tp * layout.pp;
  if (layout.dp == 0) {
    require(ranks % replica == 0, layout.pp > 1 ? "pp" : "tp",
            fmt::format("tp {} × pp {} does not divide the job's {} ranks", layout.tp, layout.pp,
                        ranks));
    layout.dp = ranks / replica;
  }
  require(replica * layout.dp == ranks, "dp",
          fmt::format("tp {} × pp {} × dp {} makes {} ranks, but the job has {}", layout.tp,
                      layout.pp, layout.dp, replica * layout.dp, ranks));
  require_divisor("tp", layout.tp, layout.heads, "heads");
  require_divisor("tp", layout.tp, layout.hidden, "hidden");
  require_divisor("tp", layout.tp, layout.ffn, "ffn");
  require(layout.kv_heads % layout.tp == 0 || layout.tp % layout.kv_heads == 0, "tp",
          fmt::format("{} is no divisor or multiple of kv_heads {}", layout.tp, layout.kv_heads));
  require_divisor("pp", layout.pp, layout.layers, "layers");
  require_divisor("ep", layout.ep, layout.experts, "experts");
  require_divisor("ep", layout.ep, layout.dp, "dp");
  require(layout.skew >= 1 && layout.skew <= static_cast<double>(layout.ep), "skew",
          fmt::format("it is not from 1 to ep {}", layout.ep));
  require(layout.layers / layout.pp % layout.bucket_layers == 0, "bucket_layers",
          fmt::format("{} does not divide the {} layers of a stage", layout.bucket_layers,
                      layout.layers / layout.pp));
}

void complete_batch(Training& training) {
  const std::size_t at_once = training.dp * training.microbatch;
  if (training.batch > 0) {
    const std::string product =
        fmt::format("dp {} × microbatch {}", training.dp, training.microbatch);
    require(training.batch % at_once == 0, "batch",
            fmt::format("{} does not divide {}", product, training.batch));
    if (training.microbatches == 0) training.microbatches = training.batch / at_once;
    require(training.batch == at_once * training.microbatches, "batch",
            fmt::format("it differs from {} × microbatches {}", product, training.microbatches));
  }
  if (training.microbatches == 0) training.microbatches = 1;
  training.batch = at_once * training.microbatches;
}

}  // namespace

std::span<const TrainingCount> training_counts() {
  static constexpr auto counts =
      std::to_array<TrainingCount>({{"layers", &Training::layers, 1},
                                    {"hidden", &Training::hidden, 1},
                                    {"ffn", &Training::ffn, 0},
                                    {"heads", &Training::heads, 0},
                                    {"kv_heads", &Training::kv_heads, 0},
                                    {"vocabulary", &Training::vocabulary, 0},
                                    {"sequence", &Training::sequence, 1},
                                    {"experts", &Training::experts, 0},
                                    {"top_k", &Training::top_k, 1},
                                    {"tp", &Training::tp, 1},
                                    {"pp", &Training::pp, 1},
                                    {"dp", &Training::dp, 0},
                                    {"ep", &Training::ep, 1},
                                    {"microbatch", &Training::microbatch, 1},
                                    {"microbatches", &Training::microbatches, 0},
                                    {"batch", &Training::batch, 0},
                                    {"bucket_layers", &Training::bucket_layers, 1}});
  return counts;
}

Training completed(Training training, const PlacedJob& job) {
  check_counts(training);
  complete_model(training);
  complete_layout(training, job.ranks());
  complete_batch(training);
  const bool has_gpus = job.cluster().gpus() > 0;
  if (training.algorithm.empty()) training.algorithm = has_gpus ? "nccl" : "auto";
  training.algorithm = detail::to_lower(training.algorithm);
  require(training.algorithm == "auto" || training.algorithm == "nccl", "algorithm",
          "write auto or nccl; for others, edit what --print-workload gives");
  require(training.algorithm == "auto" || has_gpus, "algorithm",
          "the hosts have no GPUs; set host.gpus, or a preset such as host=dgx-h100");
  return training;
}

}  // namespace tutti::scenarios
