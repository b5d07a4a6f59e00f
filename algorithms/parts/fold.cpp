#include "algorithms/parts/fold.hpp"

namespace tutti::parts {
namespace {

struct Staying {
  explicit Staying(const Group& all) {
    const Rank paired = 2 * (all.size() - folded_size(all.size()));
    std::vector<Rank> ranks;
    for (Rank rank = 0; rank < all.size(); rank += rank < paired ? 2 : 1) ranks.push_back(rank);
    group = &all.subset(ranks);
  }
  const Group* group;
};

Task fold_and_unfold(Channel channel, Slice data, Task (*allreduce)(Channel, Slice)) {
  const Rank rank = channel.rank();
  const bool paired = rank < 2 * (channel.size() - folded_size(channel.size()));
  if (paired && rank % 2 == 1) {
    co_await channel.send(rank - 1, data);
    co_await channel.recv(rank - 1, data);
    co_return;
  }
  if (paired) co_await channel.recv_combine(rank + 1, data, Order::local_first);
  co_await allreduce(channel.subgroup(*channel.group().cached<Staying>().group), data);
  if (paired) co_await channel.send(rank + 1, data);
}

}  // namespace

Task folded(Channel channel, Slice data, Task (*allreduce)(Channel, Slice)) {
  if (folded_size(channel.size()) == channel.size()) return allreduce(channel, data);
  return fold_and_unfold(channel, data, allreduce);
}

}  // namespace tutti::parts
