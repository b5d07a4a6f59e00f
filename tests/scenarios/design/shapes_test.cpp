// Fabrics as they are bought: their counts, prices and cuts, and random failures.
#include <set>

#include "sim/model/audit.hpp"
#include "sim/model/cut.hpp"
#include "sim/model/graph_algorithms.hpp"
#include "sim/model/route.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;
using topology::NodeId;

double cables_across(const Cluster& cluster) {
  return topology::balanced_cut(cluster).bandwidth.value / 1e9;
}

TEST(FatTreeByHosts, HasTheTextbookCounts) {
  for (const std::size_t r : {4, 8, 16, 32}) {
    const auto tree = [&](std::size_t hosts) {
      return generated(fmt::format("fat-tree:hosts={},radix={}", hosts, r));
    };
    EXPECT_EQ(counts_of(tree(r)), (Counts{r, 1, r}));
    EXPECT_EQ(counts_of(tree(r * r / 2)), (Counts{r * r / 2, 3 * r / 2, r * r}));
    EXPECT_EQ(counts_of(tree(r * r * r / 4)),
              counts_of(generated(fmt::format("fat-tree:k={}", r))));
    EXPECT_EQ(cables_across(tree(r * r * r / 4)), r * r * r / 8);
  }
  EXPECT_EQ(counts_of(generated("fat-tree:hosts=1024,radix=64")), (Counts{1024, 32 + 16, 2048}));
  const Cluster tapered = generated("fat-tree:hosts=768,radix=64,oversubscription=3:1");
  EXPECT_EQ(counts_of(tapered), (Counts{768, 16 + 4, 768 + 256}));
  EXPECT_EQ(cables_across(tapered), 768 / 2 / 3);
  // Each GPU's adapter takes a port.
  EXPECT_EQ(counts_of(generated("fat-tree:hosts=128,radix=64,host=dgx-h100")),
            (Counts{128, 48, 2048}));
}

TEST(FatTreeByHosts, KeepsToItsRadixAndItsRatio) {
  std::mt19937 random{1};
  for (int i = 0; i < 150; ++i) {
    const std::size_t hosts = 2 + (random() % 300);
    const std::size_t radix = 4 + (random() % 30);
    const double ratio = 1 + (0.5 * static_cast<double>(random() % 5));
    const std::string text =
        fmt::format("fat-tree:hosts={},radix={},oversubscription={}", hosts, radix, ratio);
    SCOPED_TRACE(text);
    const Cluster cluster = generated(text);
    const topology::Topology& fabric = cluster.topology();
    ASSERT_EQ(cluster.hosts(), hosts);
    for (auto node = static_cast<NodeId>(hosts); node < fabric.nodes(); ++node)
      ASSERT_LE(fabric.ports(node).size(), radix);
    // Any split of the hosts has the maximum flow that the ratio promises.
    std::vector<topology::HostId> order(hosts);
    std::iota(order.begin(), order.end(), 0);
    const std::size_t some = 1 + (random() % (hosts / 2));
    const double flow = topology::Separator{fabric}
                            .between(std::span{order}.first(some), std::span{order}.subspan(some))
                            .value;
    EXPECT_GE(flow * (1 + 1e-9), 1e9 * static_cast<double>(some) / ratio);
    EXPECT_THAT(topology::find_faults(fabric), testing::IsEmpty());
  }
}

TEST(FatTreeByHosts, IsTheSmallestOfTwoTiers) {
  constexpr std::size_t radix = 12;
  for (const std::size_t ratio : {1, 2, 3}) {
    for (std::size_t hosts = radix + 1; hosts <= radix * radix / 2; ++hosts) {
      std::size_t fewest = SIZE_MAX;
      for (std::size_t down = 1; down < radix; ++down) {
        const std::size_t leaves = (hosts + down - 1) / down;
        for (std::size_t spines = 1; spines <= radix; ++spines) {
          for (std::size_t each = 1; each * leaves <= radix; ++each) {
            if (down + (spines * each) <= radix && ratio * spines * each >= down)
              fewest = std::min(fewest, leaves + spines);
          }
        }
      }
      const std::string text =
          fmt::format("fat-tree:hosts={},radix={},oversubscription={}", hosts, radix, ratio);
      EXPECT_EQ(generated(text).switches(), fewest) << text;
    }
  }
}

TEST(Dragonflies, HaveTheirCountsAndCuts) {
  const Cluster slingshot = generated(
      "dragonfly:groups=4,routers_per_group=3,hosts_per_router=4,local_links=2,global_links=2,"
      "uplink_bandwidth=16Gbps,global_bandwidth=4Gbps,global_latency=3us");
  // A group has 3 pairs of routers, and each of the 6 pairs of groups has 2 cables.
  EXPECT_EQ(counts_of(slingshot), (Counts{48, 12, 48 + (4 * 3 * 2) + (6 * 2)}));
  EXPECT_EQ(cables_across(slingshot), 2 * 2 * 2 * 0.5);
  for (const topology::CableClass& each : topology::cable_classes(slingshot.topology())) {
    EXPECT_EQ(each.bandwidth.value, each.level == "global"  ? 0.5e9
                                    : each.level == "local" ? 2e9
                                                            : 1e9);
    EXPECT_DOUBLE_EQ(each.latency.value, each.level == "global" ? 3e-6 : 1e-6);
  }
  const Cluster plus = generated(
      "dragonfly-plus:groups=4,leaves_per_group=4,hosts_per_leaf=4,spines_per_group=4,global_links="
      "3");
  EXPECT_EQ(counts_of(plus), (Counts{64, 32, 64 + (4 * 4 * 4) + (6 * 4)}));
  EXPECT_EQ(cables_across(plus), 2 * 2 * 4);
  for (topology::HostId host = 1; host < 64; ++host)
    EXPECT_EQ(route_of(plus, {0}, {host}).size(), host < 4 ? 2 : host < 16 ? 4 : 5) << host;
}

TEST(Prices, AreThoseOfThePartsAsBought) {
  const std::string tree = "fat-tree:hosts=32,radix=8,host.adapters=1";
  const std::string prices = ",price.switch=1000,price.cable=10,price.adapter=0.5";
  EXPECT_EQ(generated(tree).cost(), std::nullopt);
  EXPECT_EQ(generated(tree + prices).cost(), (12 * 1000) + (64 * 10) + (32 * 0.5));
  EXPECT_EQ(generated(tree + prices + ",fail=25%,host0").cost(), generated(tree + prices).cost());
  EXPECT_EQ(generated("dragonfly-plus:groups=3,leaves_per_group=2,hosts_per_leaf=2,"
                      "spines_per_group=2,host.adapters=2" +
                      prices)
                .cost(),
            (12 * 1000) + ((24 + 12 + 3) * 10) + (24 * 0.5));
  EXPECT_THAT(error_of([&] { generated(tree + ",price.switch=-1"); }), HasSubstr("from 0"));
  EXPECT_THAT(error_of([&] { generated(tree + ",price.swich=1"); }), HasSubstr("'switch'"));
}

std::set<std::size_t> failed_with(const std::string& keys) {
  const Cluster cluster = generated("fat-tree:hosts=512,radix=32," + keys);
  std::set<std::size_t> failed;
  for (std::size_t i = 0; const topology::Cable& cable : cluster.topology().cables) {
    if (cable.failed) failed.insert(i);
    EXPECT_FALSE(cable.failed && cluster.topology().is_host(cable.a));
    ++i;
  }
  return failed;
}

TEST(RandomFailures, TakeAShareOfTheCablesBetweenSwitchesByTheSeed) {
  EXPECT_EQ(failed_with("fail=1%").size(), 5);
  EXPECT_EQ(failed_with("fail=100%").size(), 512);
  EXPECT_EQ(failed_with("fail=0%").size(), 0);
  EXPECT_EQ(failed_with("fail=10%,seed=1"), failed_with("fail=10%"));
  EXPECT_NE(failed_with("fail=10%,seed=2"), failed_with("fail=10%"));
  EXPECT_TRUE(std::ranges::includes(failed_with("fail=10%"), failed_with("fail=5%")));
  EXPECT_THAT(error_of([] { failed_with("fail=101%"); }), HasSubstr("from 0% to 100%"));
  EXPECT_THAT(generated("fat-tree:k=4,fail=1%").topology().notes,
              testing::ElementsAre(HasSubstr("rounds to none")));
}

}  // namespace
}  // namespace tutti::test
