// Sources: Narayanan et al., "Efficient large-scale language model training on GPU clusters using
// Megatron-LM", SC 2021; Rajbhandari et al., "ZeRO: memory optimizations toward training trillion
// parameter models", SC 2020; Lepikhin et al., "GShard", ICLR 2021.
#include "scenarios/spec/training/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace tutti::scenarios {
namespace {

// Weights, gradients and activations have 16 bits. Too large a size is refused later.
Bytes bytes_of(double elements) {
  return {static_cast<std::uint64_t>(std::min(2 * std::ceil(elements), 0x1p62))};
}

StepList computing(Seconds time, const char* name) {
  if (time.value == 0) return {};
  return {{Workload::Compute{time}, name}};
}

StepList waiting_for(const char* name) { return {{Workload::Wait{name}}}; }

}  // namespace

StepList operator+(StepList first, const StepList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

StepList repeated(std::size_t count, const StepList& steps) {
  if (count == 0 || steps.empty()) return {};
  return count == 1 ? steps : StepList{{Workload::Repeat{{count}, steps}}};
}

// Experts divide the ranks of a stage in another way than attention does. So each of tp, cp and dp
// is split into the part that spreads the experts and the part that copies them.
StepWriter::StepWriter(const Transformer& model, const topology::GpuModel& gpu)
    : model_(model), of_(model.of), timer_(model, gpu) {
  const auto add = [&](const char* name, std::size_t size,
                       std::initializer_list<Workload::Dimensions*> uses) {
    if (size == 1) return;
    groups_.push_back({name, static_cast<Rank>(size)});
    for (Workload::Dimensions* use : uses) use->emplace_back(name);
  };
  const std::size_t expert_tp = of_.experts > 0 ? of_.expert_tp : of_.tp;
  const std::size_t in_tp = std::gcd(of_.ep, of_.tp / expert_tp);
  const std::size_t in_cp = std::gcd(of_.ep / in_tp, of_.cp);
  const std::size_t in_dp = of_.ep / in_tp / in_cp;
  add("tp", expert_tp, {&tp_, &expert_tp_});
  add("tp_ep", in_tp, {&tp_, &ep_});
  add("tp_edp", of_.tp / expert_tp / in_tp, {&tp_, &expert_replicas_});
  add("cp_ep", in_cp, {&cp_, &replicas_, &ep_});
  add("cp", of_.cp / in_cp, {&cp_, &replicas_, &expert_replicas_});
  add("ep", in_dp, {&replicas_, &ep_});
  add(in_dp > 1 ? "edp" : "dp", of_.dp / in_dp, {&replicas_, &expert_replicas_});
  add("pp", of_.pp, {});
}

StepList StepWriter::forward(const LayerChunk& chunk) const {
  const bool sharded = of_.sharding == Sharding::full;
  const StepList embedding = sharded ? gather(model_.embedding()) : StepList{};
  StepList steps = chunk.previous == 0 ? embedding : transfer(0, chunk.previous);
  for (const Buckets& each : buckets_of(chunk)) {
    steps = std::move(steps) +
            (sharded ? gathering_forward(each)
                     : layers(each.kind, each.count * each.layers, PassKind::forward, "forward"));
  }
  if (chunk.next != 0) return std::move(steps) + transfer(chunk.next, 0);
  return std::move(steps) + embedding + computing(timer_.logits(PassKind::forward), "forward");
}

StepList StepWriter::backward(const LayerChunk& chunk, bool reduces) const {
  const char* late = of_.dp_overlap ? late_reductions : "";
  const StepList embedding =
      of_.sharding == Sharding::full ? gather(model_.embedding()) : StepList{};
  const StepList reduce_embedding = reduces ? reduce(model_.embedding(), late) : StepList{};
  StepList steps = transfer(0, chunk.next);
  if (chunk.next == 0) {
    steps = embedding + computing(timer_.logits(PassKind::backward), "backward");
    if (!of_.tied || of_.pp > 1) steps = std::move(steps) + reduce_embedding;
  }
  StepList last_bucket;
  const std::vector<Buckets> buckets = buckets_of(chunk);
  for (const Buckets& each : buckets | std::views::reverse) {
    steps =
        std::move(steps) + last_bucket +
        (reduces ? reducing_backward(each) : backward_layers(each.kind, each.count * each.layers));
    if (reduces) last_bucket = reduce(weights_of(each), late);
  }
  steps = std::move(steps) + transfer(chunk.previous, 0) + last_bucket;
  if (chunk.previous == 0) steps = std::move(steps) + embedding + reduce_embedding;
  return reduces && of_.pp == 1 ? std::move(steps) + await_reductions() : steps;
}

StepList StepWriter::update(Weights weights) const {
  const bool has_reduced = of_.dp_overlap || of_.sharding >= Sharding::gradients;
  const bool has_whole_weights = of_.sharding != Sharding::none && of_.sharding != Sharding::full;
  return (has_reduced ? StepList{} : reduce(weights, "")) +
         computing(timer_.optimizer(weights), "optimiser") +
         (has_whole_weights ? gather(weights) : StepList{});
}

StepList StepWriter::await_reductions() const {
  const bool has_copies = !replicas_.empty() || (of_.experts > 0 && !expert_replicas_.empty());
  return of_.dp_overlap && has_copies ? waiting_for(late_reductions) : StepList{};
}

// Each rank of a tensor-parallel group passes on its share of the activations.
Bytes StepWriter::transfer_size() const {
  return bytes_of(model_.tokens * model_.hidden / model_.tp);
}

std::vector<StepWriter::Buckets> StepWriter::buckets_of(const LayerChunk& chunk) const {
  std::vector<Buckets> all;
  const std::size_t size = of_.bucket_layers;
  for (const auto& [kind, layers] : {std::pair{LayerKind::dense, chunk.dense_layers},
                                     {LayerKind::experts, chunk.expert_layers}}) {
    if (layers % size > 0) all.push_back({kind, layers % size, 1});
    if (layers >= size) all.push_back({kind, size, layers / size});
  }
  return all;
}

Weights StepWriter::weights_of(const Buckets& buckets) const {
  return as_real(buckets.layers) * model_.weights_of(buckets.kind);
}

// A bucket's weights are gathered while the one before is in use.
StepList StepWriter::gathering_forward(const Buckets& buckets) const {
  const Weights weights = weights_of(buckets);
  const StepList work = layers(buckets.kind, buckets.layers, PassKind::forward, "forward");
  return gather(weights) + repeated(buckets.count - 1, behind(gather(weights), work)) + work;
}

// A bucket's gradients are reduced while the next one's are computed. The last bucket's reduction
// is left to the caller.
StepList StepWriter::reducing_backward(const Buckets& buckets) const {
  const Weights weights = weights_of(buckets);
  const StepList work = backward_layers(buckets.kind, buckets.layers);
  const StepList previous = reduce(weights, "");
  if (of_.sharding != Sharding::full)
    return work + repeated(buckets.count - 1, behind(previous, work));
  const StepList next = gather(weights);
  if (buckets.count == 1) return next + work;
  return next + behind(next, work) + repeated(buckets.count - 2, behind(next + previous, work)) +
         behind(previous, work);
}

StepList StepWriter::behind(const StepList& calls, const StepList& work) const {
  if (calls.empty() || !of_.dp_overlap) return calls + work;
  StepList started = calls;
  for (Workload::Step& step : started) std::get<Workload::Call>(step.action).async = "bucket";
  return std::move(started) + work + waiting_for("bucket");
}

StepList StepWriter::backward_layers(LayerKind kind, std::size_t count) const {
  StepList gradients = layers(kind, count, PassKind::backward, "backward");
  if (of_.recompute != Recompute::full) return gradients;
  return layers(kind, count, PassKind::forward, "recompute") + gradients;
}

// Blocks that send the same are given equal shares of the compute, so that one sample stands for
// all of them.
StepList StepWriter::layers(LayerKind kind, std::size_t count, PassKind pass,
                            const char* name) const {
  LayerTimes times = timer_.layer(kind, pass);
  const bool routes = kind == LayerKind::experts && !(ep_.empty() && expert_tp_.empty());
  StepList steps;
  if (!cp_.empty())
    steps = repeated(count, attention_over_context(std::exchange(times.attention, {}), pass, name));
  if (routes) {
    steps =
        std::move(steps) + repeated(count, routed_experts(std::exchange(times.experts, {}), name));
  }
  if (tp_.empty()) return computing(as_real(count) * times.all(), name) + steps;
  const std::size_t blocks = model_.ffn_width(kind) > 0 ? 2 : 1;
  const double share = 1 / as_real(blocks);
  const Seconds rest = times.attention + times.experts + times.rest;
  return repeated(blocks * count, tensor_block(share * times.products, share * rest, name)) + steps;
}

StepList StepWriter::tensor_block(Seconds products, Seconds rest, const char* name) const {
  const double elements = model_.tokens * model_.hidden;
  const char* async = of_.tp_overlap ? "tp" : "";
  const bool scatters = of_.sequence_parallel;
  const StepList before =
      scatters ? call(Collective::allgather, elements, "tp", tp_, async) : StepList{};
  const StepList after = call(scatters ? Collective::reduce_scatter : Collective::allreduce,
                              elements, "tp", tp_, async);
  if (!of_.tp_overlap) return before + computing(products + rest, name) + after;
  return before + after + computing(products, name) + waiting_for("tp") + computing(rest, name);
}

// As in ring attention, the transfer of keys and values overlaps the work on those already here.
StepList StepWriter::attention_over_context(Seconds time, PassKind pass, const char* name) const {
  const double elements = as_real(of_.cp) * model_.tokens * (model_.key_width + model_.value_width);
  StepList steps = call(Collective::allgather, elements, "cp", cp_, "cp");
  if (pass == PassKind::backward)
    steps = std::move(steps) + call(Collective::reduce_scatter, elements, "cp", cp_, "cp");
  return std::move(steps) + computing(time, name) + waiting_for("cp");
}

// Every rank takes the busiest one's time, since all wait for it on the way back.
StepList StepWriter::routed_experts(Seconds time, const char* name) const {
  const double sent = as_real(of_.top_k) * model_.tokens * model_.hidden / model_.tp;
  StepList exchange = call(Collective::alltoall, sent, "ep", ep_);
  if (!exchange.empty()) std::get<Workload::Call>(exchange.front().action).skew = of_.skew;
  const double shared = model_.expert_tokens * model_.hidden;
  return call(Collective::allgather, shared, "etp", expert_tp_) +
         (ep_.empty() ? computing(time, name)
                      : repeated(2, exchange + computing(0.5 * time, name))) +
         call(Collective::reduce_scatter, shared, "etp", expert_tp_);
}

StepList StepWriter::transfer(Rank to, Rank from) const {
  if (to == 0 && from == 0) return {};
  return {{Workload::Transfer{to, from, transfer_size(), {"pp"}, to != 0 ? "sent" : ""},
           "pp transfer"}};
}

StepList StepWriter::reduce(Weights weights, const char* async) const {
  const bool whole = of_.sharding == Sharding::none;
  return among_replicas(whole ? Collective::allreduce : Collective::reduce_scatter, weights, async);
}

StepList StepWriter::gather(Weights weights) const {
  return among_replicas(Collective::allgather, weights, "");
}

StepList StepWriter::among_replicas(Collective collective, Weights weights,
                                    const char* async) const {
  if (replicas_ == expert_replicas_) return call(collective, weights.all(), "dp", replicas_, async);
  return call(collective, weights.dense, "dp", replicas_, async) +
         call(collective, weights.experts, "edp", expert_replicas_, async);
}

StepList StepWriter::call(Collective collective, double elements, std::string_view name,
                          const Workload::Dimensions& group, const char* async) const {
  if (group.empty() || elements == 0) return {};
  return {{Workload::Call{.collective = collective,
                          .size = bytes_of(elements),
                          .group = group,
                          .algorithm = of_.algorithm,
                          .async = async,
                          .type = Type::bfloat16},
           fmt::format("{} {}", name, name_of(collective))}};
}

}  // namespace tutti::scenarios
