// Direct allreduce: every rank sends its vector to all others, and combines what it gets by itself.
// One network latency, for tiny vectors on few ranks. Operands are paired as in recursive doubling,
// so the two give the same bits.
//
// Cost: α + (p-1) nβ, in p(p-1) messages. Every rank holds all p vectors, up to 16 MiB in all.
// Source: folklore.
#include <tutti/parts/fold.hpp>
#include <tutti/parts/ring.hpp>

#include "algorithms/collectives/parts/all_at_once.hpp"

namespace tutti {
namespace {

constexpr Bytes max_held{16 << 20};
// A sampled prediction posts only a few of the receives, so room is reserved for at most this many.
constexpr Rank usual_ranks = 64;

Task run_direct_allreduce(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const Rank ranks = channel.size();
  const Slice data = arguments.data;
  const Scratch others = channel.scratch(data.count * (ranks - 1));
  const auto vector_of = [&](Rank owner) {
    if (owner == rank) return data;
    return others.slice().sub(data.count * (owner < rank ? owner : owner - 1), data.count);
  };

  std::vector<Request> receives;
  receives.reserve(std::min(ranks, usual_ranks));
  for (const Rank step : Steps{channel, 1, ranks}) {
    const Rank from = parts::around(rank, -step, ranks);
    receives.push_back(channel.recv(from, vector_of(from)));
  }
  for (const Rank step : Steps{channel, 1, ranks, Steps::Kind::overlapped}) {
    co_await channel.send(parts::around(rank, step, ranks), data);
  }
  for (const Request& receive : receives) co_await receive;

  // Each sum replaces its left operand, but the last goes to `data`.
  const Rank stayers = parts::folded_size(ranks);
  for (const Rank pair : Steps{channel, 0, ranks - stayers, Steps::Kind::alike}) {
    const Rank left = 2 * pair;
    co_await channel.combine(vector_of(left), vector_of(left), vector_of(left + 1));
  }
  for (Rank distance = 1; distance < stayers; distance *= 2) {
    for (const Rank pair : Steps{channel, 0, stayers / (2 * distance), Steps::Kind::alike}) {
      const Rank i = 2 * distance * pair;
      const Slice left = vector_of(parts::unfolded(i, ranks));
      const Slice sum = 2 * distance == stayers ? data : left;
      co_await channel.combine(sum, left, vector_of(parts::unfolded(i + distance, ranks)));
    }
  }
}

Cost direct_allreduce_cost(const Shape& shape, const Choice& /*choice*/) {
  const double messages = shape.ranks() * (shape.ranks() - 1.0);
  return parts::traffic(shape, messages, messages);
}

std::string direct_allreduce_refusal(const Shape& shape, const Choice& /*choice*/) {
  if (shape.size().value <= max_held.value / shape.ranks()) return {};
  return "every rank would hold all ranks' vectors, more than " + to_string(max_held);
}

std::optional<Estimate> estimate_allreduce_direct(const Estimator& on, const Choice& /*choice*/) {
  Estimate all = parts::all_at_once_estimate(on, on.bytes(), /*on_receivers_rail=*/false);
  // Messages that arrive while a rank still sends get its processor first, so its last one leaves
  // late.
  const Seconds hop = on.burst(selection::shifts_in_turn, 0, 0).time;
  const Seconds work = all.busy[Estimate::processor];
  all.time = std::max(all.time, work + std::clamp((0.5 * work) - hop, Seconds{}, hop));
  return all + ((on.ranks() - 1) * on.combine(on.bytes()));
}

}  // namespace

namespace catalogue {
Algorithm allreduce_direct() {
  return {.collective = Collective::allreduce,
          .name = "direct",
          .run = run_direct_allreduce,
          .summary = "everyone gets every vector and combines them itself",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "α + (p-1) nβ",
          .cost = direct_allreduce_cost,
          .refusal = direct_allreduce_refusal,
          .estimate = estimate_allreduce_direct,
          .hints = {.pairs_like_doubling = true}};
}
}  // namespace catalogue

}  // namespace tutti
