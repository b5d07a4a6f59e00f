#include "tests/support/messages.hpp"

#include <map>
#include <numeric>
#include <stdexcept>

namespace tutti::test {
namespace {

using Numbers = std::vector<int>;

void require(bool condition, const char* promise) {
  if (!condition) throw std::logic_error(std::string{"messages: not so: "} + promise);
}

Numbers numbers_of(Rank rank, std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1000 * (rank + 1));
  return numbers;
}

struct Neighbours {
  const Communicator& world;
  Rank next = (world.rank() + 1) % world.size();
  Rank previous = (world.rank() + world.size() - 1) % world.size();

  void shift_every_length() const {
    for (const std::size_t count : {0, 1, 300, 16'384, 16'385, 600'001}) {
      Numbers data = numbers_of(world.rank(), count);
      Numbers received(count);
      world.sendrecv(data, next, received, previous);
      require(received == numbers_of(previous, count), "a shift");
      world.sendrecv(data, previous, data, next, 5);
      require(data == numbers_of(next, count), "a shift within one buffer");
    }
  }

  void pass_a_token() const {
    int hops = 0;
    if (world.rank() == 0) world.send(1, next);
    world.recv(hops, previous);
    if (world.rank() != 0) world.send(hops + 1, next);
    require(hops == (world.rank() == 0 ? world.size() : world.rank()), "a token counts its hops");
  }

  // More than a communicator has slots for collectives, large and small, with collectives between.
  void match_by_tag_and_order() const {
    constexpr int tags = 40;
    const auto tag_of = [](int i) { return i % tags == 0 ? INT32_MAX : i % tags; };
    const auto content = [](Rank rank, int i) {
      return numbers_of(rank + i, i % 7 == 0 ? 20'000 : 2);
    };
    std::vector<Numbers> sent(2UL * tags);
    std::vector<Pending> sends;
    for (int i = 0; i < 2 * tags; ++i) {
      sent[i] = content(world.rank(), i);
      sends.push_back(world.isend(sent[i], next, tag_of(i)));
      Numbers ones(2, 1);
      world.allreduce(ones, sum);
      require(ones == Numbers(2, world.size()), "a collective meets no message");
    }
    for (int tag = tags - 1; tag >= 0; --tag) {
      for (const int i : {tag, tag + tags}) {
        Numbers received(sent[i].size());
        world.recv(received, previous, tag_of(i));
        require(received == content(previous, i), "one tag keeps its order");
      }
    }
  }

  void keep_communicators_apart() const {
    const Communicator twin = world.split(0);
    int in_world = 0;
    int in_twin = 0;
    Pending first = world.irecv(in_world, previous);
    twin.sendrecv(2, next, in_twin, previous);
    require(!first.test() && in_twin == 2, "communicators keep their messages apart");
    world.barrier();
    world.send(1, next);
    first.wait();
    require(in_world == 1, "a receive that was posted first");

    const Communicator reversed = world.split(0, -world.rank());
    const auto mirrored = [&](Rank rank) { return world.size() - 1 - rank; };
    reversed.sendrecv(world.rank(), mirrored(next), in_twin, mirrored(previous));
    require(in_twin == previous, "peers are ranks of the communicator");
  }

  void carry_objects() const {
    using Index = std::map<std::string, Numbers>;
    const auto index_of = [](Rank rank) {
      return Index{{std::string(rank + 1, 'k'), numbers_of(rank, 300'000)}};
    };
    const Index own = index_of(world.rank());
    Index theirs{{"stale", {}}};
    Numbers list;
    std::vector<std::string> words{"", std::to_string(world.rank())};
    Pending in = world.irecv(theirs, previous, 1);
    Pending out = world.isend(own, next, 1);
    const Numbers own_list = numbers_of(world.rank(), world.rank() + 1);
    world.sendrecv(whole(own_list), next, whole(list), previous, 2);
    world.sendrecv(words, next, words, previous, 3);
    in.wait();
    require(theirs == index_of(previous), "a map");
    require(list == numbers_of(previous, previous + 1), "a list with its length");
    require(words[0].empty() && words[1] == std::to_string(previous), "a range of strings");
  }

  void give_up_waiting() const {
    int value = 0;
    Pending in = world.irecv(value, previous);
    const Seconds start = world.now();
    require(!in.wait_for({0.02}), "nothing was sent");
    if (world.size() > 1) {
      require(world.now() >= start + Seconds{0.02}, "a wait lasts until its deadline");
      int asked = 0;
      require(!in.wait_unless([&] { return ++asked == 2; }) && asked == 2, "an interruption");
    }
    world.barrier();
    world.send(7, next);
    require(in.wait_for({600}) && value == 7, "the call went on");
  }

  void refuse_bad_arguments() const {
    int value = 0;
    for (const auto& [from, tag] : {std::pair{world.size(), 0}, {-1, 0}, {previous, -1}}) {
      try {
        world.sendrecv(1, next, value, from, tag);
      } catch (const InputError&) {
        continue;
      }
      require(false, "a bad rank or tag is refused");
    }
    world.sendrecv(2, next, value, previous);
    require(value == 2, "a refused call sends nothing");
  }
};

}  // namespace

void check_messages(const Communicator& world) {
  const Neighbours ring{world};
  ring.pass_a_token();
  ring.shift_every_length();
  ring.match_by_tag_and_order();
  ring.keep_communicators_apart();
  ring.carry_objects();
  ring.give_up_waiting();
  ring.refuse_bad_arguments();
}

}  // namespace tutti::test
