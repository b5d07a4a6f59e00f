// What algorithms are for: each wins in simulation where it should.
#include <gtest/gtest.h>

#include <algorithm>

#include "sim/formats/job.hpp"
#include "tests/support/plans.hpp"

namespace tutti::test {
namespace {

using enum Collective;

constexpr std::size_t mebibyte = 1 << 20;

std::vector<double> rank_seconds(const Cluster& cluster, const Job& job, const Choice& choice,
                                 std::size_t bytes) {
  return run_in_worker([&] {
    const sim::Run prediction = run_call(cluster, topology::place(cluster, job), choice, bytes / 4);
    std::vector<double> seconds;
    for (const Seconds time : prediction.rank_seconds) seconds.push_back(time.value);
    return seconds;
  });
}

double allreduce_seconds(const Cluster& cluster, const Job& job, std::string_view algorithm,
                         std::size_t bytes) {
  return std::ranges::max(rank_seconds(cluster, job, {allreduce, algorithm}, bytes));
}

TEST(Algorithms, HierarchyAndTopologyOrderUndoCyclicPlacement) {
  const Cluster cluster{"switch:hosts=16,bandwidth=100Gbps,latency=1us,host=ideal"};
  const Job job{.ranks_per_host = 8, .placement = "cyclic"};
  const double ring = allreduce_seconds(cluster, job, "ring", 16 * mebibyte);
  EXPECT_GE(ring / allreduce_seconds(cluster, job, "hierarchical", 16 * mebibyte), 6);
  EXPECT_GE(ring / allreduce_seconds(cluster, job, "ring:order=topology", 16 * mebibyte), 6);
}

TEST(Algorithms, ALevelForLeafSwitchesSparesTheUplinks) {
  const Cluster cluster{
      "leaf-spine:leaves=4,hosts_per_leaf=8,spines=1,bandwidth=100Gbps,latency=1us,host=ideal"};
  const Job job{.placement = "scattered"};
  EXPECT_LT(2 * allreduce_seconds(cluster, job, "hierarchical", 4 * mebibyte),
            allreduce_seconds(cluster, job, "rabenseifner", 4 * mebibyte));
}

TEST(Algorithms, SegmentsOverlapTheLevels) {
  const Cluster cluster{"switch:hosts=4,bandwidth=100Gbps,latency=1us"};
  const Job job{.ranks_per_host = 4};
  EXPECT_LT(1.3 * allreduce_seconds(cluster, job, "hierarchical", 32 * mebibyte),
            allreduce_seconds(cluster, job, "hierarchical:segment=32MiB", 32 * mebibyte));
}

TEST(Algorithms, SwingWinsOnATorus) {
  const Cluster torus{"torus:dims=8x8,bandwidth=100Gbps,latency=1us"};
  const double swing = allreduce_seconds(torus, {}, "swing:dims=8x8", mebibyte);
  const double doubling = allreduce_seconds(torus, {}, "recursive-doubling", mebibyte);
  EXPECT_LT(swing, doubling);
  EXPECT_LT(allreduce_seconds(torus, {}, "swing", mebibyte), doubling);
  // This one sends as few bytes, so swing's lead comes from its routes.
  EXPECT_LT(swing, allreduce_seconds(torus, {}, "rabenseifner", mebibyte));
}

TEST(Algorithms, TwoTreesShareTheLoadOfOne) {
  const Cluster cluster{"switch:hosts=16,bandwidth=100Gbps,latency=1us,host=ideal"};
  EXPECT_LT(1.25 * allreduce_seconds(cluster, {}, "double-binary-tree", 32 * mebibyte),
            allreduce_seconds(cluster, {}, "binary-tree", 32 * mebibyte));
}

TEST(Algorithms, ArrivalOrderGatherHoldsUpOnlyTheRoot) {
  const Cluster cluster{"switch:hosts=16,bandwidth=100Gbps,latency=1us"};
  constexpr double delay = 0.01;
  const Job job{.stragglers = {{.rank = 15, .delay = {delay}}}};
  const auto held_up = [&](std::string_view algorithm) {
    const std::vector<double> seconds =
        rank_seconds(cluster, job, {gather, algorithm}, 4 * mebibyte);
    return std::count_if(seconds.begin() + 1, seconds.end() - 1,
                         [](double s) { return s > delay / 5; });
  };
  EXPECT_EQ(held_up("binomial"), 3);  // ranks 14, 12 and 8 are above rank 15
  EXPECT_EQ(held_up("arrival-order"), 0);
}

}  // namespace
}  // namespace tutti::test
