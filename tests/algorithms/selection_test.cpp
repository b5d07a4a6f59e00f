// `auto`, and the bits that it promises.
#include <gmock/gmock.h>

#include <set>

#include "algorithms/selection/level_network.hpp"
#include "tests/algorithms/variants.hpp"
#include "tests/support/memory_job.hpp"

namespace tutti::test {
namespace {

using enum Collective;
using testing::HasSubstr;

Selection select(Collective collective, const Hierarchy& hierarchy, std::size_t bytes) {
  const Group group{hierarchy};
  return select_algorithm({.collective = collective, .group = &group, .count = bytes});
}

TEST(Auto, NeverPicksWhatRefuses) {
  for (const Hierarchy& hierarchy :
       {Hierarchy{1}, Hierarchy{2}, Hierarchy{7}, Hierarchy{64}, filled(12, {1}),
        filled(64, {8, 2}), round_robin(50, {7, 3})}) {
    const Group group{hierarchy};
    for (const Collective collective : all_collectives) {
      for (std::size_t count = 0; count < (1UL << 36U); count = (4 * count) + 1) {
        for (int flags = 0; flags < 4; ++flags) {
          const Shape shape{collective, &group, count, {4}, 0, flags % 2 == 0, flags >= 2};
          const Selection selection = select_algorithm(shape);
          ASSERT_EQ(selection.choice.algorithm().collective, collective);
          ASSERT_EQ(selection.choice.refusal(shape), "") << selection.choice.text();
          ASSERT_NE(selection.reason, "");
        }
      }
    }
  }
}

// Ranks on hosts of their own, whose processors cost next to nothing.
Selection select_on(Collective collective, Rank ranks, Seconds latency, Bandwidth rate,
                    std::size_t bytes) {
  const Hierarchy hierarchy{ranks};
  std::vector<selection::Site> sites;
  for (Rank rank = 0; rank < ranks; ++rank) sites.push_back({rank, rate});
  const selection::Medium medium{latency, {}, {1e15}};
  const Group group{hierarchy, Geometry::of(hierarchy),
                    std::make_shared<selection::LevelNetwork>(hierarchy, sites, medium, medium,
                                                              "the test's network")};
  return select_algorithm(
      {.collective = collective, .group = &group, .count = bytes, .reproducible = true});
}

TEST(Auto, ChangesOverWhereTheFormulasCross) {
  // On four ranks, α + 3nβ, 2α + 2nβ and 4α + 1.5nβ draw level at nβ = α and at nβ = 4α.
  for (const auto& [latency, rate] : {std::pair{1e-3, 1e7}, {1e-5, 1e8}}) {
    const auto chosen = [&, a = latency, r = rate](double latencies) {
      return select_on(allreduce, 4, {a}, {r}, static_cast<std::size_t>(latencies * a * r))
          .choice.text();
    };
    EXPECT_EQ(chosen(0.9), "direct");
    EXPECT_EQ(chosen(1.1), "recursive-doubling");
    EXPECT_EQ(chosen(3.8), "recursive-doubling");
    EXPECT_EQ(chosen(4.2), "rabenseifner");
  }
}

TEST(Auto, GivesTheRunnerUpAndBothEstimates) {
  EXPECT_EQ(select_on(allreduce, 4, {1e-3}, {1e7}, 5000).reason,
            "this algorithm is estimated at 2.5 ms on the test's network, and the runner-up, "
            "recursive-doubling, at 3 ms");
}

TEST(Auto, CutsAChainNearItsBestSegment) {
  // The root sends on while a segment travels, so it takes nβ + (p - 2) sβ + (p - 1) α, and a
  // shorter segment s is worth it until it gains too little.
  const Selection slow = select_on(broadcast, 8, {1e-5}, {1e7}, 1 << 20);
  EXPECT_EQ(slow.choice.algorithm().name, "chain");
  EXPECT_LT(6.0 * slow.choice.number("segment") / (1 << 20), 0.05);
}

TEST(Auto, FollowsTheHierarchy) {
  EXPECT_EQ(select(allgather, filled(64, {8}), 1 << 28).choice.text(), "ring");
  EXPECT_EQ(select(allgather, round_robin(64, {8}), 1 << 28).choice.text(), "ring:order=topology");
}

TEST(Auto, IsRightWhateverItChooses) {
  std::set<std::string> chosen;
  for (const Hierarchy& hierarchy : {Hierarchy{6}, round_robin(7, {3}), filled(12, {4, 2})}) {
    const MemoryJob job{hierarchy, 1};
    for (const Collective collective : all_collectives) {
      const std::size_t blocks = has_blocks(collective) ? hierarchy.size() : 1;
      for (std::size_t count = 1; count * blocks < 200'000; count = (5 * count) + 2) {
        const Check what{collective, "auto", count, 1};
        chosen.insert(select(collective, hierarchy, 8 * count * blocks).choice.algorithm().name);
        EXPECT_EQ(job.check(what), "") << describe(what);
      }
    }
  }
  EXPECT_THAT(chosen, testing::IsSupersetOf({"hierarchical", "chain", "direct", "linear"}));
}

// Neither associative nor commutative, so a result is a fingerprint of its tree of operands. Wide
// elements reach the sizes at which `auto` changes with little work.
struct Print {
  std::uint64_t value = 0;
  std::array<char, 1016> padding{};
};

void pair_up(void* out, const void* left, const void* right, std::size_t count, const void*) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t sum =
        (3 * static_cast<const Print*>(left)[i].value) + static_cast<const Print*>(right)[i].value;
    static_cast<Print*>(out)[i].value = (sum ^ (sum >> 29U)) * 0x9e3779b97f4a7c15;
  }
}

// The distinct results in any element on any rank, when each rank contributes one value throughout.
std::set<std::uint64_t> trees_of(Collective collective, const Hierarchy& hierarchy,
                                 std::size_t block, const Options& options, Rank root = 0) {
  const MemoryJob job{hierarchy, block};
  const std::size_t count = block * job.size();
  const Element element{sizeof(Print), Type::custom, Op::custom, true, pair_up};
  std::vector<std::vector<Print>> data;
  std::vector<Pending> calls;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    Print* own = data.emplace_back(count, Print{rank + 1UL}).data();
    calls.push_back(job[rank].start({collective, element, count, nullptr, own, root}, options));
  }
  std::set<std::uint64_t> trees;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    calls[rank].wait();
    for (std::size_t i = 0; i < count; ++i) {
      if (collective == reduce && rank != root) continue;
      if (collective == reduce_scatter && i / block != static_cast<std::size_t>(rank)) continue;
      trees.insert(data[rank][i].value);
    }
  }
  return trees;
}

TEST(Reproducible, AutoGivesOneResultForAnyLengthPlacementRootAndCollective) {
  for (const Rank ranks : {3, 4, 7, 11}) {
    std::set<std::uint64_t> trees;
    for (const Collective collective : {allreduce, reduce, reduce_scatter}) {
      for (const std::size_t block : {1, 3, 70}) {
        for (const Hierarchy& hierarchy : {Hierarchy{ranks}, round_robin(ranks, {2})}) {
          const auto root = static_cast<Rank>(block % ranks);
          trees.merge(trees_of(collective, hierarchy, block, {.reproducible = true}, root));
        }
      }
    }
    trees.merge(trees_of(allreduce, Hierarchy{ranks}, 1, {"direct"}));
    EXPECT_EQ(trees.size(), 1) << ranks << " ranks";
  }
}

TEST(Reproducible, TheFingerprintTellsTreesApart) {
  EXPECT_EQ(trees_of(allreduce, Hierarchy{5}, 1, {"ring"}).size(), 5);
}

TEST(Reproducible, ScansDependOnNothingButTheRank) {
  for (const Collective collective : {scan, exscan}) {
    EXPECT_EQ(trees_of(collective, Hierarchy{7}, 1, {.reproducible = true}),
              trees_of(collective, round_robin(7, {2}), 40, {.reproducible = true}));
  }
}

TEST(Reproducible, EveryAlgorithmThatClaimsIt) {
  for (const Algorithm* algorithm : whole_catalogue()) {
    if (!algorithm->traits.reproducible) continue;
    const Options options{algorithm->name, true};
    EXPECT_EQ(trees_of(algorithm->collective, Hierarchy{7}, 1, options),
              trees_of(algorithm->collective, round_robin(7, {3}), 30, options))
        << algorithm->name;
  }
}

}  // namespace
}  // namespace tutti::test
