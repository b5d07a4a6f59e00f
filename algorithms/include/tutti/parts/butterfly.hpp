// Halving and doubling among 2ⁿ ranks. In each step a rank and its peer hold the same part of the
// vector; each keeps one half and gains the other's contribution to it. Then the steps run
// backwards, and the halves are put together again.
#pragma once

#include <tutti/algorithm.hpp>
#include <tutti/parts/cost.hpp>

namespace tutti::parts {

struct Pairing {
  Rank peer;
  bool keeps_first_half;  ///< that rank's operand also goes on the left
};

/// `pairing_in(step)` gives this rank's Pairing for each of the log₂p steps.
template <class PairingIn>
Task butterfly_allreduce(NestedChannel channel, Slice data, PairingIn pairing_in) {
  const int steps = doublings(channel.size());
  std::uint64_t was_odd = 0;  // a bit for each step, needed to undo its halving
  for (int step = 0; step < steps; ++step) {
    const Pairing pairing = pairing_in(step);
    const Slice kept = data.part(pairing.keeps_first_half ? 0 : 1, 2);
    const Order order = pairing.keeps_first_half ? Order::local_first : Order::incoming_first;
    const Request out = channel.send(pairing.peer, data.part(pairing.keeps_first_half ? 1 : 0, 2));
    const Request in = channel.recv_combine(pairing.peer, kept, order);
    co_await in;
    co_await out;
    was_odd |= (data.count % 2) << step;
    data = kept;
  }
  for (int step = steps - 1; step >= 0; --step) {
    const Pairing pairing = pairing_in(step);
    const std::size_t odd = (was_odd >> step) % 2;
    Slice other = data.sub(data.count, data.count - odd);
    if (!pairing.keeps_first_half) {
      other = {data.buffer, data.offset - data.count - odd, data.count + odd};
    }
    const Request out = channel.send(pairing.peer, data);
    const Request in = channel.recv(pairing.peer, other);
    co_await in;
    co_await out;
    data = {data.buffer, std::min(data.offset, other.offset), data.count + other.count};
  }
}

/// The traffic among `ranks` ranks that run `strands` butterflies, each on its share of the vector.
inline Cost butterfly_cost(const Shape& shape, Rank ranks, int strands = 1) {
  return traffic(shape, 2.0 * strands * ranks * doublings(ranks), 2.0 * (ranks - 1));
}

/// The time of an allreduce whose first half is `halving`.
inline Estimate butterfly_estimate(const Estimator& on, Pattern halving) {
  return on.rounds(halving, on.bytes(), Receipt::combines) + on.rounds(halving, on.bytes());
}

}  // namespace tutti::parts
