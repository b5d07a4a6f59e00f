#include "tests/verify/broken.hpp"

#include <array>
#include <bit>
#include <csignal>

namespace tutti::test {
namespace {

using enum Collective;
using enum Order;

// A correct allreduce, on which most faults below are built: rank 0 combines in rank order, and
// sends the result to all.
Task collect(Channel c, Slice data, Order order = local_first) {
  if (c.rank() != 0) co_await c.send(0, data);
  for (Rank r = 1; c.rank() == 0 && r < c.size(); ++r) co_await c.recv_combine(r, data, order);
}
Task spread(Channel c, Slice data, Rank root = 0) {
  if (c.rank() != root) co_await c.recv(root, data);
  for (Rank r = 0; c.rank() == root && r < c.size(); ++r) {
    if (r != root) co_await c.send(r, data);
  }
}
Task star(Channel c, Slice data, Order order = local_first) {
  co_await collect(c, data, order);
  co_await spread(c, data);
}
Task all_but_last(Channel c, Slice data) {
  return star(c, data.sub(0, data.count == 0 ? 0 : data.count - 1));
}
Rank next(Channel c, Rank by = 1) { return (c.rank() + by) % c.size(); }
Rank previous(Channel c, Rank by = 1) { return (c.rank() + c.size() - by) % c.size(); }

Task dropped_tail(Channel c, Arguments a) {
  return star(c, a.data.sub(0, a.data.count - (a.data.count % c.size())));
}

Task dissemination_sum(Channel c, Arguments a) {
  const Scratch other = c.scratch(a.data.count);
  for (Rank distance = 1; distance < c.size(); distance *= 2) {
    const Request out = c.send(next(c, distance), a.data);
    co_await c.recv(previous(c, distance), other);
    co_await out;
    co_await c.combine(a.data, other, a.data);
  }
}

Task swapped_operands(Channel c, Arguments a) { return star(c, a.data, incoming_first); }

Task send_first(Channel c, Arguments a) {
  for (Rank step = 1; step < c.size(); ++step) {
    co_await c.send(next(c, step), a.blocks.of(a.data, c.rank()));
    co_await c.recv(previous(c, step), a.blocks.of(a.data, previous(c, step)));
  }
}

// Rank 0 sends the halves of its vector as one message, and the others put them where `places`
// says.
Task halves_into(Channel c, Slice data, std::array<Slice, 2> places) {
  const std::array halves{data.part(0, 2), data.part(1, 2)};
  const Slices out{halves};
  const Slices in{places};
  if (c.rank() != 0) co_await c.recv(0, in);
  for (Rank r = 1; c.rank() == 0 && r < c.size(); ++r) co_await c.send(r, out);
}
Task slices_swapped(Channel c, Arguments a) {
  co_await collect(c, a.data);
  const std::array places{a.data.part(1, 2), a.data.part(0, 2)};
  co_await halves_into(c, a.data, places);
}
Task slices_overlap(Channel c, Arguments a) {
  co_await collect(c, a.data);
  const std::array places{a.data.part(0, 2), a.data.sub(0, a.data.count / 2)};
  co_await halves_into(c, a.data, places);
}

Task multicast_from_others(Channel c, Arguments a) {
  co_await c.reduce_in_switch(a.data, Blocks{a.data.count, 1});
  co_await c.multicast(a.data, Blocks{a.data.count, c.size()});
}

Task early_reuse(Channel c, Arguments a) {
  if (c.rank() == 0) co_return co_await star(c, a.data);
  const Request out = c.send(0, a.data);
  co_await c.recv(0, a.data);
  co_await out;
}

Task shared_lane(Channel c, Arguments a) {
  return when_all(c, 2, [=](Channel, std::size_t i) { return star(c, a.data.part(i, 2)); });
}

Task overlapping_strands(Channel c, Arguments a) {
  return when_all(c, 2, [=](Channel lane, std::size_t) { return star(lane, a.data); });
}

Task three_times_a_power(Channel c, Arguments a) {
  const auto ranks = static_cast<unsigned>(c.size());
  const bool strikes = ranks > 3 && ranks % 3 == 0 && std::has_single_bit(ranks / 3);
  return strikes ? all_but_last(c, a.data) : star(c, a.data);
}

// Takes every host to have as many ranks as that of rank 0.
Task even_hosts_assumed(Channel c, Arguments a) {
  Rank first_host = 0;
  for (Rank r = 0; r < c.size(); ++r) first_host += c.hierarchy().domain(0, r) == 0 ? 1 : 0;
  const bool even = first_host * c.hierarchy().domains(0) == c.size();
  return even ? star(c, a.data) : all_but_last(c, a.data);
}

Task long_vectors_only(Channel c, Arguments a) {
  return a.data.count > 70000 ? all_but_last(c, a.data) : star(c, a.data);
}

Task small_segments_only(Channel c, Arguments a) {
  const std::size_t most = a.choice->number("segment") / c.element_size().value;
  return star(c, a.data.sub(0, most < 100 ? std::min(most, a.data.count) : a.data.count));
}

Task own_order(Channel c, Arguments a) {
  const Scratch mine = c.scratch(a.data.count);
  co_await c.copy(mine, a.data);
  for (Rank step = 1; step < c.size(); ++step) {
    const Request out = c.send(next(c, step), mine);
    co_await c.recv_combine(previous(c, step), a.data, local_first);
    co_await out;
  }
}

Task order_by_count(Channel c, Arguments a) {
  return star(c, a.data, a.data.count < 3 ? local_first : incoming_first);
}

Task order_by_hosts(Channel c, Arguments a) {
  return star(c, a.data, c.hierarchy().domains(0) == 1 ? local_first : incoming_first);
}

// With `trusts_order`, it takes the first to arrive for rank 1.
Task on_arrival(Channel c, Arguments a, bool trusts_order) {
  if (c.rank() != 0) co_return co_await star(c, a.data);
  const Scratch others = c.scratch(a.data.count * c.size());
  std::vector<Request> requests(c.size());
  for (Rank r = 1; r < c.size(); ++r) requests[r] = c.recv(r, others.slice().part(r, c.size()));
  for (std::size_t turn = 1; turn < requests.size(); ++turn) {
    const std::size_t r = co_await wait_any(requests);
    const Slice arrived = others.slice().part(trusts_order ? turn : r, c.size());
    co_await c.combine(a.data, a.data, arrived);
  }
  co_await spread(c, a.data);
}
Task order_by_arrival(Channel c, Arguments a) { return on_arrival(c, a, false); }
Task arrival_trusted(Channel c, Arguments a) { return on_arrival(c, a, true); }

Task tested_once(Channel c, Arguments a) {
  if (c.rank() == a.root) co_return co_await spread(c, a.data, a.root);
  Request in = c.recv(a.root, a.data);
  in.test();
}

Task polls_for_ever(Channel c, Arguments a) {
  if (c.size() == 1) co_return;
  Request in = c.recv(previous(c), a.data);
  while (!in.test()) {
  }
}

Task root_zero_assumed(Channel c, Arguments a) {
  if (c.rank() != a.root) co_return co_await c.send(a.root, a.data);
  for (Rank r = 1; r < c.size(); ++r) co_await c.recv(r, a.blocks.of(a.data, r));
}

Task sums_in_input(Channel c, Arguments a) {
  if (c.size() == 1) co_return;
  const Rank place = previous(c, a.root);
  if (place + 1 < c.size()) co_await c.recv_combine(next(c), a.data, local_first);
  if (place > 0) co_await c.send(previous(c), a.data);
}

Task unwritten_scratch(Channel c, Arguments a) {
  const Scratch sum = c.scratch(a.data.count);
  co_await star(c, sum);
  co_await c.copy(a.data, sum);
}

Task scratch_freed_early(Channel c, Arguments a) {
  if (c.rank() == 0) co_return co_await star(c, a.data);
  Request out;
  {
    const Scratch copy = c.scratch(a.data.count);
    co_await c.copy(copy, a.data);
    out = c.send(0, copy);
  }
  co_await out;
  co_await spread(c, a.data);
}

Task equal_blocks_assumed(Channel c, Arguments a) {
  if (c.rank() != a.root) co_return co_await c.recv(a.root, a.data);
  for (Rank r = 0; r < c.size(); ++r) {
    if (r != a.root) co_await c.send(r, a.data.part(r, c.size()));
  }
}

Task same_block_for_all(Channel c, Arguments a) {
  if (c.rank() != a.root) co_return co_await c.recv(a.root, a.data);
  for (Rank r = 0; r < c.size(); ++r) {
    if (r != a.root) co_await c.send(r, a.data.sub(0, a.blocks.count(r)));
  }
}

Task mirrored_halves(Channel c, Arguments a) {
  const std::size_t half = a.data.count / 2;
  const std::array halves{a.data.sub(0, half), a.data.sub(half, half)};
  co_await star(c, halves[c.rank() % 2]);
  co_await star(c, halves[1 - (c.rank() % 2)]);
  co_await star(c, a.data.sub(2 * half, a.data.count % 2));
}

Task unawaited_send(Channel c, Arguments a) {
  if (c.rank() != a.root) co_return co_await spread(c, a.data, a.root);
  for (Rank step = 1; step < c.size(); ++step) static_cast<void>(c.send(next(c, step), a.data));
}

Task last_rank_forgotten(Channel c, Arguments a) {
  if (c.rank() != a.root) co_return co_await c.recv(a.root, a.data);
  for (Rank step = 1; step < std::min(c.size(), 3); ++step) co_await c.send(next(c, step), a.data);
}

Task does_nothing(Channel /*c*/, Arguments /*a*/) { return {}; }
Task everyone_gets_all(Channel c, Arguments a) { return star(c, a.data); }
Task out_of_bounds(Channel c, Arguments a) { return star(c, a.data.sub(1, a.data.count)); }

// The sends end only when rank 0 is there, but not once they are buffered.
Task only_reports(Channel c, Arguments /*a*/) {
  if (c.rank() != 0) co_await c.send_word(0, 0);
  for (Rank r = 1; c.rank() == 0 && r < c.size(); ++r) co_await c.recv_word(r);
}

Task never_ends(Channel c, Arguments a) {
  while (true) co_await c.copy(a.data, a.data);
}

Task crashes(Channel c, Arguments a) {
  if (c.size() == 3) std::raise(SIGTERM);
  return star(c, a.data);
}

}  // namespace

#define BROKEN(kind, function, ...) \
  Algorithm { .collective = (kind), .name = #function, .run = (function), __VA_ARGS__ }

std::vector<Broken> broken_algorithms() {
  const Parameter segment{"segment", Parameter::Kind::bytes, "1MiB"};
  return {
      {BROKEN(allreduce, dropped_tail), "missing",
       "2 ranks, 1 element: rank 0, elements [0,1) lack rank 1's contribution"},
      {BROKEN(allreduce, dissemination_sum, .traits = {.same_bits_on_every_rank = false}),
       "counted-twice",
       "3 ranks, 1 element: rank 0, elements [0,1) hold rank 0's contribution more than once", 1},
      {BROKEN(allreduce, swapped_operands, .traits = {.keeps_order = true}), "wrong-order",
       "2 ranks, 1 element, not commutative: rank 0, elements [0,1) hold x1 + x0", 2},
      {BROKEN(allgather, send_first), "deadlock",
       "2 ranks, 0 elements a block: ranks wait for each other: rank 0 → rank 1 → rank 0", 2},
      {BROKEN(allreduce, slices_swapped), "wrong-element", "2 ranks, 2 elements: rank 1, elem", 2},
      {BROKEN(allreduce, slices_overlap), "misuse",
       "2 ranks, 2 elements: the slices of a receive overlap", 1},
      {BROKEN(allreduce, multicast_from_others), "missing",
       "2 ranks, 2 elements: rank 0, elements [1,2) lack rank 0's contribution", 2},
      {BROKEN(allreduce, early_reuse), "buffer-race",
       "2 ranks, 1 element: rank 1's data[0,1) is used again before", 2},
      {BROKEN(allreduce, shared_lane), "lane-race",
       "2 ranks, 0 elements: two strands of rank 0 share a lane", 2},
      {BROKEN(allreduce, overlapping_strands), "buffer-race",
       "2 ranks, 1 element: two strands use rank 0's data[0,1)", 2},
      {BROKEN(allreduce, three_times_a_power), "missing",
       "6 ranks, 1 element: rank 0, elements [0,1) lack the contributions of ranks 1, 2, 3, 4, 5"},
      {BROKEN(allreduce, even_hosts_assumed), "missing", "3 ranks, 1 element, on hosts 0 0 1: "},
      {BROKEN(allreduce, long_vectors_only), "missing",
       "2 ranks, 70001 elements: rank 0, elements [70000,70001) lack"},
      {BROKEN(allreduce, small_segments_only, .parameters = {segment}), "missing",
       "segment=8B, 2 ranks, 3 elements: rank 0, elements [2,3) lack"},
      {BROKEN(allreduce, own_order), "false-trait",
       "2 ranks, 1 element: same_bits_on_every_rank is claimed, but rank 1, elements [0,1) hold "
       "x1 + x0, against x0 + x1 on rank 0",
       2},
      {BROKEN(allreduce, order_by_count, .traits = {.reproducible = true}), "false-trait",
       "2 ranks, 3 elements: reproducible is claimed, but rank 0, elements [0,3) hold x1 + x0, "
       "against x0 + x1 with 2 ranks, 1 element",
       2},
      {BROKEN(allreduce, order_by_hosts, .traits = {.reproducible = true}), "false-trait",
       "2 ranks, 1 element, on hosts 0 0: reproducible is claimed", 2},
      {BROKEN(allreduce, order_by_arrival), "false-trait",
       "3 ranks, 1 element: same_bits_in_every_run is claimed", 1},
      {BROKEN(allreduce, arrival_trusted), "buffer-race",
       "3 ranks, 1 element: rank 0's scratch[1,2) is used again before", 2},
      {BROKEN(broadcast, tested_once), "unawaited", "2 ranks, 0 elements, root 0: rank 1 drops", 2},
      {BROKEN(allreduce, polls_for_ever), "deadlock", "2 ranks, 0 elements: ranks wait", 2},
      {BROKEN(gather, root_zero_assumed), "misuse", "2 ranks, 0 elements a block, root 1: "},
      {BROKEN(reduce, sums_in_input), "input-overwritten",
       "3 ranks, 1 element, root 0: rank 1's data[0,1) is read-only", 1},
      {BROKEN(allreduce, unwritten_scratch), "unwritten-read",
       "1 rank, 1 element: rank 0's scratch[0,1) is read before it is written", 1},
      {BROKEN(allreduce, scratch_freed_early), "buffer-race",
       "2 ranks, 1 element: rank 1's scratch[0,1) is freed while it is in use", 1},
      {BROKEN(scatter, equal_blocks_assumed), "size-mismatch",
       "2 ranks, blocks of 0 1, root 0: rank 0 sends 0 elements, but rank 1 expects 1 element", 2},
      {BROKEN(scatter, same_block_for_all), "wrong-element",
       "2 ranks, 1 element a block, root 0: rank 1, elements [0,1) come from the input's element 0",
       2},
      {BROKEN(allreduce, mirrored_halves), "wrong-element",
       "2 ranks, 2 elements: rank 0, elements [0,2) combine elements from different places", 2},
      {BROKEN(broadcast, unawaited_send), "unawaited", "2 ranks, 0 elements, root 0: rank 0 drops",
       1},
      {BROKEN(broadcast, last_rank_forgotten), "unmatched",
       "4 ranks, 0 elements, root 0: rank 3 waits for rank 0, which ends without sending", 1},
      {BROKEN(broadcast, does_nothing), "unwritten-output",
       "2 ranks, 1 element, root 0: rank 1, elements [0,1) are never written"},
      {BROKEN(scan, everyone_gets_all), "wrong-source",
       "2 ranks, 1 element: rank 0, elements [0,1) hold rank 1's contribution, too", 2},
      {BROKEN(allreduce, out_of_bounds), "misuse", "2 ranks, 1 element: "},
      {BROKEN(barrier, only_reports), "early-exit",
       "2 ranks: rank 1 can leave the barrier before rank 0 enters it"},
      {BROKEN(allreduce, never_ends), "runaway", "1 rank, 0 elements: there is no end", 1},
      {BROKEN(allreduce, crashes), "crash", "3 ranks, 0 elements: a worker process died"},
  };
}

}  // namespace tutti::test
