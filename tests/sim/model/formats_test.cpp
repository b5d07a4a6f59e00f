// Other tools' files, in and out.
#include "sim/formats/export.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/congestion.hpp"
#include "tests/sim/model/files.hpp"

namespace tutti::topology {
namespace {

using test::Counts;
using test::counts_of;
using test::error_of;
using test::names_on_route;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Two switches with two cables between them, one of them cabled to itself.
constexpr std::string_view records = R"(admin@head:~$ sudo ibnetdiscover
ibwarn: [1] mad_rpc: timed out
Switch	8 "S-00000000000000a1"		# "MF0;left:SX6036/U1" enhanced port 0 lid 1 lmc 0
[1]	"H-0000000000000011"[1](11) 		# "n10 HCA-1" lid 17 4xEDR
[2]	"H-0000000000000012"[1](12) 		# "n9 HCA-2" lid 18 4xFDR10
[3]	"S-00000000000000a2"[3]		# "Rack # 2" lid 2 4xQDR
[4]	"S-00000000000000a2"[4]		# "Rack # 2" lid 2 1xQDR
[5]	"S-00000000000000a1"[6]		# "MF0;left:SX6036/U1" lid 1 4xQDR
[6]	"S-00000000000000a1"[5]		# "MF0;left:SX6036/U1" lid 1 4xQDR
[7]	"H-0000000000000015"[1](15) 		# "Mellanox Technologies Aggregation Node" lid 21 4xEDR

Switch	8 "S-00000000000000a2"		# "Rack # 2" enhanced port 0 lid 2 lmc 0
[1]	"H-0000000000000013"[1](13) 		# "n9 HCA-1" lid 19 4xHDR
[2]	"H-0000000000000014"[1](14) 		# "localhost HCA-1" lid 20 4xSDR
[3]	"S-00000000000000a1"[3]		# "MF0;left:SX6036/U1" lid 1 4xQDR
[4]	"S-00000000000000a1"[4]		# "MF0;left:SX6036/U1" lid 1 1xQDR

Ca	1 "H-0000000000000011"		# "n10 HCA-1"
[1](11) 	"S-00000000000000a1"[1]		# lid 17 lmc 0 "MF0;left:SX6036/U1" lid 1 4xEDR
)";

TEST(InfiniBand, RecordsGiveHostsSpeedsAndParallelCables) {
  const Cluster cluster = from_text(records);
  EXPECT_THAT(cluster.topology().names,
              ElementsAre("n9", "n10", "H-0000000000000014", "left", "S-00000000000000a2"));
  std::vector<double> gigabits;
  for (const Cable& cable : cluster.topology().cables)
    gigabits.push_back(cable.bandwidth.value * 8 / 1e9);
  EXPECT_THAT(gigabits, ElementsAre(200, 40, 100, 8, 32, 8, 32));
  EXPECT_THAT(cluster.topology().notes, Contains(HasSubstr("may be cut short")));
  EXPECT_EQ(from_text(records, {"group_adapters=no"}).hosts(), 4);
  EXPECT_EQ(link(from_text(records, {"bandwidth=8Gbps"}), 0).goodput.value, 1e9);
  EXPECT_THAT(refusal_of(std::string{records} + "[2]\t\"S-0000"), HasSubstr("file:20: "));
}

TEST(InfiniBand, PortLinesAreTheOtherGrammar) {
  const Cluster cluster =
      from_text(R"(DR path slid 0; dlid 0; 0 -> new Channel Adapter {01} portnum 1 lid 0-0 ""
SW 1 1 0x00a1 4x QDR - CA 2 1 0x0011 ( 'the switch' - 'n1 HCA-1' )
SW 1 3 0x00a1 4x SDR                   'the switch'
CA 2 1 0x0011 4x QDR - SW 1 1 0x00a1 ( 'n1 HCA-1' - 'the switch' )
CA 3 1 0x0012 4x DDR - SW 1 2 0x00a1 ( 'n2 HCA-1' - 'the switch' )
)");
  EXPECT_EQ(counts_of(cluster), (Counts{2, 1, 2}));
  EXPECT_EQ(link(cluster, 2).goodput.value, 2e9);
}

TEST(InfiniBand, TablesAreFollowedAndTheirGapsNamed) {
  const test::TemporaryFolder tables;
  tables.write(
      "a",
      "Unicast lids [0x0-0x15] of switch Lid 1 guid 0x00000000000000a1 (left):\n"
      "  Lid  Out   Destination\n0x0011 001 : (n10)\n0x0014 004 : (localhost)\n0x0013 003 :\n");
  tables.write("b",
               "Unicast lids [0x0-0x15] of switch Lid 2 guid 0x00000000000000a2 (Rack):\n"
               "0x0014 002 : (localhost)\n0x0013 004 : (a circle)\nibroute: iberror: failed\n");
  tables.write(".DS_Store", std::string(4, '\0'));
  const std::string routes = "routes=" + tables.path().string();
  const Cluster cluster = from_text(records, {routes});
  EXPECT_EQ(names_on_route(cluster, {1}, {2}).at(1), "left->S-00000000000000a2#2");
  EXPECT_THAT(error_of([&] { names_on_route(cluster, {2}, {1}); }),
              HasSubstr("no route from H-0000000000000014 to n10"));
  EXPECT_THAT(error_of([&] { names_on_route(cluster, {1}, {0}); }),
              HasSubstr("no route from n10 to n9"));
  EXPECT_THAT(cluster.topology().notes, Contains(HasSubstr("n10 to n9")));
  EXPECT_EQ(
      names_on_route(from_text(records, {routes, "fail=left--S-00000000000000a2#2"}), {1}, {2})
          .at(1),
      "left->S-00000000000000a2#1");
  EXPECT_THAT(error_of([&] { from_text(records, {"routes=" + tables.write("c", "text")}); }),
              HasSubstr("holds no forwarding table"));
}

TEST(Slurm, NeedNotBeATree) {
  constexpr std::string_view text =
      "[root@head ~]# cat topology.conf\n# comment\n"
      "switchname=top SWITCHES=s[1-2] LinkSpeed=100\nSwitchName = s1 Nodes=n[01-02], \\\n  shared "
      "# both\n"
      "SwitchName=s2\tNodes=\"shared,n03\"\n[root@head ~]#\n";
  const Cluster cluster = from_text(text, {"bandwidth=8Gbps", "uplink_bandwidth=16Gbps"});
  EXPECT_THAT(cluster.topology().names,
              ElementsAre("n01", "n02", "shared", "n03", "top", "s1", "s2"));
  EXPECT_EQ(cluster.adapters(), 5);
  std::vector<double> rates;
  for (const LinkId id : test::route_of(cluster, {0}, {3}))
    rates.push_back(link(cluster, id).goodput.value);
  EXPECT_THAT(rates, ElementsAre(1e9, 2e9, 2e9, 1e9));
  EXPECT_THAT(error_of([&] { from_text(text); }), HasSubstr("'bandwidth' is needed"));
}

TEST(Slurm, MistakesNameTheirLine) {
  EXPECT_THAT(refusal_of("SwitchName=leaf1 Nodes=a\nSwitchName=t Switches=leaf2"),
              HasSubstr("file:2: unknown switch 'leaf2'"));
  EXPECT_THAT(refusal_of("SwitchName=s Node=a"),
              HasSubstr("file:1: unknown key 'Node'; did you mean 'Nodes'"));
  EXPECT_THAT(refusal_of("SwitchName=s Nodes=a\nSwitchName=s Nodes=b"), HasSubstr("defined twice"));
  EXPECT_THAT(refusal_of("SwitchName=s Nodes=n[1-999999999]"), HasSubstr("limit"));
}

TEST(Dot, HasManyWaysToDrawACable) {
  for (const auto& [text, cables] : std::vector<std::pair<std::string, std::size_t>>{
           {"graph { a -- s; b -- t; s -- t; s -- t }", 4},
           {"strict graph { a -- s; b -- t; s -- t; s -- t }", 3},
           {"digraph g { a -> s -> t -> b; b -> t -> s -> a }", 3},
           {"digraph { a:1 -> s:1; b:1 -> t:1; s:2 -> t:2; t:3 -> s:3 }", 4},
           {"$ cat c.dot\n/* } */ \ngraph\n{ a [label=<<b>\"x\"</b>>]; {rank=same; s t} s -- {a "
            "t}; t -- bé; legend }\n$ ",
            3}}) {
    EXPECT_EQ(counts_of(from_text(text, {"bandwidth=1Gbps"})), (Counts{2, 2, cables})) << text;
  }
  EXPECT_EQ(
      counts_of(from_text("graph { edge [bandwidth=\"1Gbps\"]; t [kind=switch]; a -- s -- t }")),
      (Counts{1, 2, 2}));
}

TEST(Dot, HasLimits) {
  std::string names;
  for (int i = 0; i < 2000; ++i) names += fmt::format("n{} ", i);
  EXPECT_THAT(refusal_of("graph { {" + names + "} -- {" + names + "} }"),
              HasSubstr("more edges than the limit"));
  EXPECT_THAT(refusal_of("graph " + std::string(100'000, '{')), HasSubstr("deeper than the limit"));
  EXPECT_THAT(refusal_of("graph { a -- b"), HasSubstr("cut short"));
  EXPECT_THAT(refusal_of("graph { a -- ; }"), HasSubstr("not valid DOT"));
  EXPECT_THAT(refusal_of("graph { a -- b [bandwidth=10] }"),
              HasSubstr("bandwidth of a--b: '10' has no unit"));
}

void expect_same_graph(const Cluster& cluster, const Cluster& copy) {
  const auto cables_of = [](const Cluster& of) {
    std::vector<std::tuple<NodeId, NodeId, double, double>> cables;
    for (const Cable& cable : of.topology().cables)
      cables.emplace_back(cable.a, cable.b, cable.bandwidth.value, cable.latency.value);
    return cables;
  };
  EXPECT_EQ(copy.hosts(), cluster.hosts());
  EXPECT_EQ(copy.topology().names, cluster.topology().names);
  EXPECT_EQ(cables_of(copy), cables_of(cluster));
}

void expect_round_trips(const DescribedCluster& original) {
  const Cluster& cluster = original.cluster;
  const DescribedCluster drawn = described(to_dot(cluster));
  expect_same_graph(cluster, drawn.cluster);
  expect_same_graph(cluster, from_text(to_yaml(drawn)));
  const DescribedCluster copy = described(to_yaml(original));
  expect_same_graph(cluster, copy.cluster);
  EXPECT_EQ(to_yaml(copy), to_yaml(original));
  for (HostId host = 1; host < std::min<std::size_t>(cluster.hosts(), 20); ++host) {
    if (connected_parts(cluster.topology()).size() > 1) break;
    EXPECT_EQ(test::route_of(copy.cluster, {0}, {host}), test::route_of(cluster, {0}, {host}));
  }
}

TEST(Export, RoundTripsRandomClusters) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(test::random_description(seed));
    expect_round_trips(described(test::random_description(seed)));
  }
}

TEST(Export, NamesStayText) {
  const DescribedCluster original = described(R"({kind: graph, bandwidth: 1Gbps, switches: ['<s>&'],
      hosts: ['a" -- "b', 'back\\', 'é: #\[1\]', 'null'], links: [['a" -- "b,back\\,é: #\[1\],null', '<s>&']]})");
  const Cluster& cluster = original.cluster;
  EXPECT_THAT(cluster.topology().names,
              ElementsAre("a\" -- \"b", "back\\", "é: #[1]", "null", "<s>&"));
  expect_round_trips(original);
  EXPECT_THAT(to_simgrid(cluster), HasSubstr(R"(id="a&#34; -- &#34;b--&#60;s&#62;&#38;")"));
}

class Samples : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(test::samples_dir()))
      GTEST_SKIP() << "no samples beside the checkout";
  }
  static std::string path(std::string_view name) { return (test::samples_dir() / name).string(); }
};

TEST_F(Samples, GiveTheirCountsAndRoundTrip) {
  for (const auto& [name, counts] : std::vector<std::pair<std::string, Counts>>{
           {"infiniband/psmn-x5.topo", {89, 11, 159}},
           {"infiniband/avakas/ibnetdiscover-ports.txt", {281, 25, 569}},
           {"slurm/psmn-x5.conf", {89, 11, 113}},
           {"dot/psmn-x5.dot", {89, 11, 159}},
           {"slurm/topograph-oci-tree.conf", {96, 19, 114}},
           {"slurm/azure-tree.conf", {16, 6, 21}},
           {"slurm/azure-block.conf", {72, 4, 72}}}) {
    SCOPED_TRACE(name);
    const DescribedCluster sample =
        load_cluster(path(name), {name.starts_with("infiniband") ? "seed=1" : "bandwidth=1Gbps"});
    EXPECT_EQ(counts_of(sample.cluster), counts);
    expect_round_trips(sample);
  }
  const Cluster dgx{path("infiniband/nvidia-dgx-ndr.topo")};
  EXPECT_EQ((Counts{dgx.adapters(), dgx.switches(), dgx.cables()}), (Counts{542, 40, 1074}));
  EXPECT_LT(dgx.hosts(), dgx.adapters() / 2);
}

TEST_F(Samples, AvakasUnderItsTablesHasTheKnownEffectiveBandwidth) {
  const DescribedCluster original =
      load_cluster(path("infiniband/avakas/ibnetdiscover-ports.txt"),
                   {"routes=" + path("infiniband/avakas"), "bandwidth=32Gbps"});
  const Cluster cluster = from_text(to_yaml(original));
  const Placement placement = place(cluster, {});
  for (const auto& [pattern, expected] : {std::pair{"one-way", 0.721}, {"two-way", 0.560}}) {
    Congestion congestion{cluster, placement};
    double sum = 0;
    double flows = 0;
    for (std::size_t round = 0; round < 300; ++round) {
      for (const FlowRate& rate : congestion.add_round(
               bisection::flows_of(parse_traffic_pattern(pattern), 281, 1, round))) {
        sum += rate.together / rate.alone;
        flows += 1;
      }
    }
    RecordProperty(pattern, std::to_string(sum / flows));
    EXPECT_NEAR(sum / flows, expected, 0.01) << pattern;
  }
}

}  // namespace
}  // namespace tutti::topology
