#include "algorithms/collectives/parts/pat.hpp"

#include <tutti/parts/ring.hpp>

namespace tutti::parts {
namespace {

// The trees with an edge of this length from a given rank: those whose root lies an even number of
// such lengths behind it, unless the edge would go past the root again.
Rank trees_with_edge(Rank ranks, Rank distance) {
  return ((ranks - distance - 1) / (2 * distance)) + 1;
}

Rank messages_for(Rank trees, const Choice& choice) {
  const std::size_t most = choice.number("blocks");
  return most == 0 ? 1 : static_cast<Rank>(((trees - 1) / most) + 1);
}

Task pat_round(Channel channel, Arguments arguments, Rank distance, bool reduces) {
  const Rank ranks = channel.size();
  const Rank parent = around(channel.rank(), -distance, ranks);
  const Rank child = around(channel.rank(), distance, ranks);
  const Rank trees = trees_with_edge(ranks, distance);
  const Blocks shares(trees, messages_for(trees, *arguments.choice));
  for (const Rank message : Steps{channel, 0, shares.size(), Steps::Kind::alike}) {
    const auto first = static_cast<Rank>(shares.offset(message));
    const auto edges_from = [&](Rank upper) {
      return Slices{arguments.data, arguments.blocks, around(upper, -2 * distance * first, ranks),
                    -2 * distance, static_cast<Rank>(shares.count(message))};
    };
    const Slices below = edges_from(channel.rank());
    const Slices above = edges_from(parent);
    const Request in = reduces ? channel.recv_combine(child, below, Order::local_first)
                               : channel.recv(parent, above);
    const Request out = reduces ? channel.send(parent, above) : channel.send(child, below);
    co_await in;
    co_await out;
  }
}

void list_pat_rounds(const Group& group, int /*argument*/, std::vector<Flow>& flows) {
  const Rank ranks = group.size();
  for (int round = 0; round < doublings(ranks); ++round) {
    const Rank distance = 1 << (doublings(ranks) - 1 - round);
    for (Rank rank = 0; rank < ranks; ++rank) {
      flows.push_back({rank, around(rank, distance, ranks),
                       1.0 * trees_with_edge(ranks, distance) / ranks, round});
    }
  }
}

}  // namespace

Parameter aggregation_parameter() {
  return {.name = "blocks",
          .default_value = "auto",
          .help = "the most blocks in one message; auto puts a whole round in one"};
}

Task pat_allgather(Channel channel, Arguments arguments) {
  for (int power = doublings(channel.size()) - 1; power >= 0; --power)
    co_await pat_round(channel, arguments, 1 << power, /*reduces=*/false);
}

Task pat_reduce_scatter(Channel channel, Arguments arguments) {
  for (int power = 0; power < doublings(channel.size()); ++power)
    co_await pat_round(channel, arguments, 1 << power, /*reduces=*/true);
}

Cost pat_cost(const Shape& shape, const Choice& choice) {
  const Rank ranks = shape.ranks();
  double messages = 0;
  for (int power = 0; power < doublings(ranks); ++power)
    messages += messages_for(trees_with_edge(ranks, 1 << power), choice);
  return traffic(shape, ranks * messages, ranks - 1);
}

// A bound on the blocks only adds messages, since the algorithm works in place.
std::optional<Estimate> estimate_pat(const Estimator& on, const Choice& choice) {
  if (choice.number("blocks") != 0) return std::nullopt;
  return on.rounds({.list = list_pat_rounds, .backwards = reduces(on.shape().collective)},
                   on.bytes(), receipt_of(on));
}

}  // namespace tutti::parts
