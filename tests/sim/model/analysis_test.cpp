// The balanced cut, the lower bound, and static bisection.
#include <bit>

#include "sim/formats/job.hpp"
#include "sim/model/bound.hpp"
#include "sim/model/congestion.hpp"
#include "sim/model/cut.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::topology {
namespace {

using test::generated;

// Every side for every node.
double cut_by_brute_force(const Topology& topology) {
  double best = 1e300;
  for (unsigned sides = 0; sides < 1U << topology.nodes(); ++sides) {
    if (std::popcount(sides % (1U << topology.hosts)) != static_cast<int>(topology.hosts / 2))
      continue;
    double cut = 0;
    for (const Cable& cable : topology.cables) {
      if (((sides >> cable.a ^ sides >> cable.b) & 1U) != 0 && !cable.failed)
        cut += cable.bandwidth.value;
    }
    best = std::min(best, cut);
  }
  return best;
}

TEST(Cut, EqualsBruteForceOnSmallRandomClusters) {
  int checked = 0;
  for (unsigned seed = 0; seed < 240; ++seed) {
    const Cluster cluster = test::from_yaml(test::random_description(seed));
    if (cluster.topology().nodes() > 16) continue;
    const Cut cut = balanced_cut(cluster);
    EXPECT_TRUE(cut.exact) << test::random_description(seed);
    EXPECT_NEAR(cut.bandwidth.value, cut_by_brute_force(cluster.topology()), 1)
        << test::random_description(seed);
    ++checked;
  }
  EXPECT_GT(checked, 150);
}

TEST(Cut, HasTheTextbookValues) {
  for (const auto& [description, cables] : std::vector<std::pair<std::string, double>>{
           {"switch:hosts=7", 3},
           {"fat-tree:k=8", 8 * 8 * 8 / 8},
           {"leaf-spine:leaves=4,hosts_per_leaf=8,spines=4", 8},
           {"fat-tree:down=8x8x8,up=1x4x2", 512 / 2 / 8},
           {"torus:dims=16", 2},
           {"torus:dims=8x8", 2 * 8},
           {"torus:dims=4x8x8", 2 * 4 * 8},
           {"torus:dims=2x2x2x2x2", 16}}) {
    const Cut cut = balanced_cut(generated(description));
    EXPECT_EQ(cut.bandwidth.value, cables * 1e9) << description;
    EXPECT_TRUE(cut.exact) << description;
  }
}

TEST(Cut, IsLabelledABoundWhenItWasOnlySearchedFor) {
  const Cut cut = balanced_cut(generated("torus:dims=8x8,fail=router3--router4"));
  EXPECT_FALSE(cut.exact);
  EXPECT_LE(cut.bandwidth.value, 16e9);
  EXPECT_GE(cut.bandwidth.value, 15e9);
}

TEST(Cut, OfAJobCountsItsHostsOnly) {
  const Cluster cluster = generated("leaf-spine:leaves=4,hosts_per_leaf=8,spines=2");
  EXPECT_EQ(balanced_cut(cluster, place(cluster, {8})).bandwidth.value, 4e9);
  EXPECT_EQ(balanced_cut(cluster, place(cluster, {16})).bandwidth.value, 2e9);
}

double bound_of(const std::string& description, const Job& job, Collective collective) {
  const Cluster cluster = generated(description);
  return lower_bound(cluster, place(cluster, job), collective, Bytes{8'000'000}).value;
}

TEST(LowerBound, MatchesTheFormulasOnOneSwitch) {
  const std::string eight = "switch:hosts=8,host=ideal";
  EXPECT_DOUBLE_EQ(bound_of(eight, {}, Collective::allreduce), 2e-6 + 14e-3);
  EXPECT_DOUBLE_EQ(bound_of(eight, {}, Collective::broadcast), 2e-6 + 8e-3);
  EXPECT_DOUBLE_EQ(bound_of(eight, {}, Collective::alltoall), 2e-6 + 7e-3);
  EXPECT_DOUBLE_EQ(bound_of(eight, {}, Collective::gather), 2e-6 + 7e-3);
  EXPECT_DOUBLE_EQ(bound_of(eight, {}, Collective::barrier), 2e-6);
  EXPECT_EQ(bound_of(eight, {1}, Collective::allreduce), 0);
}

TEST(LowerBound, CountsHostsAndAllTheirAdapters) {
  EXPECT_DOUBLE_EQ(bound_of("switch:hosts=2,host=ideal", {0, 4}, Collective::allreduce),
                   2e-6 + 8e-3);
  const std::string rails = "switch:hosts=2,host=ideal,host.adapters=4";
  EXPECT_DOUBLE_EQ(bound_of(rails, {0, 2}, Collective::allreduce), 2e-6 + 2e-3);
}

TEST(LowerBound, SeesUplinksMemoryAndReduction) {
  EXPECT_DOUBLE_EQ(bound_of("leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,host=ideal", {},
                            Collective::alltoall),
                   2e-6 + 16e-3);
  EXPECT_DOUBLE_EQ(bound_of("switch:hosts=1,host=ideal,host.memory_bandwidth=1GB/s", {0, 4},
                            Collective::broadcast),
                   24e-3);
  EXPECT_DOUBLE_EQ(
      bound_of("switch:hosts=4,host=ideal,host.reduce_rate=1MB/s", {}, Collective::reduce), 6);
}

TEST(Congestion, SharesEachLinkAmongItsFlows) {
  const Cluster cluster = generated("leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,host=ideal");
  const Placement placement = place(cluster, {});
  Congestion congestion{cluster, placement};
  const std::vector<bisection::Flow> flows{{0, 4}, {1, 5}, {4, 0}, {2, 3}};
  std::vector<double> rates;
  for (const FlowRate& rate : congestion.add_round(flows))
    rates.push_back(rate.together / rate.alone);
  EXPECT_THAT(rates, testing::ElementsAre(0.5, 0.5, 1, 1));
  EXPECT_DOUBLE_EQ(congestion.add_round(std::span{flows}.first(1))[0].together.value,
                   link(cluster, 0).goodput.value);
  const LinkLoad hottest = congestion.hottest(1).at(0);
  EXPECT_EQ(link_name(cluster, hottest.link), "leaf0->spine0");
  EXPECT_EQ(hottest.mean_flows, 1.5);
  EXPECT_EQ(hottest.max_flows, 2);
}

}  // namespace
}  // namespace tutti::topology
