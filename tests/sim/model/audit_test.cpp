// Faults are planted in healthy fabrics, and the audit must find those and no others.
#include "sim/model/audit.hpp"

#include <gmock/gmock.h>

#include <set>

#include "sim/formats/importers/hostlist.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/inventory.hpp"
#include "sim/model/names.hpp"
#include "sim/model/route.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::test {
namespace {

using topology::Finding;
using topology::Topology;
using FindingKind = Finding::Kind;

/// Non-blocking, with room to lose a cable.
std::string healthy_description(unsigned seed) {
  std::mt19937 random{seed};
  const auto from = [&](unsigned least, unsigned most) {
    return least + (random() % (most - least + 1));
  };
  const unsigned width = from(3, 6);
  switch (seed % 5) {
    case 0:
      return fmt::format("leaf-spine:leaves={},hosts_per_leaf={},spines={}", from(2, 9), width,
                         width);
    case 1: return fmt::format("fat-tree:k={}", 2 * from(3, 4));
    case 2:
      return fmt::format("rails:hosts={},hosts_per_leaf={},radix=16,host.adapters=4",
                         width * from(2, 4), width);
    case 3: return fmt::format("torus:dims={}x{}x{}", width, from(3, 4), from(1, 3));
    default:
      return fmt::format("dragonfly:groups={},routers_per_group={},hosts_per_router=2", width + 1,
                         width);
  }
}

/// The same cables as a plain graph, which has no trace of the one that is left out.
Cluster rebuilt_without(const Topology& fabric, std::size_t absent) {
  std::string text = "kind: graph\nbandwidth: 8Gbps\nhosts: [";
  for (std::size_t node = 0; node < fabric.nodes(); ++node)
    text += (node == fabric.hosts ? "]\nswitches: [" : "") + fabric.names[node] + ",";
  text += "]\nlinks:\n";
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const topology::Cable& cable = fabric.cables[i];
    if (i != absent)
      text += fmt::format("- [{}, {}, {}B/s]\n", fabric.names[cable.a], fabric.names[cable.b],
                          cable.bandwidth.value);
  }
  return from_yaml(text);
}

std::vector<std::string> names_in(const Cluster& cluster, FindingKind kind) {
  std::vector<std::string> names;
  for (const Finding& finding : audit(cluster.topology())) {
    if (finding.kind != kind) continue;
    names.push_back(finding.cable ? cable_name(cluster.topology(), *finding.cable)
                                  : cluster.topology().names[finding.node.value()]);
  }
  return names;
}

TEST(Audit, FindsPlantedFaultsAndNothingElse) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const std::string description = healthy_description(seed);
    SCOPED_TRACE(description);
    const Cluster healthy = generated(description);
    const Topology& fabric = healthy.topology();
    EXPECT_TRUE(audit(fabric).empty());
    EXPECT_TRUE(audit(rebuilt_without(fabric, SIZE_MAX).topology()).empty());

    std::mt19937 random{seed};
    std::vector<std::size_t> cables(fabric.cables.size());
    std::iota(cables.begin(), cables.end(), 0);
    std::ranges::shuffle(cables, random);
    const std::string slow = cable_name(fabric, cables[0]);
    const std::string failed = cable_name(fabric, cables[1]);
    const Cluster faulty{description + ",bandwidth=8Gbps",
                         {"degrade=" + slow + ":50%", "fail=" + failed}};
    const bool failed_at_host =
        fabric.is_host(std::min(fabric.cables[cables[1]].a, fabric.cables[cables[1]].b));
    EXPECT_THAT(names_in(faulty, FindingKind::slow_cable), testing::ElementsAre(slow));
    EXPECT_THAT(names_in(faulty, failed_at_host ? FindingKind::missing_adapter
                                                : FindingKind::missing_cable),
                testing::ElementsAre(failed));
    EXPECT_EQ(audit(faulty.topology()).size(), 2);

    // A host with no cable at all is not in a fabric's description.
    const std::size_t absent = *std::ranges::find_if(cables, [&](std::size_t cable) {
      return fabric.ports(std::min(fabric.cables[cable].a, fabric.cables[cable].b)).size() > 1;
    });
    const std::set ends{fabric.cables[absent].a, fabric.cables[absent].b};
    const std::vector<Finding> findings = audit(rebuilt_without(fabric, absent).topology());
    EXPECT_FALSE(findings.empty()) << cable_name(fabric, absent);
    for (const Finding& finding : findings) {
      EXPECT_EQ(finding.kind, fabric.is_host(*ends.begin()) ? FindingKind::missing_adapter
                                                            : FindingKind::missing_cable);
      EXPECT_TRUE(ends.contains(finding.node.value()) &&
                  ends.contains(finding.other.value_or(*ends.begin())));
      EXPECT_EQ(finding.expected - finding.actual, 1);
    }
  }
}

TEST(Audit, TakesEmptyAndSmallLeavesAsMeant) {
  const Cluster cluster = from_yaml(R"(
    kind: graph
    bandwidth: 8Gbps
    hosts: "n[01-10]"
    switches: [a, b, small, empty, s1, s2]
    links: [["n[01-04]", a], ["n[05-08]", b], ["n[09-10]", small], [small, "s[1-2]"],
            {from: a, to: "s[1-2]", count: 2}, {from: b, to: "s[1-2]", count: 2},
            {from: empty, to: "s[1-2]", count: 2}])");
  EXPECT_TRUE(audit(cluster.topology()).empty());
}

// A fat tree as a plain graph. The hosts named `manager` come first, and are on the given switches.
Cluster tree_with_managers(const std::string& description, const std::vector<std::string>& switches,
                           const std::string& routing) {
  const Cluster tree = generated(description);
  const Topology& fabric = tree.topology();
  std::string text = "kind: graph\nbandwidth: 8Gbps\nrouting: " + routing + "\nhosts: [";
  std::string links;
  for (const std::string& name : switches) {
    text += "manager-" + name + ",";
    links += fmt::format("- [manager-{0}, {0}]\n", name);
  }
  for (std::size_t node = 0; node < fabric.nodes(); ++node)
    text += (node == fabric.hosts ? "]\nswitches: [" : "") + fabric.names[node] + ",";
  for (const topology::Cable& cable : fabric.cables)
    links += fmt::format("- [{}, {}]\n", fabric.names[cable.a], fabric.names[cable.b]);
  return from_yaml(text + "]\nlinks:\n" + links);
}

TEST(Audit, HostsOnSpinesAndCoresChangeNothingForTheOthers) {
  using Names = std::vector<std::string>;
  for (const auto& [description, switches] :
       {std::pair{"leaf-spine:leaves=3,hosts_per_leaf=4,spines=2", Names{"spine0", "spine1"}},
        {"fat-tree:down=4x2x3,up=1x2x2", Names{"spine1", "core2"}}}) {
    const Cluster plain = tree_with_managers(description, {}, "shortest");
    const Cluster managed = tree_with_managers(description, switches, "shortest");
    EXPECT_THAT(names_in(plain, FindingKind::oversubscribed), testing::Contains("leaf0"));
    EXPECT_EQ(names_in(managed, FindingKind::oversubscribed),
              names_in(plain, FindingKind::oversubscribed));
    EXPECT_EQ(audit(managed.topology()).size(), audit(plain.topology()).size());
    for (topology::HostId from = 0; from < plain.hosts(); ++from) {
      for (topology::HostId to = 0; to < from; ++to)
        EXPECT_EQ(names_on_route(managed, {from + 2}, {to + 2}),
                  names_on_route(plain, {from}, {to}));
    }
    for (Rank ranks = 1; ranks <= 12; ++ranks) {
      const Job job{.ranks = ranks, .placement = "compact"};
      EXPECT_EQ(topology::place(managed, job).hostlist, topology::place(plain, job).hostlist);
    }
    const Cluster adaptive = tree_with_managers(description, switches, "adaptive");
    topology::Route route;
    find_route(adaptive, {0}, {2}, {}, route);
    EXPECT_EQ(topology::link_name(adaptive, route.links_of(route.paths.at(0)).back()),
              "leaf0->host0");
  }
}

TEST(Audit, RanksKindsByWhatTheyCost) {
  const Cluster cluster{"leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,bandwidth=8Gbps",
                        {"degrade=host1:50%,host5:10%"}};
  std::vector<std::pair<FindingKind, double>> found;
  for (const Finding& finding : audit(cluster.topology()))
    found.emplace_back(finding.kind, std::round(100 * finding.cost));
  using enum FindingKind;
  // The leaves have 3.5 and 3.1 cables' worth down, and one up.
  EXPECT_EQ(found, (std::vector<std::pair<FindingKind, double>>{{slow_cable, 90},
                                                                {slow_cable, 50},
                                                                {oversubscribed, 71},
                                                                {oversubscribed, 68},
                                                                {single_point_of_failure, 0},
                                                                {single_point_of_failure, 0},
                                                                {single_point_of_failure, 0}}));
}

TEST(Audit, SinglePointsOfFailureAreThoseWhoseLossPartsTheHosts) {
  int points = 0;
  for (unsigned seed = 0; seed < 80; seed += seed % 4 == 0 ? 1 : 3) {
    const std::string description = random_description(seed);
    const Cluster cluster = from_yaml(description);
    const Topology& fabric = cluster.topology();
    if (cluster.adapters() != cluster.hosts()) continue;
    std::vector<std::string> expected;
    const auto largest_part_without = [&](const std::string& name) {
      return connected_parts(from_yaml(description, {"fail=" + name}).topology()).front().size();
    };
    for (auto node = static_cast<topology::NodeId>(fabric.hosts); node < fabric.nodes(); ++node) {
      const auto own = std::ranges::count_if(
          fabric.ports(node), [&](auto link) { return fabric.is_host(fabric.head(link)); });
      if (largest_part_without(fabric.names[node]) + own < fabric.hosts)
        expected.push_back(fabric.names[node]);
    }
    for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
      if (!fabric.is_host(std::min(fabric.cables[i].a, fabric.cables[i].b)) &&
          largest_part_without(cable_name(fabric, i)) < fabric.hosts)
        expected.push_back(cable_name(fabric, i));
    }
    EXPECT_THAT(names_in(cluster, FindingKind::single_point_of_failure),
                testing::UnorderedElementsAreArray(expected))
        << description;
    points += static_cast<int>(expected.size());
  }
  EXPECT_GT(points, 10);
}

std::string compact_list(const std::string& description, Rank ranks,
                         const std::string& allowed = "") {
  return topology::place(
             generated(description),
             {.ranks = ranks, .ranks_per_host = 1, .placement = "compact", .hosts = allowed})
      .hostlist;
}

TEST(CompactPlacement, TakesFewSwitchesAndAvoidsFaults) {
  const std::string leaves = "leaf-spine:leaves=3,hosts_per_leaf=4,spines=4";
  EXPECT_EQ(compact_list(leaves + ",degrade=host1:50%", 4), "host[4-7]");
  EXPECT_EQ(compact_list(leaves + ",degrade=host1:50%", 3), "host[0,2-3]");
  EXPECT_EQ(compact_list(leaves + ",degrade=host1:50%", 12), "host[0-11]");
  EXPECT_EQ(compact_list(leaves + ",degrade=leaf0--spine1:50%", 4), "host[0-3]");
  EXPECT_EQ(compact_list(leaves + ",degrade=leaf1--spine1:50%", 6), "host[0-3,8-9]");
  EXPECT_EQ(compact_list(leaves + ",fail=leaf0", 8), "host[4-11]");
  EXPECT_EQ(compact_list(leaves, 3, "host[0,5,8-10]"), "host[8-10]");
  EXPECT_EQ(compact_list("fat-tree:k=4,fail=host0", 4), "host[4-7]");
  EXPECT_EQ(compact_list("torus:dims=8x8", 4), "host[0-1,8-9]");
  EXPECT_EQ(compact_list("torus:dims=8x8", 16), "host[0-3,8-11,16-19,24-27]");
  EXPECT_EQ(compact_list("dragonfly:groups=5,routers_per_group=4,hosts_per_router=2", 8),
            "host[0-7]");
  EXPECT_EQ(compact_list("rails:hosts=54,host=gb200-nvl72,degrade=host2:50%", 18), "host[18-35]");
}

TEST(CompactPlacement, IsNoHostfile) {
  const TemporaryFolder folder;
  folder.write("compact", "host0\n");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  const std::string list = compact_list("switch:hosts=4", 0);
  std::filesystem::current_path(before);
  EXPECT_EQ(list, "host[0-3]");
}

TEST(CompactPlacement, ListsExpandToTheirNames) {
  const std::vector<std::string> names{"n008", "n009", "n010", "n9",   "n10",
                                       "n10a", "head", "r1n2", "r1n3", "r2n4",
                                       "7",    "8",    "a,b1", "a,b2", "x12345678901234567890123"};
  const std::string list = topology::compress_hostlist(names);
  EXPECT_THAT(list, testing::StartsWith("n[008-010,9-10],n10a,head,r1n[2-3],r2n4,"));
  EXPECT_EQ(topology::expand_hostlist(list), names);
}

}  // namespace
}  // namespace tutti::test
