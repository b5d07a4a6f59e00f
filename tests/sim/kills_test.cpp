// Simulated jobs that lose ranks.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <tutti/simulate.hpp>

#include "algorithms/base/text.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/survival.hpp"

namespace tutti::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Cluster small_cluster{"switch:hosts=4,bandwidth=100Gbps"};

TEST(Kills, SurvivorsOfRandomKillsAgreeAndGoOn) {
  const int trials = std::stoi(detail::variable("TRIALS").value_or("20"));
  for (int seed = 0; seed < trials && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    std::vector<Rank> order(8);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    SimulateOptions options{.progress = random() % 2 == 0 ? "call" : "thread"};
    // Each rank takes up to 8 µs to call shrink, so later kills come before, during or after that.
    Seconds time{1e-7 * static_cast<double>(random() % 3000)};
    for (auto victims = 1 + (random() % 3); victims > 0; --victims, order.pop_back()) {
      options.kills.push_back({order.back(), time});
      time += Seconds{1e-6 * static_cast<double>(random() % 16)};
    }
    std::ranges::sort(order);
    const auto run = simulate(
        small_cluster, {.ranks_per_host = 2},
        [&](Communicator& world) {
          std::vector<std::string> lines;
          survive(world, static_cast<Rank>(order.size()), [&](const std::string& line) {
            if (line != "running") lines.push_back(line);
            if (line.starts_with("lost")) world.compute({1e-6 * world.rank()});
          });
          return lines;
        },
        options);
    EXPECT_EQ(run.killed.size(), options.kills.size()) << seed;
    EXPECT_THAT(run.results[order[0]],
                testing::Contains(fmt::format("view {}", fmt::join(order, " "))));
    for (const Rank rank : order) EXPECT_EQ(run.results[rank], run.results[order[0]]) << seed;
  }
}

TEST(Kills, LostRanksAreNumberedAsInTheWorldThatFailed) {
  const auto run = simulate(small_cluster, {},
                            [](Communicator& world) {
                              std::vector<Rank> lost;
                              while (world.size() > 2) {
                                try {
                                  world.compute({0.3});
                                  world.barrier();
                                } catch (const CommunicationError& error) {
                                  lost.push_back(error.lost_ranks().at(0));
                                  world = world.shrink();
                                }
                              }
                              return lost;
                            },
                            {.kills = {{1, {1}}, {3, {2}}, {0, {100}}}});
  EXPECT_THAT(run.results,
              ElementsAre(ElementsAre(1, 2), ElementsAre(), ElementsAre(1, 2), ElementsAre()));
  EXPECT_THAT(run.killed, ElementsAre(1, 3));
  EXPECT_EQ(run.rank_seconds[3], Seconds{2});
}

TEST(Kills, AProgramThatDoesNotRecoverFailsWithTheCause) {
  const auto with_kill = [](Kill kill) {
    simulate(small_cluster, {}, [](Communicator& world) { world.barrier(); }, {.kills = {kill}});
  };
  EXPECT_THAT(error_of<CommunicationError>([&] { with_kill({2, {0}}); }),
              HasSubstr("barrier (call 1) failed: rank 2 was killed at 0"));
  EXPECT_THAT(error_of([&] { with_kill({4, {0}}); }), HasSubstr("has no rank 4"));
  EXPECT_THAT(error_of([&] { with_kill({0, {-1}}); }), HasSubstr("cannot be killed at -1 s"));
}

}  // namespace
}  // namespace tutti::test
