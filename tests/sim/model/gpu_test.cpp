// GPU clusters as graphs: presets, rails, routes, faults and what algorithms are told.
#include <gmock/gmock.h>

#include "sim/formats/job.hpp"
#include "sim/model/bound.hpp"
#include "sim/model/cut.hpp"
#include "sim/model/route.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::topology {
namespace {

using test::generated;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> crossed(const Cluster& cluster, RankLocation from, RankLocation to,
                                 RouteOptions options = {}) {
  Route route;
  find_route(cluster, from, to, options, route);
  std::vector<std::string> names;
  for (const LinkId id : route.links)
    names.push_back(id < link_count(cluster) ? link_name(cluster, id) : "memory");
  return names;
}

std::string refusal_of_cluster(const std::string& description, const Job& job = {}) {
  return test::error_of([&] { place(generated(description), job); });
}

TEST(Presets, GiveGpusAndAdaptersAndAnyKeyOverridesOneValue) {
  const Cluster h100 = generated("rails:hosts=3,host=dgx-h100");
  EXPECT_EQ(h100.gpus(), 24);
  EXPECT_EQ(h100.adapters(), 24);
  EXPECT_DOUBLE_EQ(host_model(h100).gpus.bandwidth.value, 18 * 20.6e9);
  EXPECT_EQ(place(h100, {}).ranks(), 24);

  const Cluster smaller = generated("switch:hosts=2,host.gpus=4,host=dgx-a100");
  EXPECT_EQ(smaller.adapters(), 8);
  EXPECT_DOUBLE_EQ(host_model(smaller).gpus.bandwidth.value, 240e9);
  EXPECT_EQ(host_model(generated("rails:hosts=1,host=gb200-nvl72")).gpus.domain, 18);
}

TEST(Presets, DescribeTheGpuItself) {
  const HostModel h200 = host_model(generated("rails:hosts=1,host=dgx-h200"));
  EXPECT_EQ(h200.gpus.memory, parse_bytes("141GiB"));
  EXPECT_DOUBLE_EQ(h200.gpus.flops, 989e12);
  EXPECT_DOUBLE_EQ(h200.copy_rate.best().value, 4800e9 / 2);

  const HostModel own = host_model(generated(
      "rails:hosts=1,host=a100-4,host.gpu_flops=1PFLOPS,host.gpu_memory_bandwidth=3TB/s"));
  EXPECT_TRUE(own.gpus.mesh);
  EXPECT_DOUBLE_EQ(own.gpus.flops, 1e15);
  EXPECT_DOUBLE_EQ(own.reduce_rate.best().value, 1e12);
  EXPECT_EQ(host_model(generated("rails:hosts=1,host.gpus=2")).gpus.flops, 0);
  EXPECT_THAT(refusal_of_cluster("rails:hosts=1,host=mi300x,host.gpu_flops=900"),
              HasSubstr("not a rate of operations"));
}

TEST(Presets, KeepTheAdaptersOfAGivenFabric) {
  const Cluster cluster = test::from_yaml(
      "{kind: graph, hosts: [a, b], switches: [x, y], links: [[a, x], [b, x], [a, y], [b, y]], "
      "bandwidth: 1Gbps, host: dgx-h100}");
  EXPECT_EQ(cluster.adapters(), 4);
  EXPECT_THAT(crossed(cluster, {0, 5}, {1, 3}), ElementsAre("a->y", "y->b"));
}

TEST(Rails, HaveTheSwitchesThatTheirPortsAllow) {
  EXPECT_THAT(test::counts_of(generated("rails:hosts=128,host.adapters=8")),
              ElementsAre(128, 32 + 16, 2048));
  EXPECT_THAT(test::counts_of(generated("rails:hosts=128,host.adapters=8,oversubscription=2:1")),
              ElementsAre(128, 32 + 8, 1536));
  EXPECT_THAT(test::counts_of(generated("rails:hosts=32,host.adapters=8,cross_rail=false")),
              ElementsAre(32, 8, 256));
  EXPECT_THAT(test::counts_of(generated("rails:hosts=2048,host.adapters=8")),
              ElementsAre(2048, 512 + 512 + 256, 3 * 16384));
  for (const unsigned hosts : {1, 2, 7, 33, 100, 257}) {
    for (const char* keys : {"", ",oversubscription=3", ",cross_rail=false"}) {
      const Cluster cluster =
          generated(fmt::format("rails:hosts={},host.gpus=4,radix=8{}", hosts, keys));
      const Topology& topology = cluster.topology();
      for (NodeId node = hosts; node < topology.nodes(); ++node)
        ASSERT_LE(topology.ports(node).size(), 8) << hosts << keys;
      EXPECT_FALSE(crossed(cluster, {0, 0}, {hosts - 1, 3}).empty());
    }
  }
}

TEST(Rails, OversubscriptionDividesTheCut) {
  for (const double ratio : {1.0, 2.0, 3.0}) {
    const Cut cut = balanced_cut(generated(
        fmt::format("rails:hosts=16,hosts_per_leaf=8,host.adapters=2,oversubscription={}", ratio)));
    EXPECT_NEAR(cut.bandwidth.value, 16e9 / ratio, 1);
  }
}

TEST(GpuRoutes, StartAtAGpuAndCrossRailsWhereTheyMust) {
  const Cluster cluster = generated("rails:hosts=2,host.gpus=2,cross_rail=false");
  EXPECT_THAT(crossed(cluster, {0, 0}, {0, 1}),
              ElementsAre("host0.gpu0->gpu-switch0", "gpu-switch0->host0.gpu1"));
  EXPECT_THAT(crossed(cluster, {0, 1}, {1, 1}), ElementsAre("host0->leaf1", "leaf1->host1"));
  EXPECT_THAT(crossed(cluster, {0, 1}, {1, 0}),
              ElementsAre("host0->leaf1", "leaf1->host1", "host1.gpu1->gpu-switch1",
                          "gpu-switch1->host1.gpu0"));
  EXPECT_THAT(crossed(cluster, {0, 1}, {1, 0}, {.adapter = 1}),
              ElementsAre("host0.gpu1->gpu-switch0", "gpu-switch0->host0.gpu0", "host0->leaf0",
                          "leaf0->host1"));
  EXPECT_THAT(
      crossed(generated("switch:hosts=4,host.gpus=2,host.gpu_domain=2,host.gpu_fabric=mesh"),
              {3, 0}, {2, 1}),
      ElementsAre("host3.gpu0->host2.gpu1"));
}

TEST(GpuRoutes, GoRoundWhatHasFailed) {
  const std::string two = "rails:hosts=2,host.gpus=3,";
  EXPECT_THAT(crossed(generated(two + "fail=host0.gpu1"), {0, 0}, {0, 1}),
              ElementsAre("host0.gpu0->gpu-switch0", "memory"));
  EXPECT_THAT(
      crossed(generated(two + "host.gpu_fabric=mesh,fail=host0.gpu0--host0.gpu1"), {0, 0}, {0, 1}),
      ElementsAre("host0.gpu0->host0.gpu2", "host0.gpu2->host0.gpu1"));
  EXPECT_THAT(
      crossed(generated(two + "host.gpu_domain=2,fail=host0.gpu1--gpu-switch0"), {0, 1}, {1, 1}),
      ElementsAre("gpu-switch0->host1.gpu1", "host0->leaf1", "leaf1->host1"));
  const Cluster lacking = generated(two + "fail=host0--leaf0");
  EXPECT_THAT(crossed(lacking, {0, 1}, {1, 1}), ElementsAre("host0->leaf1", "leaf1->host1"));
  EXPECT_THAT(crossed(lacking, {0, 0}, {1, 2}),
              ElementsAre("host0.gpu0->gpu-switch0", "gpu-switch0->host0.gpu2", "host0->leaf2",
                          "leaf2->host1"));
}

TEST(GpuDomains, AreInTheHierarchyTheCutAndTheBound) {
  const Cluster racks = generated(
      "switch:hosts=8,host=ideal,host.gpus=2,host.gpu_domain=4,host.gpu_bandwidth=10GB/s");
  const Placement all = place(racks, {.ranks_per_host = 0});
  EXPECT_EQ(all.hierarchy.domains(1), 2);
  EXPECT_EQ(location_name(racks, 5), "gpu-domain1.host5");
  EXPECT_DOUBLE_EQ(balanced_cut(racks).bandwidth.value, 4e9);
  EXPECT_DOUBLE_EQ(lower_bound(racks, all, Collective::allreduce, {4'000'000}).value, 2e-6 + 1e-3);

  const Placement rack = place(racks, {.ranks = 8, .ranks_per_host = 0});
  EXPECT_NEAR(balanced_cut(racks, rack).bandwidth.value, 2 * (20e9 + 1e9), 1);
  EXPECT_DOUBLE_EQ(lower_bound(racks, rack, Collective::allreduce, {8'000'000}).value,
                   2 * 7e6 / 10e9);
}

TEST(Geometry, FollowsTheRanksWhateverThePlacement) {
  const Placement placement = place(generated("torus:dims=3x4,host.adapters=2"),
                                    {.ranks_per_host = 3, .placement = "random"});
  for (Rank rank = 0; rank < placement.ranks(); ++rank) {
    const auto [host, slot] = placement.locations[rank];
    EXPECT_EQ(placement.geometry.positions[rank].rail, slot % 2);
    EXPECT_EQ(placement.geometry.coordinate(rank, 0), host % 3);
    EXPECT_EQ(placement.geometry.coordinate(rank, 1), host / 3);
  }
}

TEST(CostsBySize, AreStraightLinesBetweenTheirKnots) {
  const Cluster cluster = generated(
      "switch:hosts=2,host.overhead=100B:1us,300B:3us,host.reduce_rate=1MB:1GB/s,2MB:500MB/s");
  const HostModel& host = host_model(cluster);
  for (const auto& [bytes, microseconds] : {std::pair{0U, 1}, {200, 2}, {500, 5}})
    EXPECT_DOUBLE_EQ(host.overhead.time({bytes}).value, 1e-6 * microseconds);
  for (const auto& [bytes, seconds] :
       {std::pair{1000U, 1e-6}, {1'500'000, 2.5e-3}, {4'000'000, 8e-3}})
    EXPECT_DOUBLE_EQ(host.reduce_rate.time({bytes}).value, seconds);
}

TEST(GpuInput, IsRefusedWithItsCause) {
  const std::string rails = "rails:hosts=64,";
  EXPECT_THAT(refusal_of_cluster(rails + "host=dgx-h10"), HasSubstr("dgx-h100"));
  EXPECT_THAT(refusal_of_cluster(rails + "host.gpu_domain=2"), HasSubstr("no GPUs"));
  EXPECT_THAT(refusal_of_cluster(rails + "host.stripe=2"), HasSubstr("host.adapters"));
  EXPECT_THAT(refusal_of_cluster(rails + "oversubscription=1:2"), HasSubstr("from 1 to 1024"));
  EXPECT_THAT(refusal_of_cluster(rails + "radix=32,hosts_per_leaf=32"),
              HasSubstr("32 ports for hosts"));
  EXPECT_THAT(refusal_of_cluster(rails + "host.gpus=2", {.ranks_per_host = 3}),
              HasSubstr("has only 2"));
  EXPECT_THAT(refusal_of_cluster(rails + "host.gpus=2,fail=host1.gpu2"),
              HasSubstr("unknown cable"));
  EXPECT_THAT(refusal_of_cluster(rails + "host.overhead=8B:1us,8B:2us"), HasSubstr("twice"));
  EXPECT_THAT(refusal_of_cluster(rails + "host.gpus=1024,host.gpu_domain=64,host.gpu_fabric=mesh"),
              HasSubstr("limit"));
}

TEST(Rails, SayThatTheyAssumedTheSizeOfAnOversubscribedLeaf) {
  const Cluster cluster = test::generated("rails:hosts=8,oversubscription=2,host=ideal");
  ASSERT_EQ(cluster.topology().assumed.size(), 1);
  EXPECT_EQ(cluster.topology().assumed[0].key, "hosts_per_leaf");
}

}  // namespace
}  // namespace tutti::topology
