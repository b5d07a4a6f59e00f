#include <tutti/parts/fold.hpp>

namespace tutti::parts {
namespace {

struct Stayers {
  explicit Stayers(const Group& all) {
    std::vector<Rank> ranks;
    for (Rank i = 0; i < folded_size(all.size()); ++i) ranks.push_back(unfolded(i, all.size()));
    group = &all.subset(ranks);
  }
  const Group* group;
};

// `result` is the part of `data` that the odd rank of this rank's pair wants back.
template <class Vector>
Task fold_and_unfold(Channel channel, Slice data, Slice result, Task (*core)(Channel, Vector),
                     Vector vector) {
  const Rank rank = channel.rank();
  const bool paired = is_paired(rank, channel.size());
  if (paired && rank % 2 == 1) {
    co_await channel.send(rank - 1, data);
    co_await channel.recv(rank - 1, result);
    co_return;
  }
  if (paired) co_await channel.recv_combine(rank + 1, data, Order::local_first);
  co_await core(among_stayers(channel), vector);
  if (paired) co_await channel.send(rank + 1, result);
}

void list_pairs(const Group& group, int /*argument*/, std::vector<Flow>& flows) {
  for (Rank odd = 1; is_paired(odd, group.size()); odd += 2) flows.push_back({odd, odd - 1});
}

void list_halving(const Group& group, int /*argument*/, std::vector<Flow>& flows) {
  const Rank stayers = folded_size(group.size());
  for (Rank bit = stayers / 2; bit > 0; bit /= 2) {
    for (Rank i = 0; i < stayers; ++i)
      flows.push_back(folded_flow(group.size(), i, i ^ bit, (i ^ bit) & -bit, bit, -bit));
  }
}

}  // namespace

Channel among_stayers(Channel channel) {
  if (folded_size(channel.size()) == channel.size()) return channel;
  return channel.subgroup(*channel.group().cached<Stayers>().group);
}

Task fold_uneven(Channel channel, Slice data, Task (*core)(Channel, Slice)) {
  if (!is_paired(channel.rank(), channel.size())) return core(among_stayers(channel), data);
  return fold_and_unfold(channel, data, data, core, data);
}

Task folded_reduce_scatter(NestedChannel channel, FoldedVector vector,
                           Task (*core)(Channel, FoldedVector)) {
  if (!is_paired(channel.rank(), channel.size())) return core(among_stayers(channel), vector);
  const Slice result = vector.blocks.of(vector.data, channel.rank() | 1);
  return fold_and_unfold(channel, vector.data, result, core, vector);
}

Estimate fold_estimate(const Estimator& on, double bytes, Receipt receipt) {
  return is_paired(0, on.ranks()) ? on.rounds({list_pairs}, bytes, receipt) : Estimate{};
}

Estimate unfold_estimate(const Estimator& on, double bytes) {
  if (!is_paired(0, on.ranks())) return {};
  return on.rounds({.list = list_pairs, .backwards = true}, bytes);
}

Pattern halving_pattern(bool backwards) { return {.list = list_halving, .backwards = backwards}; }

}  // namespace tutti::parts
