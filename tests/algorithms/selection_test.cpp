// `auto`, and the bits that it promises.
#include <gmock/gmock.h>

#include <set>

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

TEST(Auto, FollowsSizeAndHierarchy) {
  EXPECT_EQ(select(allreduce, Hierarchy{64}, 8).choice.text(), "recursive-doubling");
  EXPECT_EQ(select(allreduce, Hierarchy{48}, 1 << 18).choice.text(), "circulant");
  EXPECT_EQ(select(allreduce, round_robin(64, {8}), 1 << 18).choice.text(), "hierarchical");
  EXPECT_EQ(select(allgather, filled(64, {8}), 1 << 28).choice.text(), "ring");
  const Selection cyclic = select(allgather, round_robin(64, {8}), 1 << 28);
  EXPECT_EQ(cyclic.choice.text(), "ring:order=topology");
  EXPECT_THAT(cyclic.reason, HasSubstr("rank order"));
}

TEST(Auto, SwitchesAtItsThresholdsAndIsRightOnBothSides) {
  struct Threshold {
    Collective collective;
    Hierarchy hierarchy;
    std::size_t count;  // of 8-byte elements, in the vector or in one block: the last of `below`
    std::string below, above;
  };
  const Hierarchy flat{6};
  const Hierarchy pairs = round_robin(6, {3});
  const std::vector<Threshold> thresholds{
      {allreduce, flat, 341, "direct", "recursive-doubling"},
      {allreduce, flat, 2048, "recursive-doubling", "circulant"},
      {allreduce, flat, 24576, "circulant", "segmented-ring"},
      {allreduce, Hierarchy{2}, 4096, "recursive-doubling", "rabenseifner"},
      {allreduce, pairs, 341, "direct", "hierarchical"},
      {allreduce, pairs, 196608, "hierarchical", "segmented-ring:order=topology"},
      {reduce, flat, 8192, "binomial", "pipelined-tree"},
      {reduce, flat, 12287, "pipelined-tree", "chain"},
      {reduce, pairs, 12287, "hierarchical", "chain:order=topology"},
      {broadcast, flat, 512, "knomial:radix=8", "knomial"},
      {broadcast, flat, 1024, "knomial", "binomial"},
      {broadcast, flat, 8192, "binomial", "pipelined-tree"},
      {broadcast, flat, 12287, "pipelined-tree", "chain"},
      {allgather, flat, 4095, "bruck", "ring"},
      {allgather, pairs, 1023, "hierarchical", "ring:order=topology"},
      {reduce_scatter, flat, 4095, "circulant", "ring"},
      {gather, Hierarchy{49}, 128, "binomial", "linear"},
      {scatter, filled(36, {6}), 256, "hierarchical", "linear"},
      {alltoall, flat, 256, "bruck", "pairwise"}};
  for (const auto& [collective, hierarchy, last, below, above] : thresholds) {
    const MemoryJob job{hierarchy, 1};
    for (const std::size_t count : {last, last + 1}) {
      const Check what{collective, "auto", count, 1};
      const std::size_t bytes = 8 * count * (has_blocks(collective) ? hierarchy.size() : 1);
      EXPECT_EQ(select(collective, hierarchy, bytes).choice.text(), count == last ? below : above)
          << describe(what);
      EXPECT_EQ(job.check(what), "") << describe(what);
    }
  }
}

// Neither associative nor commutative, so a result is a fingerprint of its tree of operands. Wide
// elements reach the thresholds of `auto` with little work.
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
