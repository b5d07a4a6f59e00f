#include "scenarios/spec/training/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/training/pipeline.hpp"
#include "scenarios/spec/workload/fault.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_pipeline_chunks = 4096;
constexpr std::size_t max_passes_in_a_round = std::size_t{1} << 20U;

// A search checks thousands of layouts, so a reason is formatted only if it is needed.
template <class... Values>
void require(bool holds, std::string_view key, fmt::format_string<const Values&...> reason,
             const Values&... values) {
  if (!holds) throw FaultAt{{std::string{key}}, fmt::format(reason, values...)};
}

void require_divisor(std::string_view key, std::size_t divisor, std::size_t whole,
                     std::string_view what) {
  require(whole % divisor == 0, key, "{} does not divide {} {}", divisor, what, whole);
}

void check_counts(const Training& training) {
  for (const auto& [key, member, least] : training_counts()) {
    require(training.*member >= least && training.*member <= max_training_count, key,
            "give a number from {} to the limit of {}", least, max_training_count);
  }
}

void check_rate(const Training& training, const topology::GpuModel& gpu) {
  const bool fp8 = training.precision == Precision::fp8;
  if (training.gpu_flops == 0) {
    require(gpu.flops > 0 && gpu.memory_bandwidth.value > 0, "gpu_flops",
            "the hosts state no peak rate; give 'gpu_flops', the rate that one GPU sustains, or "
            "set host.gpu_flops and host.gpu_memory_bandwidth, as a preset such as host=dgx-h100 "
            "does");
  } else {
    require(training.gpu_flops >= 1e6, "gpu_flops",
            "give the rate that one GPU sustains, such as 500TFLOPS; the least is 1MFLOPS");
  }
  if (gpu.flops == 0) return;
  require(!fp8 || gpu.fp8_flops > 0, "precision",
          "these GPUs have no FP8; if they do, set host.gpu_fp8_flops");
  const double peak = fp8 ? gpu.fp8_flops : gpu.flops;
  require(training.gpu_flops <= peak, "gpu_flops",
          "{:.4g} TFLOP/s is above the GPU's dense {} peak of {:.4g} TFLOP/s",
          training.gpu_flops / 1e12, fp8 ? "8-bit" : "16-bit", peak / 1e12);
}

void complete_attention(Training& model) {
  if (model.heads == 0) {
    const char* needs = "this key also needs 'heads'";
    require(model.kv_heads == 0, "kv_heads", "{}", needs);
    require(model.head_dim == 0, "head_dim", "{}", needs);
    require(model.kv_rank == 0, "kv_rank", "{}", needs);
    require(model.attention != Attention::plain, "attention", "plain attention also needs 'heads'");
  } else {
    if (model.kv_heads == 0) model.kv_heads = model.heads;
    require_divisor("kv_heads", model.kv_heads, model.heads, "heads");
    if (model.head_dim == 0) model.head_dim = (model.hidden + model.heads - 1) / model.heads;
  }
  if (model.kv_rank == 0) {
    require(model.q_rank == 0, "q_rank", "latent attention needs 'kv_rank' too");
    require(model.rope_dim == 0, "rope_dim", "latent attention needs 'kv_rank' too");
    return;
  }
  require(model.kv_heads == model.heads, "kv_heads",
          "latent attention has keys and values for each of the {} heads", model.heads);
  if (model.rope_dim == 0) model.rope_dim = model.head_dim / 2;
}

void complete_feed_forward(Training& model) {
  model.gated = model.gated.value_or(model.ffn > 0);
  if (model.ffn == 0) model.ffn = 4 * model.hidden;
  if (model.experts == 0) {
    for (const auto& [key, is_default] : {std::pair{"top_k", model.top_k == 1},
                                          {"ep", model.ep == 1},
                                          {"skew", model.skew == 1},
                                          {"expert_tp", model.expert_tp == 0},
                                          {"shared_ffn", model.shared_ffn == 0},
                                          {"dense_layers", model.dense_layers == 0},
                                          {"dense_ffn", model.dense_ffn == 0}})
      require(is_default, key, "the model has no experts; set 'experts'");
    return;
  }
  require(model.top_k <= model.experts, "top_k", "a token cannot go to more than the {} experts",
          model.experts);
  require(model.dense_layers < model.layers, "dense_layers",
          "{} leaves none of the {} layers for the experts", model.dense_layers, model.layers);
  if (model.dense_layers > 0 && model.dense_ffn == 0) model.dense_ffn = model.ffn;
}

void complete_grid(Training& layout, std::size_t ranks) {
  const std::size_t replica = layout.tp * layout.cp * layout.pp;
  const auto product = [&] {
    return fmt::format("tp {} × {}pp {}", layout.tp,
                       layout.cp > 1 ? fmt::format("cp {} × ", layout.cp) : "", layout.pp);
  };
  if (layout.dp == 0 && ranks % replica != 0) {
    throw FaultAt{{layout.pp > 1   ? "pp"
                   : layout.cp > 1 ? "cp"
                                   : "tp"},
                  fmt::format("{} does not divide the job's {} ranks", product(), ranks)};
  }
  if (layout.dp == 0) layout.dp = ranks / replica;
  if (ranks % replica != 0 || layout.dp != ranks / replica) {
    throw FaultAt{
        {"dp"},
        fmt::format("{} × dp {} makes {:.0f} ranks, but the job has {}", product(), layout.dp,
                    static_cast<double>(replica) * static_cast<double>(layout.dp), ranks)};
  }
  require_divisor("tp", layout.tp, layout.heads, "heads");
  require_divisor("tp", layout.tp, layout.hidden, "hidden");
  require_divisor("tp", layout.tp, layout.experts == 0 ? layout.ffn : 0, "ffn");
  require_divisor("tp", layout.tp, layout.shared_ffn, "shared_ffn");
  require_divisor("tp", layout.tp, layout.dense_ffn, "dense_ffn");
  require(layout.kv_heads % layout.tp == 0 || layout.tp % layout.kv_heads == 0, "tp",
          "{} is neither a divisor nor a multiple of kv_heads {}", layout.tp, layout.kv_heads);
  require_divisor("cp", layout.cp, layout.sequence, "sequence");
}

void complete_experts(Training& layout) {
  if (layout.experts == 0) return;
  const std::size_t stage = layout.tp * layout.cp * layout.dp;
  require_divisor("ep", layout.ep, layout.experts, "experts");
  require_divisor("ep", layout.ep, stage, stage == layout.dp ? "dp" : "tp × cp × dp");
  const std::size_t widest = std::gcd(layout.tp, stage / layout.ep);
  const char* key = layout.expert_tp == 0 ? "tp" : "expert_tp";
  if (layout.expert_tp == 0) layout.expert_tp = widest;
  require(widest % layout.expert_tp == 0, key, "{} does not divide both tp {} and {} ranks / ep {}",
          layout.expert_tp, layout.tp, stage, layout.ep);
  require_divisor(key, layout.expert_tp, layout.ffn, "ffn");
  require(layout.skew >= 1 && layout.skew <= static_cast<double>(layout.ep), "skew",
          "give a number from 1 to ep {}", layout.ep);
}

void complete_batch(Training& training) {
  const std::size_t at_once = training.dp * training.microbatch;
  if (training.batch > 0) {
    require(training.batch % at_once == 0, "batch", "dp {} × microbatch {} does not divide {}",
            training.dp, training.microbatch, training.batch);
    if (training.microbatches == 0) training.microbatches = training.batch / at_once;
    require(training.batch / at_once == training.microbatches, "batch",
            "{} differs from dp {} × microbatch {} × microbatches {}", training.batch, training.dp,
            training.microbatch, training.microbatches);
  }
  if (training.microbatches == 0) training.microbatches = 1;
  training.batch = at_once * training.microbatches;
}

void check_pipeline(const Training& layout) {
  const bool interleaved = layout.virtual_stages > 1;
  const char* key = interleaved ? "virtual_stages" : "pp";
  const std::size_t chunks = layout.pp * layout.virtual_stages;
  require(!interleaved || layout.pp > 1, key, "interleaving needs a pipeline; set 'pp'");
  // The embedding and the output layer may each have a chunk to themselves.
  require(chunks <= layout.layers + 2, key,
          "{} stages{} are too many for {} layers, the embedding and the output layer", layout.pp,
          interleaved ? fmt::format(" of {} chunks", layout.virtual_stages) : "", layout.layers);
  require(chunks <= max_pipeline_chunks, key, "pp × virtual_stages is above the limit of {}",
          max_pipeline_chunks);
  const std::size_t round = microbatches_in_a_round(layout);
  require(chunks * round <= max_passes_in_a_round, key,
          "pp × virtual_stages × a round of {} microbatches is above the limit of {}", round,
          max_passes_in_a_round);
}

}  // namespace

std::span<const TrainingCount> training_counts() {
  static constexpr auto counts =
      std::to_array<TrainingCount>({{"layers", &Training::layers, 1},
                                    {"hidden", &Training::hidden, 1},
                                    {"ffn", &Training::ffn, 0},
                                    {"heads", &Training::heads, 0},
                                    {"kv_heads", &Training::kv_heads, 0},
                                    {"head_dim", &Training::head_dim, 0},
                                    {"q_rank", &Training::q_rank, 0},
                                    {"kv_rank", &Training::kv_rank, 0},
                                    {"rope_dim", &Training::rope_dim, 0},
                                    {"window", &Training::window, 0},
                                    {"vocabulary", &Training::vocabulary, 0},
                                    {"sequence", &Training::sequence, 1},
                                    {"experts", &Training::experts, 0},
                                    {"top_k", &Training::top_k, 1},
                                    {"shared_ffn", &Training::shared_ffn, 0},
                                    {"dense_layers", &Training::dense_layers, 0},
                                    {"dense_ffn", &Training::dense_ffn, 0},
                                    {"tp", &Training::tp, 1},
                                    {"pp", &Training::pp, 1},
                                    {"cp", &Training::cp, 1},
                                    {"dp", &Training::dp, 0},
                                    {"ep", &Training::ep, 1},
                                    {"expert_tp", &Training::expert_tp, 0},
                                    {"virtual_stages", &Training::virtual_stages, 1},
                                    {"microbatch", &Training::microbatch, 1},
                                    {"microbatches", &Training::microbatches, 0},
                                    {"batch", &Training::batch, 0},
                                    {"bucket_layers", &Training::bucket_layers, 1}});
  return counts;
}

const TrainingCount& training_count(std::string_view key) {
  return *std::ranges::find(training_counts(), key, &TrainingCount::key);
}

Training completed(Training training, const PlacedJob& job) {
  check_counts(training);
  check_rate(training, topology::host_model(job.cluster()).gpus);
  complete_attention(training);
  complete_feed_forward(training);
  complete_grid(training, job.ranks());
  complete_experts(training);
  complete_batch(training);
  check_pipeline(training);
  const bool has_gpus = job.cluster().gpus() > 0;
  if (training.algorithm.empty()) training.algorithm = has_gpus ? "nccl" : "auto";
  training.algorithm = detail::to_lower(training.algorithm);
  require(training.algorithm == "auto" || training.algorithm == "nccl", "algorithm",
          "write auto or nccl; for another algorithm, edit the output of --print-workload");
  require(training.algorithm == "auto" || has_gpus, "algorithm",
          "the hosts have no GPUs; set host.gpus, or a preset such as host=dgx-h100");
  return training;
}

std::size_t dense_layers_of(const Training& model) {
  return model.experts > 0 ? model.dense_layers : model.layers;
}

std::size_t dense_replicas(const Training& layout) { return layout.cp * layout.dp; }

std::size_t expert_replicas(const Training& layout) {
  if (layout.experts == 0) return 1;
  return layout.tp * dense_replicas(layout) / (layout.expert_tp * layout.ep);
}

}  // namespace tutti::scenarios
