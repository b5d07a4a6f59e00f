// Bruck's alltoall: a block that must go d ranks ahead moves 2ᵏ ranks in round k if d has bit k. A
// round's blocks travel as one message, so few messages carry many short blocks several times.
//
// With per-rank counts a rank cannot know the lengths of the blocks that pass through it, so
// control words with those lengths, as many to a word as fit, go ahead of each message.
//
// Cost: ⌈log₂p⌉ (α + nβ/2), and as many bytes of scratch.
// Source: Bruck, Ho, Kipnis, Upfal and Weathersby, "Efficient algorithms for all-to-all
// communications in multiport message-passing systems", TPDS 1997.
#include <numeric>

#include "algorithms/collectives/parts/ring.hpp"

namespace tutti {
namespace {

// A word's low bits give the width of the lengths above them.
constexpr int width_bits = 6;
constexpr int length_bits = 63 - width_bits;

// Replaces the lengths of the blocks that leave with those of the blocks that come.
Task swap_lengths(Channel channel, Rank to, Rank from, std::span<std::size_t> lengths) {
  std::vector<Request> sends;
  for (std::size_t i = 0; i < lengths.size();) {
    const auto near = lengths.subspan(i, std::min<std::size_t>(length_bits, lengths.size() - i));
    const int width = static_cast<int>(std::bit_width(std::ranges::max(near) | 1U));
    Word packed = 0;
    for (int used = 0; used + width <= length_bits && i < lengths.size(); used += width) {
      packed |= static_cast<Word>(lengths[i++]) << used;
    }
    sends.push_back(channel.send_word(to, (packed << width_bits) | width));
  }
  for (std::size_t i = 0; i < lengths.size();) {
    const Request in = channel.recv_word(from);
    co_await in;
    const int width = static_cast<int>(in.word() % (1 << width_bits));
    for (int used = 0; used + width <= length_bits && i < lengths.size(); used += width) {
      lengths[i++] = (in.word() >> (width_bits + used)) % (Word{1} << width);
    }
  }
  for (const Request& send : sends) co_await send;
}

Task run_bruck_alltoall(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const Rank ranks = channel.size();
  // Where the block lies that is on a journey of each distance.
  std::vector<Slice> passing;
  for (Rank distance = 0; distance < ranks; ++distance) {
    passing.push_back(
        arguments.input_blocks.of(arguments.input, parts::around(rank, distance, ranks)));
  }

  std::vector<Scratch> arrivals;
  for (Rank bit = 1; bit < ranks; bit *= 2) {
    const Rank to = parts::around(rank, bit, ranks);
    const Rank from = parts::around(rank, -bit, ranks);
    const auto next = [bit](Rank distance) { return (distance + 1) | bit; };
    std::vector<std::size_t> lengths;
    for (Rank d = bit; d < ranks; d = next(d)) lengths.push_back(passing[d].count);
    const Scratch leaving = channel.scratch(std::reduce(lengths.begin(), lengths.end()));
    if (!arguments.blocks.equal()) co_await swap_lengths(channel, to, from, lengths);
    arrivals.push_back(channel.scratch(std::reduce(lengths.begin(), lengths.end())));

    Slice packed = leaving.slice().sub(0, 0);
    Slice arrived = arrivals.back().slice().sub(0, 0);
    auto length = lengths.begin();
    for (Rank d = bit; d < ranks; d = next(d)) {
      packed = packed.sub(packed.count, passing[d].count);
      co_await channel.copy(packed, passing[d]);
      arrived = arrived.sub(arrived.count, *length++);
      passing[d] = arrived;
    }
    const Request out = channel.send(to, leaving);
    co_await channel.recv(from, arrivals.back());
    co_await out;
  }

  for (Rank distance = 0; distance < ranks; ++distance) {
    const Rank origin = parts::around(rank, -distance, ranks);
    co_await channel.copy(arguments.blocks.of(arguments.data, origin), passing[distance]);
  }
}

Cost bruck_alltoall_cost(const Shape& shape, const Choice& /*choice*/) {
  const double ranks = shape.ranks();
  double hops = 0;
  for (Rank d = 0; d < shape.ranks(); ++d) hops += std::popcount(static_cast<unsigned>(d));
  Cost all = parts::traffic(shape, ranks * parts::doublings(shape.ranks()), hops);
  all.copies = ranks * (hops + ranks);
  return all;
}

}  // namespace

namespace catalogue {
Algorithm alltoall_bruck() {
  return {.collective = Collective::alltoall,
          .name = "bruck",
          .run = run_bruck_alltoall,
          .summary = "short blocks travel together, over several hops",
          .formula = "⌈log₂p⌉ (α + nβ/2)",
          .cost = bruck_alltoall_cost};
}
}  // namespace catalogue

}  // namespace tutti
