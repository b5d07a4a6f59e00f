#include <array>
#include <tutti/parts/circulant.hpp>
#include <tutti/parts/ring.hpp>

namespace tutti::parts {
namespace {

using Posts = std::array<Request, 2>;

template <class Post>
Posts post_run(Slice data, Blocks blocks, Rank first, Rank run, Post post) {
  const Rank wrapped = first + run - blocks.size();
  if (wrapped <= 0) return {post(blocks.range(data, first, first + run)), Request{}};
  return {post(blocks.range(data, first, blocks.size())), post(blocks.range(data, 0, wrapped))};
}

// p, ⌈p/2⌉, ⌈p/4⌉, ..., 1.
Rank skip(Rank ranks, int round) { return ((ranks - 1) >> round) + 1; }

}  // namespace

Task fetch_run(NestedChannel channel, Slice data, Blocks blocks, Rank distance, Rank run) {
  const Rank ahead = around(channel.rank(), distance, channel.size());
  const Rank behind = around(channel.rank(), -distance, channel.size());
  const Posts out = post_run(data, blocks, channel.rank(), run,
                             [&](Slice part) { return channel.send(behind, part); });
  const Posts in =
      post_run(data, blocks, ahead, run, [&](Slice part) { return channel.recv(ahead, part); });
  for (const Request& request : in) co_await request;
  for (const Request& request : out) co_await request;
}

Task circulant_reduce_scatter(NestedChannel channel, Slice data, Blocks blocks) {
  const Rank ranks = channel.size();
  for (int round = 1; round <= doublings(ranks); ++round) {
    const Rank distance = skip(ranks, round);
    const Rank run = skip(ranks, round - 1) - distance;
    const Rank ahead = around(channel.rank(), distance, ranks);
    const Rank behind = around(channel.rank(), -distance, ranks);
    const Posts out =
        post_run(data, blocks, ahead, run, [&](Slice part) { return channel.send(ahead, part); });
    const Posts in = post_run(data, blocks, channel.rank(), run, [&](Slice part) {
      return channel.recv_combine(behind, part, Order::local_first);
    });
    for (const Request& request : in) co_await request;
    for (const Request& request : out) co_await request;
  }
}

Task circulant_allgather(NestedChannel channel, Slice data, Blocks blocks) {
  const Rank ranks = channel.size();
  for (int round = doublings(ranks); round >= 1; --round) {
    const Rank distance = skip(ranks, round);
    co_await fetch_run(channel, data, blocks, distance, skip(ranks, round - 1) - distance);
  }
}

void list_runs(const Group& group, std::vector<Flow>& flows, int round, Rank distance, Rank first,
               Rank run) {
  const Rank ranks = group.size();
  for (Rank rank = 0; rank < ranks; ++rank) {
    const Rank wrapped = std::max(0, around(rank, first, ranks) + run - ranks);
    for (const Rank blocks : {run - wrapped, wrapped}) {
      if (blocks > 0)
        flows.push_back({rank, around(rank, distance, ranks), 1.0 * blocks / ranks, round});
    }
  }
}

Pattern circulant_pattern() {
  return {[](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (int round = 1; round <= doublings(group.size()); ++round) {
      const Rank distance = skip(group.size(), round);
      list_runs(group, flows, round, distance, distance, skip(group.size(), round - 1) - distance);
    }
  }};
}

}  // namespace tutti::parts
