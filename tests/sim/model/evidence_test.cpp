// Importers drop, merge and guess nothing without a word.
#include "algorithms/selection/cluster_model.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/route.hpp"
#include "tests/sim/model/files.hpp"

namespace tutti::topology {
namespace {

using test::Counts;
using test::counts_of;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Cluster with_speeds(std::string_view text) { return from_text(text, {"bandwidth=1Gbps"}); }

Cluster adapters_described_as(const std::vector<std::string>& descriptions, char kind = 'H') {
  std::string text =
      "Switch 64 \"S-01\" # \"leaf\" lid 1\n[64] \"H-ff\"[1] # \"head HCA-1\" lid 99 4xQDR\n";
  for (std::size_t i = 0; i < descriptions.size(); ++i)
    text +=
        fmt::format("[{0}] \"{2}-{0}\"[1] # \"{1}\" lid 2 4xQDR\n", i + 1, descriptions[i], kind);
  return from_text(text);
}

TEST(InfiniBand, AdaptersAreGroupedOnlyOnEvidence) {
  for (const char* same : {"Acme Fast Card 128MB", "mlx5_0", "unknown HCA-1", "node HCA-1"}) {
    const Cluster cluster = adapters_described_as({same, same, same});
    EXPECT_EQ(cluster.hosts(), 1 + 3) << same;
    EXPECT_THAT(cluster.topology().notes, Contains(HasSubstr(same)));
  }
  std::vector<std::string> many;
  for (int i = 0; i < 40; ++i) many.push_back(fmt::format("cluster {}", i));
  EXPECT_EQ(adapters_described_as(many).hosts(), 1 + 40);

  const Cluster racks = adapters_described_as({"Rack 1 a HCA-1", "Rack 1 b HCA-1", "Rack 1 b HCA-2",
                                               "c mlx5_0 (left)", "c mlx5_1 (right)"});
  EXPECT_THAT(racks.topology().names,
              testing::UnorderedElementsAre("head", "Rack_1_a", "Rack_1_b", "c", "leaf"));
  EXPECT_THAT(racks.topology().notes, Contains(HasSubstr("gives several to Rack_1_b, c")));
}

TEST(InfiniBand, ARouterIsNoHost) {
  const Cluster cluster = adapters_described_as({"gateway"}, 'R');
  EXPECT_EQ(counts_of(cluster), (Counts{1, 1, 1}));
  EXPECT_THAT(cluster.topology().notes, Contains(HasSubstr("Routers")));
}

TEST(Slurm, ASwitchMayHaveBothSwitchesAndNodes) {
  const std::string leaves = "SwitchName=a Nodes=n[1-3]\nSwitchName=b Nodes=n[4-6]\n";
  EXPECT_EQ(counts_of(with_speeds("SwitchName=top Switches=a,b Nodes=big[1-2]\n" + leaves)),
            (Counts{8, 3, 10}));
  EXPECT_EQ(counts_of(with_speeds(leaves + "SwitchName=top Level=1 Nodes=n[1-6] Switches=a,b")),
            (Counts{6, 3, 8}));
}

TEST(Slurm, FollowsIncludesAndNamesWhatItCannotUse) {
  const test::TemporaryFolder folder;
  folder.write("blocks.conf", "BlockName=b1 Nodes=n[1-4]\nBlockName=b2 Nodes=n[5-8]\n");
  const Cluster cluster{
      folder.write("main", "include blocks.conf\nAggregatedBlock=b[1-2] Nodes=n[1-8]\n"),
      {"bandwidth=1Gbps"}};
  EXPECT_EQ(cluster.hosts(), 8);
  EXPECT_THAT(cluster.topology().notes, Contains(HasSubstr("Aggregated blocks")));
  EXPECT_THAT(test::error_of([&] { Cluster{folder.write("circle", "Include circle\n")}; }),
              HasSubstr("include each other"));
  EXPECT_THAT(refusal_of("RingName=r Nodes=n[1-4]"), HasSubstr("file:1: RingName"));
}

TEST(Slurm, ReadsTheDefaultOfSeveralTopologies) {
  const std::string text = R"(---
- topology: racks
  block:
    block_sizes: [2]
    blocks: [{block: b1, nodes: "n[1-2]"}, {block: b2, nodes: "n[3-4]"}]
- topology: anywhere
  flat: true
- topology: fabric
  tree:
    switches:
      - switch: top
        children: s[1-2]
      - {switch: s1, nodes: "n[1-4]"}
      - {switch: s2, nodes: "n[5-8]"}
)";
  EXPECT_EQ(counts_of(with_speeds(text + "  cluster_default: true\n")), (Counts{8, 3, 10}));
  EXPECT_EQ(counts_of(from_text(text, {"bandwidth=1Gbps", "topology=racks"})), (Counts{4, 2, 4}));
  EXPECT_THAT(refusal_of(text), HasSubstr("--set topology=racks"));
  EXPECT_THAT(test::error_of([&] { from_text(text, {"topology=anywhere"}); }),
              HasSubstr("file:7: flat"));
}

TEST(Dot, ReadsWhatGraphvizDoes) {
  for (const char* text : {"strict graph { a--s; b--s; s--t; t--s; c--t; d--t }",
                           "/* two racks */ graph { a,b -- s; c, d -- t; s -- t }",
                           "/* graph of\ngraph */ GRAPH { subgraph x { a } subgraph x { b b } "
                           "subgraph x -- s -- t -- {c d} }",
                           "graph { size=\"1,1\"; \"a\" + \"1\" -- s:p:n; a1 [kind=host]; -1.5 -- "
                           "s -- t; c -- t; \"d\\\ne\" -- t; de }"}) {
    EXPECT_EQ(counts_of(with_speeds(text)), (Counts{4, 2, 5})) << text;
  }
  const Cluster scoped = from_text(
      R"(graph { edge [bandwidth="8Gbps"]; { edge [bandwidth="16Gbps"] a -- s } b -- s; c -- s [Bandwidth="24Gbps"] })");
  std::vector<double> rates;
  for (const Cable& cable : scoped.topology().cables) rates.push_back(cable.bandwidth.value);
  EXPECT_THAT(rates, ElementsAre(2e9, 1e9, 3e9));
}

TEST(Dot, SaysWhatItGuessesAndLeavesOut) {
  EXPECT_THAT(
      with_speeds(R"(graph { a, b, h -- s; c, d, h -- t; s -- t [bandwith="1Gbps"] })")
          .topology()
          .notes,
      ElementsAre(HasSubstr("assumed to be a switch: h, s, t"), HasSubstr("not used: bandwith")));
  EXPECT_THAT(refusal_of("graph { a -- s }\ngraph { b -- t }"),
              HasSubstr("file:2: a second graph"));
  EXPECT_THAT(refusal_of("graph { a -- s }\nb -- s }"), HasSubstr("file:2: text follows"));
}

// Either would take gigabytes if each subgraph or node had a copy of all that came before.
TEST(Dot, ReadsManySubgraphsAndDefaults) {
  std::string text = "graph {";
  for (int i = 0; i < 10'000; ++i) text += fmt::format("node [a{0}=1] edge [b{0}=1]\n", i);
  for (int i = 0; i < 20'000; ++i) text += fmt::format("subgraph g{0} {{ h{0} -- s }}\n", i);
  EXPECT_EQ(with_speeds(text + "}").hosts(), 20'000);
}

std::string platform(std::string_view body) {
  return fmt::format(R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">{}</platform>)",
                     body);
}

TEST(SimGridXml, NamesWhatItCannotModel) {
  EXPECT_THAT(refusal_of(platform(R"(<zone id="z" routing="Wifi"><prop id="access_point" value="b"/>
    <host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>
    <link id="air" sharing_policy="WIFI" bandwidth="54Mbps" latency="0s"/></zone>)")),
              HasSubstr("air is WIFI"));
  const Cluster configured =
      from_text(platform(R"(<config><prop id="no/such-key" value="1"/></config>
    <zone id="z" routing="Full"><cluster id="c" prefix="n" suffix="" radical="0-2" speed="1Gf" bw="1GBps" lat="1us"
    loopback_bw="50MBps" loopback_lat="2ms"/></zone>)"));
  EXPECT_EQ(configured.hosts(), 3);
  EXPECT_THAT(configured.topology().notes, Contains(HasSubstr("<config>")));
  EXPECT_EQ(host_model(configured).memory_bandwidth.value, 50e6);
  EXPECT_EQ(host_model(configured).memory_latency.value, 2e-3);
}

TEST(SimGridXml, AHostMayHaveNoRoute) {
  for (const char* routing : {"Dijkstra", "Floyd", "Full"}) {
    const Cluster cluster = from_text(platform(fmt::format(R"(<zone id="z" routing="{}">
      <host id="a" speed="1Gf"/><host id="b" speed="1Gf"/><host id="c" speed="1Gf"/>
      <link id="l" bandwidth="1GBps" latency="1us"/><route src="a" dst="b"><link_ctn id="l"/></route></zone>)",
                                                           routing)));
    EXPECT_EQ(test::route_of(cluster, {0}, {1}).size(), 1) << routing;
    EXPECT_THAT(test::error_of([&] { place(cluster, {}); }), HasSubstr("not connected")) << routing;
  }
}

TEST(SimGridXml, AZoneMayHaveNoRoute) {
  for (const char* routing : {"Dijkstra", "Floyd", "Full"}) {
    const Cluster cluster = from_text(platform(fmt::format(R"(<zone id="z" routing="{}">
      <cluster id="c" prefix="n" suffix="" radical="0-2" speed="1Gf" bw="1GBps" lat="1us"/>
      <zone id="y" routing="Full"><host id="x" speed="1Gf"/></zone></zone>)",
                                                           routing)));
    EXPECT_THAT(connected_parts(cluster.topology()),
                ElementsAre(ElementsAre(0, 1, 2), ElementsAre(3)))
        << routing;
  }
}

TEST(SimGridXml, HowALinkIsSharedChangesTheDigest) {
  const test::TemporaryFolder folder;
  const auto digest_with = [&](const char* policy) {
    const std::string file = folder.write(
        "p.xml",
        platform(fmt::format(R"(<cluster id="c" prefix="n" suffix="" radical="0-2" speed="1Gf"
      bw="1GBps" lat="1us" bb_bw="1GBps" bb_lat="1us" bb_sharing_policy="{}"/>)",
                             policy)));
    std::shared_ptr<const selection::ClusterModel> model;
    tutti_load_cluster_model(file, {}, model);
    return model->digest();
  };
  EXPECT_NE(digest_with("SHARED"), digest_with("FATPIPE"));
}

TEST(SlurmBlocks, AreGpuDomains) {
  for (const std::string fabric : {"switch", "mesh"}) {
    const Cluster cluster = from_text(
        "BlockName=a Nodes=n[0-1]\nBlockName=b Nodes=n[2-6]\nBlockName=c Nodes=n[7-9]\n",
        {"bandwidth=1Gbps", "host.gpus=2", "host.gpu_domain=4", "host.gpu_fabric=" + fabric});
    std::vector<HostId> domains;
    for (HostId host = 0; host < 10; ++host)
      domains.push_back(cluster.topology().gpu_domain_of(host));
    EXPECT_THAT(domains, ElementsAre(0, 0, 2, 2, 2, 2, 6, 7, 7, 7));
    Route route;
    find_route(cluster, {9, 1}, {7, 0}, {}, route);
    EXPECT_EQ(link_name(cluster, route.links.at(0)),
              fabric == "mesh" ? "n9.gpu1->n7.gpu0" : "n9.gpu1->gpu-switch3");
    EXPECT_THAT(test::error_of([&] { place(cluster, {.hosts = "n[1-2]"}); }),
                HasSubstr("not connected"));
  }
}

TEST(Hostlists, MayHaveBlanksBetweenNames) {
  for (const char* text :
       {"- topology: t\n  tree:\n    switches:\n      - {switch: s, nodes: \"a b[1, 2]\"}\n",
        "SwitchName=s Nodes=\"a b[1-2]\"\n",
        "kind: graph\nhosts: a b1 b2\nswitches: [top of rack]\nlinks: [[a b1 b2, top of rack]]\n"})
    EXPECT_EQ(counts_of(with_speeds(text)), (Counts{3, 1, 3})) << text;
}

}  // namespace
}  // namespace tutti::topology
