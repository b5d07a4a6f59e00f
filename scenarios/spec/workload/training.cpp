// The steps of one training iteration.
//
// Sources: Narayanan et al., "Efficient large-scale language model training on GPU clusters using
// Megatron-LM", SC 2021; Rajbhandari et al., "ZeRO: memory optimizations toward training trillion
// parameter models", SC 2020; Lepikhin et al., "GShard", ICLR 2021.
#include <algorithm>
#include <cmath>
#include <tutti/training.hpp>

#include "scenarios/spec/workload/training_layout.hpp"

namespace tutti::scenarios {
namespace {

using StepList = std::vector<Workload::Step>;

StepList operator+(StepList first, const StepList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

StepList repeated(std::size_t count, const StepList& steps) {
  if (count == 0 || steps.empty()) return {};
  return count == 1 ? steps : StepList{{Workload::Repeat{{count}, steps}}};
}

double real(std::size_t count) { return static_cast<double>(count); }

// Weights, gradients and activations have 16 bits. Too large a size is refused later.
Bytes bytes_of(double elements) {
  return {static_cast<std::uint64_t>(std::min(2 * std::ceil(elements), 0x1p62))};
}

/// A backward pass costs twice the forward one.
struct Pass {
  const char* name;
  double cost;
};
constexpr Pass forward_pass{"forward", 1};
constexpr Pass backward_pass{"backward", 2};

/// Parameters on one GPU, by the ranks that hold copies of them.
struct Weights {
  double dense = 0;    // all data-parallel ranks
  double experts = 0;  // those with the same experts
};

class TrainingPlanner {
 public:
  explicit TrainingPlanner(const Training& training)
      : of_(training),
        hidden_(real(of_.hidden)),
        tp_(real(of_.tp)),
        tokens_(real(of_.microbatch * of_.sequence)),
        attention_(2 * hidden_ * hidden_ *
                   (1 + (of_.heads > 0 ? real(of_.kv_heads) / real(of_.heads) : 1))),
        ffn_((of_.gated.value_or(false) ? 3 : 2) * hidden_ * real(of_.ffn)),
        embedding_(real(of_.vocabulary) * hidden_),
        stage_layers_(of_.layers / of_.pp),
        buckets_(stage_layers_ / of_.bucket_layers) {}

  TrainingStep plan() const {
    const double layer = attention_ + (ffn_ * real(std::max<std::size_t>(of_.experts, 1)));
    return {.training = of_,
            .workload = {groups(), schedule() + gather_updated_weights()},
            .parameters = (real(of_.layers) * layer) + (2 * embedding_),
            .tokens = real(of_.batch) * real(of_.sequence),
            .state_per_gpu = state()};
  }

 private:
  // Megatron-LM's order: the ranks that talk most are closest.
  std::vector<Workload::Group> groups() const {
    const auto group = [](const char* name, std::size_t size) {
      return Workload::Group{name, static_cast<Rank>(size)};
    };
    if (of_.ep == 1) return {group("tp", of_.tp), group("dp", of_.dp), group("pp", of_.pp)};
    return {group("tp", of_.tp), group("ep", of_.ep), group("edp", of_.dp / of_.ep),
            group("pp", of_.pp)};
  }

  // One forward, one backward: a stage runs ahead by a microbatch for each stage after it.
  StepList schedule() const {
    const std::size_t count = of_.microbatches;
    const StepList last_backward =
        of_.sharding == Sharding::full ? backward() : reducing_backward();
    if (of_.pp == 1 && of_.sharding == Sharding::full)
      return repeated(count, forward() + backward());
    if (of_.pp == 1) return repeated(count - 1, forward() + backward()) + forward() + last_backward;
    const auto ahead = [&](std::size_t stage) { return std::min(of_.pp - 1 - stage, count - 1); };
    return by_stage([&](std::size_t stage) { return ahead(stage) + 1; }, forward()) +
           by_stage([&](std::size_t stage) { return count - 1 - ahead(stage); },
                    backward() + forward()) +
           by_stage(ahead, backward()) + last_backward;
  }

  template <class Count>
  StepList by_stage(const Count& count_of, const StepList& steps) const {
    std::vector<std::size_t> counts;
    for (std::size_t stage = 0; stage < of_.pp; ++stage) counts.push_back(count_of(stage));
    const auto [least, most] = std::ranges::minmax(counts);
    if (least == most || steps.empty()) return repeated(most, steps);
    return {{Workload::Repeat{counts, steps, {"pp"}}}};
  }

  StepList on_stage(std::size_t which, const StepList& steps) const {
    return by_stage([&](std::size_t stage) { return stage == which ? 1U : 0U; }, steps);
  }
  StepList on_first_stage(const StepList& steps) const { return on_stage(0, steps); }
  StepList on_last_stage(const StepList& steps) const { return on_stage(of_.pp - 1, steps); }

  StepList forward() const {
    const bool sharded = of_.sharding == Sharding::full;
    const StepList embedding = sharded ? gather(embedding_weights()) : StepList{};
    return on_first_stage(embedding) + receive(-1) +
           (sharded ? sharded_forward() : layers(stage_layers_, forward_pass)) +
           on_last_stage(embedding + logits(forward_pass)) + send(1);
  }

  StepList backward() const {
    if (of_.sharding != Sharding::full) {
      return receive(1) + on_last_stage(logits(backward_pass)) +
             layers(stage_layers_, backward_pass) + send(-1);
    }
    const StepList before = gather(embedding_weights());
    const StepList after = reduce(embedding_weights());
    return receive(1) + on_last_stage(before + logits(backward_pass) + after) + sharded_backward() +
           send(-1) + reduce(bucket()) + on_first_stage(before + after);
  }

  // A bucket's gradients are reduced while the next one's are computed.
  StepList reducing_backward() const {
    const StepList compute = layers(of_.bucket_layers, backward_pass);
    return receive(1) + on_last_stage(logits(backward_pass) + reduce(embedding_weights(), "head")) +
           compute + repeated(buckets_ - 1, behind(reduce(bucket(), "bucket"), compute)) +
           send(-1) + reduce(bucket()) + on_first_stage(reduce(embedding_weights()));
  }

  // A bucket's weights are gathered while the one before is in use.
  StepList sharded_forward() const {
    const StepList compute = layers(of_.bucket_layers, forward_pass);
    return gather(bucket()) + repeated(buckets_ - 1, behind(gather(bucket(), "bucket"), compute)) +
           compute;
  }

  // All but the last bucket's reduction.
  StepList sharded_backward() const {
    const StepList compute = layers(of_.bucket_layers, backward_pass);
    if (buckets_ == 1) return gather(bucket()) + compute;
    const StepList next = gather(bucket(), "bucket");
    const StepList previous = reduce(bucket(), "bucket");
    return gather(bucket()) + behind(next, compute) +
           repeated(buckets_ - 2, behind(next + previous, compute)) + behind(previous, compute);
  }

  static StepList behind(const StepList& calls, const StepList& compute) {
    return calls.empty() ? compute : calls + compute + StepList{{Workload::Wait{"bucket"}}};
  }

  StepList gather_updated_weights() const {
    if (of_.sharding != Sharding::optimizer) return {};
    const StepList embedding = gather(embedding_weights());
    return gather(weights_of(stage_layers_)) + on_first_stage(embedding) + on_last_stage(embedding);
  }

  StepList layers(std::size_t count, Pass pass) const {
    const double attention = (2 * attention_) + (4 * real(of_.sequence) * hidden_);
    const double ffn = 2 * ffn_ * real(of_.top_k);
    if (of_.tp == 1 && of_.ep == 1) return compute(real(count) * (attention + ffn), pass);
    // A dense layer's two halves send the same, so their compute is taken as equal too.
    if (of_.experts == 0)
      return repeated(2 * count, compute((attention + ffn) / 2, pass) + sum_activations(1));
    // Likewise the way to the experts and the way back.
    return repeated(count, compute(attention, pass) + sum_activations(1) +
                               repeated(2, exchange_tokens() + compute(ffn / 2, pass)) +
                               sum_activations(real(of_.top_k)));
  }

  StepList logits(Pass pass) const { return compute(2 * embedding_, pass); }

  StepList compute(double forward_flops_per_token, Pass pass) const {
    if (forward_flops_per_token == 0) return {};
    const Seconds time{pass.cost * forward_flops_per_token * tokens_ / tp_ / of_.gpu_flops};
    return {{Workload::Compute{time}, pass.name}};
  }

  StepList sum_activations(double copies) const {
    if (of_.tp == 1) return {};
    return {{call(Collective::allreduce, copies * tokens_ * hidden_, {"tp"}), "tp allreduce"}};
  }

  StepList exchange_tokens() const {
    if (of_.ep == 1) return {};
    Workload::Call exchange =
        call(Collective::alltoall, real(of_.top_k) * tokens_ * hidden_ / tp_, {"ep"});
    exchange.skew = of_.skew;
    return {{exchange, "ep alltoall"}};
  }

  // Each rank of a tensor-parallel group passes on its share of the activations.
  StepList receive(Rank from) const {
    if (of_.pp == 1) return {};
    return {
        {Workload::Transfer{0, from, bytes_of(tokens_ * hidden_ / tp_), {"pp"}}, "pp transfer"}};
  }

  StepList send(Rank to) const {
    if (of_.pp == 1) return {};
    return {{Workload::Transfer{to, 0, bytes_of(tokens_ * hidden_ / tp_), {"pp"}, "sent"},
             "pp transfer"}};
  }

  StepList reduce(Weights weights, const char* async = "") const {
    const bool whole = of_.sharding == Sharding::none;
    return among_replicas(whole ? Collective::allreduce : Collective::reduce_scatter, weights,
                          async);
  }

  StepList gather(Weights weights, const char* async = "") const {
    return among_replicas(Collective::allgather, weights, async);
  }

  StepList among_replicas(Collective collective, Weights weights, const char* async) const {
    StepList steps;
    const auto add = [&](double elements, const std::string& name, Workload::Dimensions group) {
      Workload::Call each = call(collective, elements, std::move(group));
      each.async = async;
      steps.push_back({each, name + " " + std::string{name_of(collective)}});
    };
    if (weights.dense > 0 && of_.dp > 1) {
      add(weights.dense, "dp",
          of_.ep > 1 ? Workload::Dimensions{"ep", "edp"} : Workload::Dimensions{"dp"});
    }
    if (weights.experts > 0 && of_.dp > of_.ep) add(weights.experts, "edp", {"edp"});
    return steps;
  }

  Workload::Call call(Collective collective, double elements, Workload::Dimensions group) const {
    return {.collective = collective,
            .size = bytes_of(elements),
            .group = std::move(group),
            .algorithm = of_.algorithm,
            .type = Type::bfloat16};
  }

  Weights weights_of(std::size_t count) const {
    const double share = real(count) / tp_;
    const double own_ffns = ffn_ * real(std::max<std::size_t>(of_.experts / of_.ep, 1));
    if (of_.ep == 1) return {share * (attention_ + own_ffns)};
    return {share * attention_, share * own_ffns};
  }
  Weights bucket() const { return weights_of(of_.bucket_layers); }
  Weights embedding_weights() const { return {embedding_ / tp_}; }

  // For each parameter: 2 bytes of weight, 2 of gradient, and 12 for Adam in 32 bits.
  Bytes state() const {
    const double sharded = of_.sharding == Sharding::none   ? 0
                           : of_.sharding == Sharding::full ? 16
                                                            : 12;
    const auto each = [&](std::size_t replicas) {
      return 16 - sharded + (sharded / real(replicas));
    };
    const Weights stage = weights_of(stage_layers_);
    const double dense = stage.dense + ((of_.pp == 1 ? 2 : 1) * embedding_weights().dense);
    return bytes_of(((dense * each(of_.dp)) + (stage.experts * each(of_.dp / of_.ep))) / 2);
  }

  const Training& of_;
  double hidden_;
  double tp_;
  double tokens_;     // of a microbatch
  double attention_;  // the parameters of one layer's attention,
  double ffn_;        // of its feed-forward network or one expert,
  double embedding_;  // and of the embedding or the output layer
  std::size_t stage_layers_;
  std::size_t buckets_;
};

}  // namespace
}  // namespace tutti::scenarios

namespace tutti {

TrainingStep plan_training(const Training& training, const PlacedJob& job) {
  const Training whole = scenarios::completed(training, job);
  return scenarios::TrainingPlanner{whole}.plan();
}

}  // namespace tutti
