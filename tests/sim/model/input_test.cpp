// Descriptions as people write them: errors, forms and limits.
#include <set>

#include "algorithms/selection/cluster_model.hpp"
#include "sim/formats/host/table.hpp"
#include "sim/formats/importers/hostlist.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::topology {
namespace {

using test::Counts;
using test::counts_of;
using test::error_of;
using test::from_yaml;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Refusals = std::vector<std::pair<std::string, std::string>>;

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Yaml, ErrorsNameTheFileTheLineAndTheKey) {
  const std::string start = "kind: switch\nhosts: 4\n";
  for (const auto& [text, message] : Refusals{
           {start + "bandwith: 1Gbps",
            "c.yaml:3: unknown key 'bandwith'; did you mean 'bandwidth'?"},
           {start + "bandwidth: 100", "c.yaml:3: bandwidth: '100' has no unit"},
           {start + "bandwidth: 12,5 GB/s", "c.yaml:3: bandwidth: '12,5 GB/s' has a comma"},
           {start + "bandwidth:\n", "c.yaml:3: bandwidth: the value is missing"},
           {start + "Hosts: 5", "c.yaml:3: duplicate key 'Hosts': it is also on line 2"},
           {start + "bandwidth: 1Gbps\nhost:\n  overhed: 1us",
            "c.yaml:5: host: unknown key 'overhed'"},
           {start + "bandwidth: [1Gbps", "not valid YAML"},
           {start + "host:\n\tadapters: 2\n  overhead: 1us",
            "c.yaml:4: this line is indented with a tab"},
           {start + "latency:1us\n\nbandwidth: 1Gbps", "c.yaml:3: expected 'key: value'"},
           {"$ cat c.yaml\n" + start, "c.yaml:1: expected 'key: value'"},
           {start + "---\nkind: torus", "a second document"},
           {start, "the key 'bandwidth' is missing"},
           {"kind: fattree", "c.yaml:1: kind: unknown kind 'fattree'; did you mean 'fat-tree'?"},
           {"knid: torus", "did you mean 'kind'?"},
           {"# nothing\n", "the file is empty"},
           {"{kind: graph, hosts: [a], switches: [sw], links: [[a, ws1]]}",
            "unknown host or switch 'ws1'"},
           {"{kind: graph, hosts: [a], switches: [a], links: []}", "'a' is used twice"}}) {
    EXPECT_THAT(error_of([&text = text] { from_yaml(text); }), HasSubstr(message)) << text;
  }
}

TEST(Yaml, KeysMayHaveDotsAsOnTheCommandLine) {
  const std::string start = "kind: switch\nhosts: 2\nbandwidth: 1Gbps\nhost.gpus: 4\n";
  const HostModel host = host_model(
      from_yaml(start + "host: {base: dgx-a100, nccl.peer: 3s}\nhost.nccl.ring.ll.base: 2s"));
  EXPECT_EQ(host.gpus.count, 4);
  EXPECT_EQ(host.gpus.bandwidth.value, 240e9);
  EXPECT_EQ(host.nccl.peer.value, 3);
  EXPECT_EQ(host.nccl.costs[0][0].base.value, 2);
  EXPECT_EQ(from_yaml(start + "host: dgx-h100").gpus(), 8);
  EXPECT_THAT(error_of([&] { from_yaml(start + "host: {gpus: 2}"); }),
              HasSubstr("c.yaml:4: host.gpus: this key is given twice"));
  EXPECT_THAT(error_of([&] { from_yaml(start + "host.gpu: 2"); }),
              AllOf(HasSubstr("c.yaml:5"), HasSubstr("did you mean 'gpus'")));
}

TEST(Yaml, IsWrittenSoThatItReadsBack) {
  yaml::Node list = yaml::list();
  const std::vector<std::string> texts{"null",      "~",        "a: b", "#a", "- a",
                                       "[a], {b}?", " a\t\"\n", "é",    "*a", "a:"};
  for (const std::string& text : texts) {
    yaml::Node record;
    record.put(text, yaml::scalar(text));
    list.append(record);
    list.append(yaml::scalar(text));
  }
  const yaml::Node read = yaml::parse(yaml::to_document("all", list), "c.yaml").at("all");
  ASSERT_EQ(read.items().size(), 2 * texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    EXPECT_EQ(read.items()[2 * i].at(texts[i]).text(), texts[i]);
    EXPECT_EQ(read.items()[(2 * i) + 1].text(), texts[i]);
  }
}

TEST(Yaml, MayBeIndentedWithTabs) {
  EXPECT_EQ(
      yaml::parse("a:\n\t-\tb: 1\n\t\tc:\t2\n  # note\n\t- d: 3\n\t  e: 4\n", "c.yaml").to_string(),
      "{a: [{b: 1, c: 2}, {d: 3, e: 4}]}");
  EXPECT_EQ(yaml::parse("a:\n\t- 'b\tc'\n", "c.yaml").at("a").items()[0].text(), "b\tc");
}

TEST(HostKeys, AreAllReadAndAllChangeTheDigest) {
  const auto digest_with = [](const std::vector<std::string>& overrides) {
    std::shared_ptr<const selection::ClusterModel> model;
    tutti_load_cluster_model("rails:hosts=2,bandwidth=1Gbps,host=dgx-a100", overrides, model);
    return model->digest();
  };
  // By the alternatives of HostKey::Field.
  const std::array values{"3us", "3GB/s", "3KiB", "0.3",     "3", "mesh",
                          "3us", "3GB/s", "3us",  "3TFLOPS", ""};
  std::set<std::uint64_t> digests{digest_with({})};
  HostModel host;
  for (const HostKey& key : host_keys(host)) {
    std::string value = values.at(key.field.index());
    if (bool* const* truth = std::get_if<bool*>(&key.field)) value = **truth ? "false" : "true";
    const std::string setting = fmt::format("host.{}={}", key.name, value);
    EXPECT_TRUE(digests.insert(digest_with({setting})).second) << setting;
  }
  EXPECT_TRUE(digests.contains(digest_with({})));
}

TEST(Yaml, HasLimits) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("a{0}: &a{0} [{1}x]\n", i, repeated(fmt::format("*a{}, ", i - 1), 8));
  }
  for (const auto& [text, message] :
       Refusals{{bomb, "aliases expand past the limit"},
                {"&a [*a]", "inside what it names"},
                {repeated("[", 100'000), "deeper than the limit"},
                {repeated("- ", 100) + "x", "deeper than the limit"}}) {
    EXPECT_THAT(error_of([&text = text] { yaml::parse(text, "c.yaml"); }), HasSubstr(message));
  }
  EXPECT_EQ(yaml::parse("a: &x [1, 2]\nb: *x", "c.yaml").to_string(), "{a: [1, 2], b: [1, 2]}");
}

TEST(Descriptions, OnTheCommandLineAreChecked) {
  for (const auto& [text, message] :
       Refusals{{"leaf-spine:leaves=2,hosts_per_leaf=2,spine=2", "did you mean 'spines'?"},
                {"leafspine:leaves=2", "did you mean 'leaf-spine'?"},
                {"switch:hosts=0", "--cluster: hosts: 0 is too small"},
                {"switch:hosts=2,hosts=3", "duplicate key 'hosts'"},
                {"switch:8", "'8' is not key=value"},
                {"switch:hosts=999999999", "above the limit"},
                {"fat-tree:k=5", "must be even"},
                {"fat-tree:k=1000", "more hosts than the limit"},
                {"fat-tree:down=2x2x2,up=1000x1000x1000", "than the limit"},
                {"fat-tree:down=2x2,up=1", "up has 1 levels, but down has 2"},
                {"torus:dims=1000000x1000000x1000000x1000000", "than the limit"},
                {"torus:dims=4x4,routing=dmodk", "dmodk does not fit"},
                {"dragonfly:groups=9,routers_per_group=2,hosts_per_router=1,global_links=1",
                 "at least 4"},
                {"switch:hosts=2,bandwidth=1Gbps,efficiency=95", "at most 1"},
                {"no/such/file.topo", "no/such/file.topo: cannot read it"}}) {
    EXPECT_THAT(error_of([&text = text] { return Cluster{text}; }), HasSubstr(message)) << text;
  }
}

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(Descriptions, InFilesAreReadAsPeopleSaveThem) {
  const test::TemporaryFolder folder;
  const std::string clean =
      "version: 1\ncluster:\n  kind: leaf-spine\n  leaves: 2\n  hosts_per_leaf: 3\n  spines: 1\n  "
      "bandwidth: 10Gbps\n";
  const auto expect_as_described = [](const Cluster& cluster) {
    EXPECT_EQ(test::counts_of(cluster), (test::Counts{6, 3, 8}));
    for (const Cable& cable : cluster.topology().cables) EXPECT_EQ(cable.bandwidth.value, 1.25e9);
  };
  expect_as_described(Cluster{folder.write("clean.yaml", clean)});
  for (
      const std::string& text : std::vector<std::string>{
          as_utf16(clean),
          "\xef\xbb\xbf# Zürich\r\n\r\nCluster:\r\n\tKind: "
          "Leaf_Spine\r\n\tLEAVES:\t2\r\n\thosts-per-leaf: 3 \r\n\tspines: '1'\r\n\tbandwidth: 10 "
          "gbit/s",
          R"({"kind": "leaf-spine", "leaves": 2, "hosts_per_leaf": 3, "spines": 1, "bandwidth": "1.25 GB/s"})",
          "cluster:\u00a0clean.yaml"}) {
    expect_as_described(Cluster{folder.write("saved.txt", text)});
  }
  for (const auto& [text, message] :
       Refusals{{"version: 2\ncluster: {}", "reads up to version 1"},
                {"cluster: bad", "in a cycle"},
                {"Dear all,\n", "this is not a cluster description"}}) {
    EXPECT_THAT(error_of([&, &text = text] { return Cluster{folder.write("bad", text)}; }),
                HasSubstr(message));
  }
}

TEST(Descriptions, ProseInYamlIsNoDump) {
  const test::TemporaryFolder folder;
  const std::string file = folder.write(
      "c.yaml",
      "name: A long\n  graph of racks\ncluster: {kind: switch, hosts: 3, bandwidth: 1Gbps}");
  EXPECT_EQ(Cluster{file}.hosts(), 3);
}

TEST(Descriptions, PathsStartFromTheirOwnFile) {
  const test::TemporaryFolder folder;
  folder.write("t.conf", "SwitchName=s Nodes=n[1-3]\n");
  const std::string file = folder.write("c.yaml", "cluster: {path: t.conf, bandwidth: 1Gbps}");
  EXPECT_EQ(counts_of(Cluster{file}), (Counts{3, 1, 3}));
}

TEST(Hostlists, Expand) {
  EXPECT_THAT(expand_hostlist("a, n[08-10,3]x,r[1-2]c[1,2]"),
              ElementsAre("a", "n08x", "n09x", "n10x", "n3x", "r1c1", "r1c2", "r2c1", "r2c2"));
  EXPECT_THAT(expand_hostlist(escape_for_hostlist(R"(a[1],\b)")), ElementsAre(R"(a[1],\b)"));
  for (const auto& [text, message] : Refusals{{"n[1-999999999]", "limit"},
                                              {"n[0-18446744073709551615]", "limit"},
                                              {"a[1-9999]b[1-9999]", "limit"},
                                              {repeated("x", 300) + "[1-9]", "limit"},
                                              {"n[3-1]", "bad range"},
                                              {"n[1-3", "closing ]"}}) {
    EXPECT_THAT(error_of([&text = text] { expand_hostlist(text); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace tutti::topology
