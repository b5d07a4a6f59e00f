#include <numeric>
#include <tutti/communicator.hpp>

#include "tests/real/rank/scripts.hpp"

namespace tutti::test {
namespace {

/// Each rank sends that many messages to the next, which takes them last to first: once with all
/// the sends posted first, and once with all the receives. Every 50th is too long to go at once.
void receive_in_reverse(const BasicCommunicator& basic, const std::string& messages) {
  const Communicator world{basic.context()};
  const Rank next = (world.rank() + 1) % world.size();
  const Rank previous = (world.rank() + world.size() - 1) % world.size();
  const int count = std::stoi(messages);
  // Two messages share each tag, and must keep their order.
  const auto tag_of = [](int message) { return message / 2; };
  std::vector<std::vector<int>> sent;
  for (int i = 0; i < count; ++i) sent.emplace_back(i % 50 == 0 ? 1500 : 1, i);
  for (const bool sends_first : {true, false}) {
    std::vector<std::vector<int>> received;
    for (const std::vector<int>& message : sent) received.emplace_back(message.size(), -1);
    std::vector<Pending> pending;
    for (const bool sending : {sends_first, !sends_first}) {
      for (int i = 0; i < count; ++i) {
        const int reversed = (count - 1 - i) ^ 1;
        pending.push_back(sending ? world.isend(sent[i], next, tag_of(i))
                                  : world.irecv(received[reversed], previous, tag_of(reversed)));
        if (!sending && sends_first) pending.back().wait();
      }
      world.barrier();
    }
    for (Pending& each : pending) each.wait();
    expect(received == sent, "every message reaches its receive");
  }
}

void receive_shorter(const BasicCommunicator& world, const std::string& /*argument*/) {
  using enum RawMessage::Direction;
  const Element element = element_of(Type::int32);
  for (const std::size_t count : {0, 3, 1'000'000}) {
    std::vector<int> sent(count, 7);
    std::vector<int> room(count + 2, -1);
    world.transfer({send, element, count, sent.data(), (world.rank() + 1) % world.size()},
                   {recv, element, room.size(), room.data(),
                    (world.rank() + world.size() - 1) % world.size(), 0, /*may_be_shorter=*/true});
    sent.resize(room.size(), -1);
    expect(room == sent, "the rest of the buffer stays as it was");
  }
}

/// The ranks give their type different labels, in a `message` or else in a collective.
void differ_in_label(const BasicCommunicator& world, const std::string& where) {
  using enum RawMessage::Direction;
  Element element = element_of(Type::int32, Op::sum);
  element.label = world.rank();
  int value = 0;
  if (where == "message") {
    world.transfer({world.rank() == 0 ? send : recv, element, 1, &value, 1 - world.rank()});
  } else {
    world.run({Collective::allreduce, element, 1, nullptr, &value});
  }
  barrier(world);
}

}  // namespace

Scripts uses_of_messages() {
  return {
      {"reverse", receive_in_reverse}, {"shorter", receive_shorter}, {"labels", differ_in_label}};
}

}  // namespace tutti::test
