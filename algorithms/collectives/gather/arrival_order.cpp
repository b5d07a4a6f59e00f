// Arrival-order gather: a tree that forms as ranks turn up. A rank tells the root when it is ready.
// The root takes the blocks of one ready rank at a time, and meanwhile pairs the others: one hands
// all that it holds to the other and leaves, and the other is ready again. No rank ever waits for
// one that is not there yet, so a straggler delays nobody but the root.
//
// Cost: p-1 messages of data and from 2(p-1) to 4(p-1) control words. When all come at once it
// takes about 3 log₂p α + nβ. The traffic depends on timing, so there is no cost function. The
// root's work grows with p².
// Source: the idea of a tree that adapts to arrival times is in Marendić et al., "An investigation
// into the performance of reduction algorithms under load imbalance", Euro-Par 2012.
#include <tutti/algorithm.hpp>

namespace tutti {
namespace {

// The root's answer to a rank that is ready: give all to `peer`, or take `count` elements from it.
struct Instruction {
  bool give = false;
  Rank peer = 0;
  std::size_t count = 0;

  Word encode(Rank ranks) const {
    return give ? -1 - peer : (static_cast<Word>(count) * ranks) + peer;
  }
  static Instruction decode(Word word, Rank ranks) {
    if (word < 0) return {true, static_cast<Rank>(-1 - word)};
    return {false, static_cast<Rank>(word % ranks), static_cast<std::size_t>(word / ranks)};
  }
};

Task follow(Channel channel, Slice held, Rank root) {
  Scratch bundle;
  while (true) {
    const Request answer = channel.recv_word(root);
    co_await channel.send_word(root, 0);
    co_await answer;
    const Instruction instruction = Instruction::decode(answer.word(), channel.size());
    if (instruction.give) {
      co_await channel.send(instruction.peer, held);
      co_return;
    }
    Scratch larger = channel.scratch(held.count + instruction.count);
    const Request in =
        channel.recv(instruction.peer, larger.slice().sub(held.count, instruction.count));
    co_await channel.copy(larger.slice().sub(0, held.count), held);
    co_await in;
    bundle = std::move(larger);
    held = bundle;
  }
}

// Whose blocks a rank holds, in the order in which it holds them.
struct Bundle {
  std::vector<Rank> owners;
  std::size_t count = 0;
};

Task unpack(Channel channel, Slice packed, const Bundle* bundle, Slice data, Blocks blocks) {
  std::size_t offset = 0;
  for (const Rank owner : bundle->owners) {
    co_await channel.copy(blocks.of(data, owner), packed.sub(offset, blocks.count(owner)));
    offset += blocks.count(owner);
  }
}

Task coordinate(Channel channel, Slice data, Blocks blocks) {
  constexpr Rank nobody = -1;
  const Rank root = channel.rank();
  const Rank ranks = channel.size();
  std::vector<Bundle> bundles(ranks);
  Scratch packed;
  // Entry r completes when rank r is ready, and the root's when the bundle that it takes has come.
  std::vector<Request> events(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    bundles[rank] = {{rank}, blocks.count(rank)};
    if (rank != root) events[rank] = channel.recv_word(rank);
  }

  Rank taking = nobody;
  Rank unpaired = nobody;
  for (Rank missing = ranks - 1; missing > 0;) {
    const std::size_t event = co_await wait_any(events);
    const auto rank = static_cast<Rank>(event);
    if (rank == root) {
      co_await unpack(channel, packed, &bundles[taking], data, blocks);
      missing -= static_cast<Rank>(bundles[taking].owners.size());
      taking = nobody;
    } else if (unpaired == nobody) {
      unpaired = rank;
    } else {
      // The one that has waited longer leaves.
      const Bundle given = std::move(bundles[unpaired]);
      Bundle& grown = bundles[rank];
      grown.owners.insert(grown.owners.end(), given.owners.begin(), given.owners.end());
      grown.count += given.count;
      co_await channel.send_word(rank, Instruction{false, unpaired, given.count}.encode(ranks));
      co_await channel.send_word(unpaired, Instruction{true, rank}.encode(ranks));
      events[rank] = channel.recv_word(rank);
      unpaired = nobody;
    }
    if (taking == nobody && unpaired != nobody) {
      std::swap(taking, unpaired);
      packed = channel.scratch(bundles[taking].count);
      events[root] = channel.recv(taking, packed);
      co_await channel.send_word(taking, Instruction{true, root}.encode(ranks));
    }
  }
}

Task run_arrival_order_gather(Channel channel, Arguments arguments) {
  if (channel.rank() == arguments.root)
    return coordinate(channel, arguments.data, arguments.blocks);
  return follow(channel, arguments.data, arguments.root);
}

}  // namespace

namespace catalogue {
Algorithm gather_arrival_order() {
  return {.collective = Collective::gather,
          .name = "arrival-order",
          .run = run_arrival_order_gather,
          .summary = "the root pairs whichever ranks are ready, so stragglers delay only it",
          .formula = "3 log₂p α + nβ"};
}
}  // namespace catalogue

}  // namespace tutti
