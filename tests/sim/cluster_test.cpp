// Where clusters meet the simulator: SimGrid's XML, lower bounds, and the bytes on links.
#include <tutti/registry.hpp>

#include "sim/formats/export.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/bound.hpp"
#include "tests/sim/model/clusters.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/shell.hpp"

namespace tutti::topology {
namespace {

using test::Counts;
using test::counts_of;
using test::error_of;
using test::names_on_route;
using test::plan_of_call;
using test::run_call;
using test::run_in_worker;
using testing::ElementsAre;
using testing::HasSubstr;

// Every algorithm that takes the case and is faster than its bound, and how many took it.
std::pair<std::vector<std::string>, int> below_their_bound(const Cluster& cluster, const Job& job,
                                                           std::size_t block) {
  const Placement placement = place(cluster, job);
  const Group group{placement.hierarchy};
  const std::size_t count = block * placement.ranks();
  const Rank root = static_cast<Rank>(job.seed) % placement.ranks();
  std::pair<std::vector<std::string>, int> result;
  for (const Collective collective : all_collectives) {
    const Rank used_root = has_root(collective) ? root : 0;
    const std::size_t used_count = collective == Collective::barrier ? 0 : count;
    const Seconds bound = lower_bound(cluster, placement, collective, {4 * used_count}, used_root);
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      const Choice choice{*algorithm};
      if (!choice.refusal({collective, &group, used_count, {4}, used_root}).empty()) continue;
      const Seconds time = run_call(cluster, placement, choice, used_count, used_root).seconds;
      ++result.second;
      if (time.value >= bound.value * (1 - 1e-6)) continue;
      result.first.push_back(fmt::format("{} {}: {} < {}", name_of(collective), algorithm->name,
                                         time.value, bound.value));
    }
  }
  return result;
}

TEST(LowerBound, NoPredictionIsBelowItOnRandomClusters) {
  constexpr std::array placements{"block", "cyclic", "scattered", "random", "block"};
  constexpr std::array hosts{"host.base=ideal", "host.base=typical", "host.reduce_rate=50MB/s"};
  constexpr std::array<std::size_t, 7> blocks{1, 3, 20'000, 100, 1, 4096, 9'000};
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Cluster cluster = test::from_yaml(test::random_description(seed), {hosts[seed % 3]});
    const Rank per_host = 1 + static_cast<Rank>(seed / 4 % 3);
    const Job job{std::min(13, static_cast<Rank>(cluster.hosts()) * per_host), per_host,
                  placements[seed % 5], seed};
    const auto [below, tried] =
        run_in_worker([&] { return below_their_bound(cluster, job, blocks[seed % 7]); });
    EXPECT_THAT(below, ElementsAre()) << seed << test::random_description(seed);
    EXPECT_GT(tried, 5);
  }
}

TEST(LinkBytes, AddUpOnRandomClusters) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const Cluster cluster = test::from_yaml(test::random_description(seed));
    const Topology& topology = cluster.topology();
    const Placement placement = place(cluster, {0, 2, "random", seed});
    const auto [on_links, in_hosts] = run_in_worker([&] {
      const sim::Run prediction = run_call(cluster, placement, {Collective::alltoall, "pairwise"},
                                           25 * placement.locations.size());
      return std::pair{prediction.carried.link_bytes, prediction.carried.host_bytes};
    });
    // Each rank sends 100 bytes to each other, and whatever enters a node leaves it.
    std::vector<double> expected(link_count(cluster));
    std::vector<double> expected_in_hosts(topology.hosts, 200);
    const auto crosses_rails = [&](RankLocation rank, LinkId adapter) {
      const auto own = topology.ports(rank.host);
      return !topology.forwards(rank.host) && adapter != own[rank.slot % own.size()];
    };
    for (const RankLocation from : placement.locations) {
      for (const RankLocation to : placement.locations) {
        if (from.host == to.host) continue;
        const std::vector<LinkId> links = test::route_of(cluster, from, to);
        for (const LinkId link : links) expected[link] += 100;
        if (crosses_rails(from, links.front())) expected_in_hosts[from.host] += 100;
        if (crosses_rails(to, links.back() ^ 1U)) expected_in_hosts[to.host] += 100;
      }
    }
    EXPECT_EQ(on_links, expected);
    EXPECT_EQ(in_hosts, expected_in_hosts);
    std::vector<double> sent(topology.nodes());
    std::vector<double> received(topology.nodes());
    for (LinkId link = 0; link < on_links.size(); ++link) {
      sent[topology.tail(link)] += on_links[link];
      received[topology.head(link)] += on_links[link];
    }
    EXPECT_EQ(sent, received);
    for (HostId host = 0; host < topology.hosts; ++host) {
      EXPECT_TRUE(topology.forwards(host) || sent[host] == 200.0 * (placement.ranks() - 2));
    }
  }
}

Cluster from_xml(std::string_view body) {
  const test::TemporaryFolder folder;
  return Cluster{
      folder.write(
          "platform.xml",
          fmt::format("\xef\xbb\xbf<?xml version='1.0'?>\r\n"
                      "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\r\n<platform "
                      "version=\"4.1\">{}</platform>",
                      body)),
      {"host=ideal"}};
}

std::string cluster_tag(std::string_view more) {
  return fmt::format(
      R"(<cluster id="c" prefix="n" suffix="" speed="1Gf" bw="1GBps" lat="1us" {}/>)", more);
}

TEST(SimGridXml, KeepsRoutesAndRecoversSwitches) {
  const Cluster backbone = from_xml(cluster_tag(R"(radical="0-11" bb_bw="2GBps" bb_lat="1us")"));
  EXPECT_EQ(backbone.topology().names[10], "n10");
  EXPECT_THAT(names_on_route(backbone, {2}, {10}),
              ElementsAre("c_link_2", "c_backbone", "c_link_10"));
  const Cluster tree = from_xml(
      cluster_tag(R"(radical="0-15" topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,1")"));
  EXPECT_EQ(counts_of(tree), (Counts{16, 6, 24}));
  EXPECT_EQ(place(tree, {}).hierarchy.domains(1), 4);
}

TEST(SimGridXml, ARouteThatCrossesALinkTwiceGetsHalfItsRate) {
  const Cluster cluster =
      from_xml(R"(<zone id="z" routing="Full"><host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>
      <link id="l" bandwidth="1GBps" latency="1us"/><link id="m" bandwidth="9GBps" latency="1us"/>
      <route src="a" dst="b"><link_ctn id="l"/><link_ctn id="m"/><link_ctn id="l"/></route></zone>)");
  const Placement placement = place(cluster, {});
  const auto seconds = [&](const Choice& choice, bool bypass) {
    return run_in_worker([&] {
      return sim::run(plan_of_call(cluster, placement, choice, 250'000),
                      {.simulation = {.bypass = bypass}})
          .seconds.value;
    });
  };
  for (const bool bypass : {false, true}) {
    EXPECT_NEAR(seconds({Collective::broadcast, "binomial"}, bypass), 3e-6 + 2e-3, 1e-8);
    EXPECT_NEAR(seconds({Collective::allreduce, "recursive-doubling"}, bypass), 3e-6 + 4e-3, 1e-8);
  }
}

TEST(SimGridXml, ASharedLinkCarriesBothDirections) {
  const Cluster cluster =
      from_xml(R"(<zone id="z" routing="Full"><host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>
      <link id="l" bandwidth="1GBps" latency="1us"/><route src="a" dst="b"><link_ctn id="l"/></route></zone>)");
  EXPECT_EQ(counts_of(cluster), (Counts{2, 0, 1}));
  EXPECT_NEAR(run_in_worker([&] {
                return run_call(cluster, place(cluster, {}),
                                {Collective::allreduce, "recursive-doubling"}, 250'000)
                    .seconds.value;
              }),
              1e-6 + 2e-3, 1e-8);
  EXPECT_THAT(run_in_worker([&] { return below_their_bound(cluster, {}, 1000).first; }),
              ElementsAre());
}

TEST(SimGridXml, BadFilesAreRefusedWithTheirCause) {
  const auto refusal_of = [](const std::string& body) { return error_of([&] { from_xml(body); }); };
  EXPECT_THAT(refusal_of("<zone"), HasSubstr("platform.xml: SimGrid cannot load the platform"));
  EXPECT_THAT(
      refusal_of(
          R"(<zone id="z" routing="Full"><host id="a" speed="1Gf"/><host id="a" speed="1Gf"/></zone>)"),
      HasSubstr("second"));
  EXPECT_THAT(refusal_of(cluster_tag(R"(radical="0-999999999")")), HasSubstr("limit"));
  EXPECT_THAT(refusal_of(cluster_tag(
                  R"(radical="0-19" topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,1")")),
              HasSubstr("radicals name 20 hosts, but its topo_parameters make 16"));
}

TEST(SimGridXml, RoundTripsWithRoutesAndOddNames) {
  std::vector<Cluster> clusters{test::from_yaml(
      R"({kind: graph, bandwidth: 1Gbps, hosts: ['z"/>', é], switches: ['<s>&'], links: [['z"/>,é', '<s>&']]})")};
  for (unsigned seed = 0; seed < 12; ++seed)
    clusters.push_back(test::from_yaml(test::random_description(seed)));
  const test::TemporaryFolder folder;
  for (const Cluster& cluster : clusters) {
    const Cluster copy{folder.write("copy.xml", to_simgrid(cluster))};
    EXPECT_EQ(counts_of(copy), counts_of(cluster));
    EXPECT_THAT(copy.topology().names,
                testing::UnorderedElementsAreArray(cluster.topology().names));
    const auto steps = [](const Cluster& of, HostId to) {
      std::vector<std::tuple<std::string, double, double>> all;
      for (const LinkId id : test::route_of(of, {0}, {to})) {
        all.emplace_back(of.topology().names[of.topology().head(id)], link(of, id).goodput.value,
                         link(of, id).latency.value);
      }
      return all;
    };
    for (HostId host = 1; host < cluster.hosts(); ++host)
      EXPECT_EQ(steps(copy, host), steps(cluster, host));
  }
}

TEST(SimGridXml, AllStripesOfAMessageTakeItsOneRoute) {
  const test::TemporaryFolder folder;
  const Cluster cluster{
      folder.write("rails.xml", to_simgrid(test::generated("switch:hosts=2,host.adapters=2"))),
      {"host=ideal", "host.stripe=2"}};
  EXPECT_NEAR(run_in_worker([&] {
                return run_call(cluster, place(cluster, {}), {Collective::broadcast, "binomial"},
                                250'000)
                    .seconds.value;
              }),
              2e-6 + 1e-3, 1e-8);
}

TEST(SimGridXml, SamplesGiveTheirHosts) {
  if (!std::filesystem::exists(test::samples_dir()))
    GTEST_SKIP() << "no samples beside the checkout";
  const auto load = [](std::string_view name) {
    return Cluster{(test::samples_dir() / "simgrid" / name).string()};
  };
  EXPECT_EQ(load("cluster_fat_tree.xml").hosts(), 16);
  EXPECT_EQ(counts_of(load("cluster_torus.xml")), (Counts{12, 0, 24}));
  EXPECT_EQ(load("cluster_dragonfly.xml").hosts(), 120);
  EXPECT_EQ(load("cluster_backbone.xml").hosts(), 100);
  const Cluster small = load("small_platform.xml");
  EXPECT_EQ(small.hosts(), 7);
  const Placement placement = place(
      small, {.placement = (test::samples_dir() / "hostfiles/small_platform.hosts").string()});
  EXPECT_EQ(placement.ranks(), 20);
  EXPECT_EQ(placement.hierarchy.domains(0), 5);
  for (const Cluster& cluster : {small, load("cluster_torus.xml"), load("cluster_dragonfly.xml")}) {
    EXPECT_THAT(run_in_worker([&] { return below_their_bound(cluster, {7}, 10'000).first; }),
                ElementsAre());
  }
}

TEST(SimGridXml, SmpiAgreesOnARingOverAnExportedPlatform) {
  if (test::shell("command -v smpirun").status != 0) GTEST_SKIP() << "no smpirun";
  constexpr int ranks = 16;
  constexpr std::size_t doubles = 1 << 17;
  const Cluster cluster =
      test::generated("leaf-spine:leaves=4,hosts_per_leaf=4,spines=4,host=ideal");
  const test::TemporaryFolder folder;
  std::string hosts;
  std::string traces;
  for (int rank = 0; rank < ranks; ++rank) {
    hosts += fmt::format("host{}\n", rank);
    traces += folder.write(
                  std::to_string(rank),
                  fmt::format("{0} init\n{0} allreduce {1} 0 0\n{0} finalize\n", rank, doubles)) +
              "\n";
  }
  folder.write("platform.xml", to_simgrid(cluster));
  folder.write("hosts", hosts);
  folder.write("traces", traces);
  // The two thresholds make every message eager, as on an ideal host.
  const test::Outcome smpi = test::shell(fmt::format(
      "cd '{}' && smpirun -np {} -platform platform.xml -hostfile hosts -replay traces "
      "--cfg=smpi/allreduce:lr --cfg=network/model:CM02 --cfg=network/crosstraffic:0 "
      "--cfg=network/TCP-gamma:1e30 --cfg=surf/precision:1e-12 --cfg=smpi/privatization:no "
      "--cfg=smpi/simulate-computation:no --cfg=smpi/send-is-detached-thresh:1000000000 "
      "--cfg=smpi/async-small-thresh:1000000000 "
      "--cfg=network/loopback-bw:1e30 2>&1 | sed -n 's/.*Simulation time //p'",
      folder.path().string(), ranks));
  ASSERT_NE(smpi.out, "") << smpi.err;
  const double ours = run_in_worker([&] {
    return run_call(cluster, place(cluster, {}), {Collective::allreduce, "ring"}, 2 * doubles)
        .seconds.value;
  });
  RecordProperty("ratio", std::to_string(ours / std::stod(smpi.out)));
  EXPECT_NEAR(ours / std::stod(smpi.out), 1, 0.02);
}

}  // namespace
}  // namespace tutti::topology
