// Bruck's alltoall: a block that must go d ranks ahead moves 2ᵏ ranks in round k if d has bit k. A
// round's blocks travel as one message, so few messages carry many short blocks several times.
//
// With per-rank counts a rank cannot know the lengths of the blocks that pass through it, so
// control words with those lengths, as many to a word as fit, go ahead of each message.
//
// Cost: ⌈log₂p⌉ (α + nβ/2), and as many bytes of scratch.
// Source: Bruck, Ho, Kipnis, Upfal and Weathersby, "Efficient algorithms for all-to-all
// communications in multiport message-passing systems", TPDS 1997.
#include <tutti/parts/ring.hpp>

#include "algorithms/collectives/parts/block_table.hpp"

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

// The distances that have `bit`, in ascending order, are the blocks of that bit's round.
Rank blocks_in_round(Rank bit, Rank ranks) {
  return (ranks / (2 * bit) * bit) + std::max(0, (ranks % (2 * bit)) - bit);
}
Rank distance_of(Rank block, Rank bit) { return (block / bit * 2 * bit) + bit + (block % bit); }
Rank block_of(Rank distance, Rank bit) { return (distance / (2 * bit) * bit) + (distance % bit); }

struct Arrival {
  Scratch data;
  parts::BlockTable table;
};

Task run_bruck_alltoall(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const Rank ranks = channel.size();
  const bool equal = arguments.blocks.equal();
  std::vector<Arrival> arrivals;  // by round
  // The block that must travel `distance` in all: in the input, or where its last hop left it.
  const auto passing = [&](Rank distance) {
    const auto hops = static_cast<unsigned>(distance) % (1U << arrivals.size());
    if (hops == 0) {
      return arguments.input_blocks.of(arguments.input, parts::around(rank, distance, ranks));
    }
    const Arrival& last = arrivals[std::bit_width(hops) - 1];
    return last.table.blocks().of(last.data,
                                  block_of(distance, static_cast<Rank>(std::bit_floor(hops))));
  };

  for (Rank bit = 1; bit < ranks; bit *= 2) {
    const Rank to = parts::around(rank, bit, ranks);
    const Rank from = parts::around(rank, -bit, ranks);
    const Rank blocks = blocks_in_round(bit, ranks);
    const auto outgoing = [&](Rank block) { return passing(distance_of(block, bit)); };
    const parts::BlockTable packed{blocks, equal, [&](Rank i) { return outgoing(i).count; }};
    std::vector<std::size_t> lengths(equal ? 1 : blocks);
    for (Rank i = 0; i < std::ssize(lengths); ++i) lengths[i] = outgoing(i).count;
    if (!equal) co_await swap_lengths(channel, to, from, lengths);
    parts::BlockTable incoming{blocks, equal, [&](Rank i) { return lengths[i]; }};

    const Scratch leaving = channel.scratch(packed.blocks().total());
    Scratch arriving = channel.scratch(incoming.blocks().total());
    for (const Rank block : Steps{channel, 0, blocks, Steps::Kind::alike}) {
      co_await channel.copy(packed.blocks().of(leaving, block), outgoing(block));
    }
    const Request out = channel.send(to, leaving);
    co_await channel.recv(from, arriving);
    co_await out;
    arrivals.push_back({std::move(arriving), std::move(incoming)});
  }

  for (const Rank distance : Steps{channel, 0, ranks, Steps::Kind::alike}) {
    const Rank origin = parts::around(rank, -distance, ranks);
    co_await channel.copy(arguments.blocks.of(arguments.data, origin), passing(distance));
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

std::optional<Estimate> estimate_alltoall_bruck(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    const Rank ranks = group.size();
    for (Rank bit = 1; bit < ranks; bit *= 2) {
      for (Rank rank = 0; rank < ranks; ++rank)
        flows.push_back({rank, parts::around(rank, bit, ranks),
                         1.0 * blocks_in_round(bit, ranks) / ranks, bit});
    }
  };
  double copies = on.ranks();
  for (Rank bit = 1; bit < on.ranks(); bit *= 2) copies += blocks_in_round(bit, on.ranks());
  return on.rounds({list}, on.bytes()) + (copies * on.copy(parts::block_bytes(on)));
}

}  // namespace

namespace catalogue {
Algorithm alltoall_bruck() {
  return {.collective = Collective::alltoall,
          .name = "bruck",
          .run = run_bruck_alltoall,
          .summary = "short blocks travel together, over several hops",
          .formula = "⌈log₂p⌉ (α + nβ/2)",
          .cost = bruck_alltoall_cost,
          .estimate = estimate_alltoall_bruck,
          // Open MPI 4.1.4 lays the receive buffer out by the send datatype.
          .open_mpi = {.name = "modified_bruck",
                       .number = 3,
                       .hazard = OpenMpiAlgorithm::Hazard::mixed_datatypes}};
}
}  // namespace catalogue

}  // namespace tutti
