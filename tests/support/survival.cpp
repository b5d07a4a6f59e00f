#include "tests/support/survival.hpp"

#include <fmt/format.h>

#include <numeric>

#include "algorithms/runtime/context.hpp"

namespace tutti::test {
namespace {

using Numbers = std::vector<std::int32_t>;

std::vector<Rank> members_of(const Communicator& world) {
  std::vector<Rank> members;
  for (Rank rank = 0; rank < world.size(); ++rank)
    members.push_back(world.context()->group().job_rank(rank));
  return members;
}

// Short and long messages, single copies, and calls in flight side by side.
void make_checked_call(const Communicator& world, int step) {
  const std::vector<Rank> members = members_of(world);
  const Rank root = step % world.size();
  const std::size_t count = step % 2 == 0 ? 1 : 40'000;
  Numbers sums(count, (1 << members[world.rank()]) + step);
  Numbers copies(count, members[world.rank()]);
  Pending broadcast = step % 3 == 1 ? world.ibroadcast(copies, root) : Pending{};
  world.allreduce(sums, sum);
  broadcast.wait();
  const int total = std::accumulate(members.begin(), members.end(), 0, [step](int all, Rank rank) {
    return all + (1 << rank) + step;
  });
  if (sums != Numbers(count, total) ||
      copies != Numbers(count, members[step % 3 == 1 ? root : world.rank()])) {
    throw std::logic_error(fmt::format("step {} gave a wrong result", step));
  }
}

}  // namespace

void survive(Communicator world, Rank survivors,
             const std::function<void(const std::string&)>& tell) {
  const Rank at_start = world.size();
  for (int step = 0; world.size() > survivors || step < 6;) {
    try {
      make_checked_call(world, step);
      if (step == 0 && world.size() == at_start) tell("running");
      if (step == 0 && world.size() == survivors) tell("recovered");
      ++step;
    } catch (const CommunicationError& error) {
      std::vector<Rank> lost;
      for (const Rank rank : error.lost_ranks()) lost.push_back(members_of(world).at(rank));
      tell(fmt::format("lost {}", fmt::join(lost, " ")));
      world = world.shrink();
      tell(fmt::format("view {}", fmt::join(members_of(world), " ")));
      step = 0;
    }
  }
}

}  // namespace tutti::test
