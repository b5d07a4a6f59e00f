// Each case runs on a ring of all ranks, with a buffer of elements that tell who wrote them.
#include <array>
#include <tutti/concurrency.hpp>

#include "algorithms/runtime/context.hpp"
#include "algorithms/runtime/payload.hpp"
#include "tests/real/rank/scripts.hpp"

namespace tutti::test {
namespace {

/// Twelve bytes, so that elements straddle every buffer whose size is a power of two.
struct Item {
  std::uint32_t rank, index, history;
  friend bool operator==(const Item&, const Item&) = default;
};

Item merged(const Item& left, const Item& right) {
  return {left.rank, right.index, (left.history * 31) + right.history};
}

void merge(void* out, const void* left, const void* right, std::size_t count, const void*) {
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<Item*>(out)[i] =
        merged(static_cast<const Item*>(left)[i], static_cast<const Item*>(right)[i]);
  }
}

Item item(Rank rank, std::size_t index) {
  const auto number = static_cast<std::uint32_t>(index);
  return {static_cast<std::uint32_t>(rank), number, number ^ static_cast<std::uint32_t>(rank + 1)};
}

/// More than any transport sends eagerly, or in one frame.
constexpr std::size_t large = 100'003;

struct Ring {
  Channel channel;
  Slice out;
  Slice in;

  Rank next() const { return (channel.rank() + 1) % channel.size(); }
  Rank previous() const { return (channel.rank() + channel.size() - 1) % channel.size(); }

  const Item& at(std::size_t i) const {
    return reinterpret_cast<const Item*>(in.buffer->data)[in.offset + i];
  }

  /// That `in` holds, from `first` on, what the previous rank has from `source` on.
  void expect_received(std::size_t first, std::size_t count, std::size_t source) const {
    std::size_t i = 0;
    while (i < count && at(first + i) == item(previous(), source + i)) ++i;
    expect(i == count, "element " + std::to_string(i) + " of " + std::to_string(count));
  }

  /// Returns once the previous rank has got here, and so has posted what comes before.
  Task meet() const {
    const Channel lane = channel.lane(Channel::all_lanes - 1, Channel::all_lanes);
    const Request sent = lane.send_word(next(), 0);
    co_await lane.recv_word(previous());
    co_await sent;
  }
};

Task every_length(Ring ring) {
  static constexpr std::array<std::size_t, 14> counts{0,    1,    2,    5,     342,   343,   1365,
                                                      1366, 5461, 5462, 21846, 87381, 87382, large};
  for (const std::size_t count : counts) {
    const Item beyond = ring.at(count);
    const Request in = ring.channel.recv(ring.previous(), ring.in.sub(0, count));
    const Request out = ring.channel.send(ring.next(), ring.out.sub(count % 7, count));
    co_await in;
    co_await out;
    ring.expect_received(0, count, count % 7);
    expect(ring.at(count) == beyond, "a receive wrote past its slice");
  }
}

// Empty, large and small messages and words share one queue, whoever posts first.
Task in_order(Ring ring, bool sends_first) {
  const std::array<std::size_t, 5> counts{3, 0, large, 1, 700};
  std::vector<Request> sends;
  std::vector<Request> receives;
  for (const bool sending : {sends_first, !sends_first}) {
    std::size_t offset = 0;
    for (const std::size_t count : counts) {
      if (sending) {
        sends.push_back(ring.channel.send(ring.next(), ring.out.sub(offset, count)));
        sends.push_back(ring.channel.send_word(ring.next(), -static_cast<Word>(count << 32U)));
      } else {
        receives.push_back(ring.channel.recv(ring.previous(), ring.in.sub(offset, count)));
        receives.push_back(ring.channel.recv_word(ring.previous()));
      }
      offset += count;
    }
    co_await ring.meet();
  }
  for (std::size_t i = receives.size(); i-- > 0;) co_await receives[i];
  for (const Request& send : sends) co_await send;
  ring.expect_received(0, large + 704, 0);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    expect(receives[(2 * i) + 1].word() == -static_cast<Word>(counts[i] << 32U), "a word");
  }
}

// The receiver takes the lanes last to first, and together they hold more than it may buffer.
Task no_lane_blocks_another(Ring ring) {
  constexpr unsigned lanes = 64;
  constexpr std::size_t count = 4001;
  std::vector<Request> sends;
  for (unsigned i = 0; i < lanes; ++i) {
    sends.push_back(ring.channel.lane(i, lanes).send(ring.next(), ring.out.sub(i, count)));
  }
  for (unsigned i = lanes; i-- > 0;) {
    co_await ring.channel.lane(i, lanes).recv(ring.previous(), ring.in.sub(0, count));
    ring.expect_received(0, count, i);
  }
  for (const Request& send : sends) co_await send;
}

Task combines(Ring ring, std::size_t count, Order order, bool arrives_early) {
  const Request out = ring.channel.send(ring.next(), ring.out.sub(0, count));
  if (arrives_early) co_await ring.meet();
  co_await ring.channel.recv_combine(ring.previous(), ring.in.sub(0, count), order);
  co_await out;
  for (std::size_t i = 0; i < count; ++i) {
    const Item local = item(ring.channel.rank(), ring.in.offset + i);
    const Item incoming = item(ring.previous(), i);
    const Item wanted =
        order == Order::local_first ? merged(local, incoming) : merged(incoming, local);
    if (ring.at(i) != wanted) expect(false, "combined element " + std::to_string(i));
  }
}

// The sender's slices go backwards through its buffer, and the receiver's leave gaps elsewhere.
Task several_slices(Ring ring, std::size_t count, bool combining, bool arrives_early) {
  const std::array sent{ring.out.sub(count / 3, count - (count / 3)), ring.out.sub(0, 0),
                        ring.out.sub(0, count / 3)};
  const std::array received{ring.in.sub(0, count / 2), ring.in.sub((count / 2) + 1, 1),
                            ring.in.sub((count / 2) + 3, count - (count / 2) - 1)};
  const Slices outgoing{sent};
  const Slices incoming{received};
  const Request out = ring.channel.send(ring.next(), outgoing);
  if (arrives_early) co_await ring.meet();
  const Request in = combining
                         ? ring.channel.recv_combine(ring.previous(), incoming, Order::local_first)
                         : ring.channel.recv(ring.previous(), incoming);
  co_await in;
  co_await out;
  for (std::size_t place = 0, i = 0; place < count + 3; ++place) {
    Item wanted = item(ring.channel.rank(), ring.in.offset + place);
    if (place != count / 2 && place != (count / 2) + 2 && i < count) {
      const Item arrived = item(ring.previous(), (i++ + (count / 3)) % count);
      wanted = combining ? merged(wanted, arrived) : arrived;
    }
    if (ring.at(place) != wanted) expect(false, "element " + std::to_string(place) + " of slices");
  }
}

Task many_small_messages(Ring ring) {
  constexpr std::size_t count = 1500;
  std::vector<Request> sends;
  for (std::size_t i = 0; i < count; ++i) {
    sends.push_back(ring.channel.send(ring.next(), ring.out.sub(i, 1)));
  }
  for (std::size_t i = 0; i < count; ++i) {
    co_await ring.channel.recv(ring.previous(), ring.in.sub(i, 1));
  }
  for (const Request& send : sends) co_await send;
  ring.expect_received(0, count, 0);
}

Task tests_and_waits_for_any(Ring ring) {
  const Channel first = ring.channel.lane(0, 4);
  const Channel second = ring.channel.lane(1, 4);
  std::array in{first.recv_word(ring.previous()), second.recv_word(ring.previous())};
  Request out = second.send_word(ring.next(), 2);
  const std::size_t arrived = co_await wait_any(in);
  expect(arrived == 1 && in[1].word() == 2 && !in[0].test(), "only the second was sent");
  co_await out;
  const Request go_ahead = ring.channel.lane(2, 4).send_word(ring.previous(), 0);
  co_await ring.channel.lane(2, 4).recv_word(ring.next());
  co_await go_ahead;
  out = first.send_word(ring.next(), 1);
  const Seconds before = ring.channel.now();
  while (!in[0].test()) {
  }
  expect(in[0].word() == 1 && ring.channel.now() >= before, "testing alone makes progress");
  co_await out;
}

template <class Case>
void run(const BasicCommunicator& world, std::size_t count, Case make_task) {
  std::vector<Item> items(2 * (count + 1024));
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = item(world.rank(), i);
  const detail::Turn turn = world.context()->take_turn();
  detail::InFlightCall in_flight;
  in_flight.data = {reinterpret_cast<std::byte*>(items.data()), items.size()};
  const Element element{sizeof(Item), Type::custom, Op::custom, false, merge};
  const Channel channel =
      world.context()->open_call(in_flight, element, {.kind = detail::Signature::Kind::protocol});
  const Slice all = in_flight.data.whole();
  in_flight.task = make_task(Ring{channel, all.part(0, 2), all.part(1, 2)});
  world.context()->session().launch(in_flight);
  world.context()->session().drive(in_flight, true);
}

}  // namespace

void conformance(const BasicCommunicator& world, const std::string& /*argument*/) {
  if (world.size() == 1) return;
  run(world, large, every_length);
  for (const bool early : {false, true}) {
    run(world, large, [=](Ring ring) { return in_order(ring, early); });
    for (const std::size_t count : {std::size_t{0}, std::size_t{1}, std::size_t{30'001}, large}) {
      const Order order = early == (count == 1) ? Order::local_first : Order::incoming_first;
      run(world, count, [=](Ring ring) { return combines(ring, count, order, early); });
    }
    for (const std::size_t count : {std::size_t{5}, std::size_t{1001}, large}) {
      for (const bool combining : {false, true})
        run(world, count, [=](Ring ring) { return several_slices(ring, count, combining, early); });
    }
  }
  run(world, 4001, no_lane_blocks_another);
  run(world, 1500, many_small_messages);
  run(world, 0, tests_and_waits_for_any);
}

}  // namespace tutti::test
