#include <fmt/core.h>
#include <unistd.h>

#include <stdexcept>
#include <tutti/tutti.hpp>

#include "tests/real/rank/scripts.hpp"
#include "tests/support/messages.hpp"

namespace tutti::test {

void expect(bool condition, const std::string& what, std::source_location site) {
  if (!condition)
    throw std::logic_error(fmt::format("{}:{}: {}", site.file_name(), site.line(), what));
}

void barrier(const BasicCommunicator& world) { world.run({.collective = Collective::barrier}); }

void keyed(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator world{basic.context()};
  const Rank ranks = world.size();

  std::map<std::string, int> counts{{"all", 1}, {fmt::format("only {}", world.rank()), 7}};
  std::map<std::string, int> merged{{"all", ranks}};
  for (Rank rank = 0; rank < ranks; ++rank) merged[fmt::format("only {}", rank)] = 7;
  world.allreduce(counts, sum);
  expect(counts == merged, "a map merged by key");

  // From nothing to more than a frame holds.
  const auto text_of = [](Rank rank) {
    return std::string(rank == 1 ? 1'500'000 : rank * 1001, static_cast<char>('a' + rank));
  };
  const std::vector<std::string> texts = world.allgather(text_of(world.rank()));
  for (Rank rank = 0; rank < ranks; ++rank)
    expect(texts[rank] == text_of(rank), "gathered strings");

  const Communicator half = world.split(world.rank() % 2, 0);
  int in_half = 1;
  int in_world = 1;
  Pending pending = half.iallreduce(in_half, sum);
  world.allreduce(in_world, sum);
  pending.wait();
  expect(in_world == ranks && in_half == (ranks + 1 - (world.rank() % 2)) / 2, "split ranks");
}

void messages(const BasicCommunicator& world, const std::string& /*argument*/) {
  check_messages(Communicator{world.context()});
}

/// Broadcasts so many bytes, and prints how many this rank has copied between processes so far.
void copy_once(const BasicCommunicator& basic, const std::string& bytes) {
  const Communicator world{basic.context()};
  std::vector<char> data(std::stoul(bytes), world.rank() == 0 ? 'x' : ' ');
  world.allreduce(data.front(), max);  // so that the link is there
  world.broadcast(data, 0, {.algorithm = "binomial"});
  expect(data == std::vector<char>(data.size(), 'x'), "a broadcast");
  fmt::print("{}\n", single_copied_bytes());
}

}  // namespace tutti::test

int main(int count, char** arguments) {
  using namespace tutti::test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Scripts scripts = mishaps();
  scripts.merge(habits_of_processes());
  scripts.merge(uses_of_threads());
  scripts.merge(uses_of_the_network());
  scripts.merge(recoveries());
  scripts.insert({{"messages", messages},
                  {"copy", copy_once},
                  {"conformance", conformance},
                  {"catalogue", catalogue},
                  {"keyed", keyed}});
  scripts.merge(uses_of_messages());
  try {
    if (const char* user = std::getenv("RUN_AS_USER")) expect(setuid(std::stoi(user)) == 0);
    const tutti::Communicator world = tutti::connect();
    const std::vector<std::string> words{arguments + 1, arguments + count};
    for (std::size_t i = 0; i < words.size(); i += 2) {
      const Script script = scripts.at(words[i]);
      const bool has_argument = i + 1 < words.size() && words[i + 1] != "+";
      script(world, has_argument ? words[++i] : "");
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return dynamic_cast<const tutti::InputError*>(&error) != nullptr ? 2 : 1;
  }
  fmt::print("ok\n");
}
