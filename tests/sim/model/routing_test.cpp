// Kinds of cluster, their routes, faults, and the placement of ranks.
#include <map>
#include <set>

#include "sim/formats/job.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::topology {
namespace {

using test::Counts;
using test::counts_of;
using test::error_of;
using test::generated;
using test::names_on_route;
using test::route_of;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto small = "leaf-spine:leaves=2,hosts_per_leaf=2,spines=2";

TEST(Kinds, HaveTheTextbookCounts) {
  EXPECT_EQ(counts_of(generated("switch:hosts=5")), (Counts{5, 1, 5}));
  EXPECT_EQ(counts_of(generated("leaf-spine:leaves=4,hosts_per_leaf=8,spines=4")),
            (Counts{32, 8, 48}));
  EXPECT_EQ(counts_of(generated("fat-tree:k=4")), (Counts{16, 20, 48}));
  EXPECT_EQ(counts_of(generated("fat-tree:down=4x4x4,up=1x2x4")),
            (Counts{64, 16 + 8 + 8, 64 + 32 + 32}));
  EXPECT_EQ(counts_of(generated("torus:dims=4x3x2")), (Counts{24, 24, 24 + 24 + 24 + 12}));
  EXPECT_EQ(counts_of(generated(
                "dragonfly:groups=9,routers_per_group=4,hosts_per_router=2,global_links=2")),
            (Counts{72, 36, 72 + 9 * 6 + 36}));
  const Cluster rails = generated("switch:hosts=5,host.adapters=3");
  EXPECT_EQ(rails.adapters(), 15);
  EXPECT_EQ(rails.cables(), 15);
}

TEST(Kinds, ListWhatTheyAssume) {
  const auto assumed = [](const char* description) {
    std::vector<std::string> keys;
    const Cluster cluster{description};
    for (const Assumption& value : cluster.topology().assumed) keys.push_back(value.key);
    return keys;
  };
  EXPECT_THAT(assumed("switch:hosts=2,bandwidth=1Gbps,host.copy_rate=1GB/s"),
              ElementsAre("latency", "host.overhead", "host.reduce_rate", "host.eager_limit",
                          "host.memory_bandwidth", "host.memory_latency"));
  EXPECT_THAT(assumed("switch:hosts=2,bandwidth=1Gbps,latency=1us,host=ideal"), ElementsAre());
}

TEST(Kinds, OverridesReachIntoAnIdealHost) {
  const Cluster cluster{"switch:hosts=2,bandwidth=8Gbps,host=ideal",
                        {"host.overhead=2us", "efficiency=0.5"}};
  EXPECT_EQ(host_model(cluster).overhead.best().value, 2e-6);
  EXPECT_EQ(host_model(cluster).memory_latency.value, 0);
  EXPECT_EQ(link(cluster, 0).goodput.value, 0.5e9);
}

// Fewest cables between two hosts, by repeated relaxation over all cables.
std::size_t fewest_links(const Topology& topology, NodeId from, NodeId to) {
  std::vector<std::size_t> hops(topology.nodes(), 1000);
  hops[from] = 0;
  for (std::size_t round = 0; round < 12; ++round) {
    for (LinkId link = 0; link < 2 * topology.cables.size(); ++link) {
      const NodeId tail = topology.tail(link);
      if (topology.cables[link / 2].failed || (tail != from && !topology.forwards(tail))) continue;
      hops[topology.head(link)] = std::min(hops[topology.head(link)], hops[tail] + 1);
    }
  }
  return hops[to];
}

void expect_sound_route(const Cluster& cluster, RankLocation from, RankLocation to) {
  const Topology& topology = cluster.topology();
  if (fewest_links(topology, from.host, to.host) == 1000) {
    EXPECT_THAT(error_of([&] { route_of(cluster, from, to); }), HasSubstr("no route"));
    return;
  }
  NodeId at = from.host;
  std::set<NodeId> seen{at};
  const std::vector<LinkId> links = route_of(cluster, from, to);
  for (const LinkId link : links) {
    ASSERT_EQ(topology.tail(link), at);
    ASSERT_FALSE(topology.cables[link / 2].failed);
    ASSERT_TRUE(at == from.host || topology.forwards(at));
    at = topology.head(link);
    ASSERT_TRUE(seen.insert(at).second) << "a loop";
  }
  EXPECT_EQ(at, to.host);
  EXPECT_EQ(links, route_of(cluster, from, to));
  if (cluster.adapters() <= cluster.hosts()) {
    EXPECT_EQ(links.size(), fewest_links(topology, from.host, to.host));
  }
}

TEST(Routes, AreConnectedLoopFreeAndShortestOnRandomClusters) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    const std::string description = test::random_description(seed);
    const Cluster intact = test::from_yaml(description);
    const std::string broken =
        cable_name(intact.topology(), intact.cables() - 1 - seed % intact.cables() / 2);
    SCOPED_TRACE(description + " fail " + broken);
    const Cable& last = intact.topology().cables[intact.cables() - 1 - seed % intact.cables() / 2];
    const auto hosts = static_cast<HostId>(intact.hosts());
    for (const Cluster& cluster :
         {intact,
          test::from_yaml(description, {last.a == last.b ? "fail=none" : "fail=" + broken})}) {
      for (HostId i = 1; i < hosts; ++i) {
        const HostId from = (seed + 7 * i) % hosts;
        expect_sound_route(cluster, {from, i % 3}, {(from + i) % hosts, i % 2});
      }
    }
  }
}

int max_flows_on_a_link(const Cluster& cluster, HostId shift) {
  std::vector<int> flows(link_count(cluster));
  const auto hosts = static_cast<HostId>(cluster.hosts());
  for (HostId host = 0; host < hosts; ++host) {
    for (const LinkId link : route_of(cluster, {host}, {(host + shift) % hosts})) ++flows[link];
  }
  return std::ranges::max(flows);
}

TEST(Routes, DmodkCarriesEveryShiftWithoutConflictAndEcmpDoesNot) {
  const Cluster tree = generated("fat-tree:k=6");
  const Cluster graph = test::from_yaml(
      "{kind: graph, bandwidth: 1Gbps, hosts: 'h[0-11]', switches: ['l[0-2]', 's[0-1]'], links: ["
      "['h[0-3]', l0], ['h[4-7]', l1], ['h[8-11]', l2], {from: 'l[0-2]', to: 's[0-1]', count: "
      "2}]}");
  for (HostId shift = 1; shift < 54; ++shift) EXPECT_EQ(max_flows_on_a_link(tree, shift), 1);
  for (HostId shift = 1; shift < 12; ++shift) EXPECT_EQ(max_flows_on_a_link(graph, shift), 1);
  EXPECT_GT(max_flows_on_a_link(generated("fat-tree:k=6,routing=ecmp"), 27), 1);
}

TEST(Routes, EcmpSpreadsFlowsEvenlyAndFollowsItsSeed) {
  const auto spines_taken = [](int seed) {
    const Cluster cluster = generated(
        fmt::format("leaf-spine:leaves=2,hosts_per_leaf=40,spines=4,routing=ecmp,seed={}", seed));
    std::map<LinkId, int> flows;
    for (HostId pair = 0; pair < 1600; ++pair)
      ++flows[route_of(cluster, {pair / 40}, {40 + pair % 40})[1]];
    return flows;
  };
  EXPECT_THAT(
      spines_taken(1),
      testing::Each(testing::Pair(testing::_, testing::AllOf(testing::Gt(330), testing::Lt(470)))));
  EXPECT_NE(spines_taken(1), spines_taken(2));
}

TEST(Routes, ATorusGoesTheShortWayInDimensionOrder) {
  EXPECT_THAT(
      names_on_route(generated("torus:dims=5x3"), {0}, {9}),
      ElementsAre("host0->router0", "router0->router4", "router4->router9", "router9->host9"));
}

TEST(Routes, ASlotPicksTheAdapter) {
  EXPECT_THAT(names_on_route(generated("switch:hosts=2,host.adapters=2"), {0, 3}, {1, 2}),
              ElementsAre("host0->leaf0#2", "leaf0->host1#1"));
}

TEST(Faults, AFailedCableMovesOnlyTheRoutesThatUsedIt) {
  const Cluster cluster = generated(std::string{small} + ",fail=spine0-leaf0");
  EXPECT_EQ(cluster.cables(), 7);
  EXPECT_EQ(names_on_route(generated(small), {0}, {2})[1], "leaf0->spine0");
  EXPECT_EQ(names_on_route(cluster, {0}, {2})[1], "leaf0->spine1");
  EXPECT_EQ(route_of(cluster, {0}, {3}), route_of(generated(small), {0}, {3}));
}

TEST(Faults, DegradeTakesARateOrAPart) {
  for (const char* setting :
       {"degrade=leaf0--spine0:25%", "degrade.leaf0->spine0=2Gbps", "degrade=spine0:0.25"}) {
    const Cluster cluster{std::string{small} + ",bandwidth=8Gbps", {setting}};
    EXPECT_EQ(link(cluster, route_of(cluster, {0}, {2})[1]).goodput.value, 0.25e9) << setting;
    EXPECT_EQ(link(cluster, route_of(cluster, {0}, {3})[1]).goodput.value, 1e9) << setting;
  }
  EXPECT_THAT(error_of([] { generated(std::string{small} + ",fail=leaf0--spin1"); }),
              HasSubstr("did you mean 'leaf0--spine1'"));
}

TEST(Faults, AJobCannotSpanTwoParts) {
  const Cluster cluster = generated(std::string{small} + ",fail=spine0,spine1");
  EXPECT_THAT(error_of([&] { place(cluster, {}); }), HasSubstr("spans host0 and host2"));
  EXPECT_EQ(place(cluster, {.ranks = 2}).ranks(), 2);
  EXPECT_EQ(connected_parts(cluster.topology()),
            (std::vector<std::vector<HostId>>{{0, 1}, {2, 3}}));
}

std::vector<HostId> hosts_of(const Cluster& cluster, const Job& job) {
  std::vector<HostId> hosts;
  for (const RankLocation location : place(cluster, job).locations) hosts.push_back(location.host);
  return hosts;
}

TEST(Placement, FollowsItsPolicy) {
  const Cluster cluster = generated(small);
  EXPECT_THAT(hosts_of(cluster, {5, 2, "block"}), ElementsAre(0, 0, 1, 1, 2));
  EXPECT_THAT(hosts_of(cluster, {5, 2, "cyclic"}), ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(hosts_of(cluster, {0, 1, "Scattered"}), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(hosts_of(cluster, {0, 2, "random"}),
              testing::UnorderedElementsAre(0, 0, 1, 1, 2, 2, 3, 3));
  EXPECT_NE(hosts_of(cluster, {0, 2, "random", 1}), hosts_of(cluster, {0, 2, "random", 2}));
  EXPECT_THAT(error_of([&] { place(cluster, {9, 2}); }),
              HasSubstr("9 ranks do not fit on 4 hosts"));
  EXPECT_THAT(error_of([&] { place(cluster, {0, 1, "cyclik"}); }),
              HasSubstr("did you mean 'cyclic'"));
  EXPECT_THAT(error_of([&] { place(cluster, {0, 1 << 30}); }), HasSubstr("limit"));
}

TEST(Placement, ReadsHostfiles) {
  const test::TemporaryFolder folder;
  const Cluster cluster = generated(small);
  const auto with = [&](std::string_view text) {
    return hosts_of(cluster, {0, 1, folder.write("hosts", text)});
  };
  EXPECT_THAT(with("# mine\r\nhost3:2\r\n\r\nHOST1\tSlots = 2 max-slots=8 # "
                   "fast\r\nhost3\r\nhost0.example.org"),
              ElementsAre(3, 3, 1, 1, 3, 0));
  EXPECT_THAT(error_of([&] { with("host0\nhots1\n"); }),
              HasSubstr("hosts:2: unknown host 'hots1'"));
  EXPECT_THAT(error_of([&] { with("host0:999999999\n"); }), HasSubstr("limit"));
  EXPECT_THAT(error_of([&] { with("# none\n"); }), HasSubstr("names no host"));
}

TEST(Hierarchy, FollowsTheGraphAndAgreesWithLocations) {
  const Cluster tree = generated("fat-tree:k=4");
  const Placement placement = place(tree, {0, 2, "cyclic"});
  ASSERT_EQ(placement.hierarchy.levels(), 3);
  std::vector<std::string> locations;
  for (const RankLocation location : placement.locations)
    locations.push_back(location_name(tree, location.host));
  EXPECT_EQ(locations[5], "spine2.leaf2.host5");
  const Hierarchy parsed = Hierarchy::from_locations(locations);
  for (Rank rank = 0; rank < 32; ++rank) {
    for (int level = 0; level < 3; ++level) {
      EXPECT_EQ(placement.hierarchy.domain(level, rank), rank % 16 >> level);
      EXPECT_EQ(parsed.domain(level, rank), rank % 16 >> level);
    }
  }
  EXPECT_THAT(tree.topology().level_names, ElementsAre("host", "leaf", "spine", "core"));
  const Cluster dragonfly = generated("dragonfly:groups=3,routers_per_group=2,hosts_per_router=2");
  EXPECT_EQ(place(dragonfly, {}).hierarchy.domains(2), 3);
}

TEST(Hierarchy, DotsInNamesMakeNoLevels) {
  const Cluster cluster = test::from_yaml(
      "{kind: graph, bandwidth: 1Gbps, hosts: [a.x, b.x, c.x], switches: [s.1, s.2],"
      " links: [['a.x,b.x', s.1], [c.x, s.2], [s.1, s.2]]}");
  EXPECT_EQ(location_name(cluster, 1), "s_1.b_x");
}

}  // namespace
}  // namespace tutti::topology
