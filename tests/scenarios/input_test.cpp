// Files as people save them, every limit on input, and output that fails, all through the command.
#include <fmt/core.h>

#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Each command reads the file `f`.
constexpr std::string_view prelude = R"sh(
  set -e
  repeat() { yes -- "$1" | head -n "$2" | tr -d '\n'; }
  cluster() { tutti cluster --cluster "${1:-f}" --set bandwidth=1Gbps "${@:2}"; }
  predict() {
    tutti predict allreduce --cluster switch:hosts=4,bandwidth=1Gbps --sizes 8KiB --algorithms auto "$@"
  }
  place() { predict --placement f --format csv; }
  launch() { tutti launch --hostfile f -- printenv TUTTI_SIZE; }
  tuned() { predict --tuning f --format csv; }
  routed() { cluster fabric --set routes=f; }
  platform() {
    echo "<?xml version='1.0'?>"
    echo '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">'
    echo '<platform version="4.1">'
    echo "<cluster id='c' prefix='n' suffix='' speed='1Gf' bw='1GBps' lat='1us' radical='$1'/>"
    echo '</platform>'
  }
  scenario() { echo 'cluster: {kind: switch, hosts: 2, bandwidth: 1Gbps}'; echo "$1"; }
)sh";

class Input : public testing::Test {
 protected:
  /// In the test's folder, and in 2 GB unless a sanitizer needs the address space.
  std::string script(std::string_view command) const {
    return fmt::format("cd '{}'; {}{}{}", folder_.path().string(),
                       sanitized ? "" : "ulimit -v 1953125", prelude, command);
  }

  void expect_refusals(std::initializer_list<std::pair<const char*, const char*>> cases) const {
    for (const auto& [command, message] : cases) {
      const std::string refusal = refusal_of(script(command));
      EXPECT_THAT(refusal, HasSubstr(message)) << command;
      EXPECT_LT(refusal.size(), 500) << command;
    }
  }

  /// Saves the text in several ways, with a filter of its own among them. Each has many habits at
  /// once, to keep the runs few.
  void expect_same(std::string_view command, std::string_view clean,
                   const std::string& own_filter) const {
    folder_.write("clean", clean);
    const std::string expected = output_of(script(fmt::format("cp clean f; {}", command)));
    for (const std::string& filter : std::vector<std::string>{
             R"(sed '1s/^/\xef\xbb\xbf/; s/ /\t/g; s/$/ \r\n\r/')",
             R"(sed 's/ /\xc2\xa0/; s/ /\xe2\x80\xaf/g; s/$/\r/' | iconv -f UTF-8 -t UTF-16)",
             own_filter}) {
      EXPECT_EQ(output_of(script(fmt::format("cat clean | {} > f; {}", filter, command))), expected)
          << command << " after " << filter;
    }
  }

  static std::string pasted(std::string_view prompt) {
    return fmt::format("{{ echo '{0} cat f'; cat; echo '{0} '; }}", prompt);
  }

  TemporaryFolder folder_;
};

TEST_F(Input, YamlReadsTheSameHoweverItIsSaved) {
  const std::string text =
      "# Zürich\ncluster:\n  kind: switch\n  hosts: 3\n  bandwidth: 1Gbps\n  latency : 2us\n";
  const std::string shouted = "sed 's/[a-z]*:/\\U&/; s/1Gbps/1 Gbit\\/s/; s/2us/2 µs/'";
  expect_same("tutti cluster --cluster f", text, shouted);
  expect_same("tutti run f", text + "name: Café\nstudies:\n  - collective: barrier\n", shouted);
}

TEST_F(Input, HostfilesReadTheSameHoweverTheyAreSaved) {
  expect_same("place", "# Zürich\nhost3 slots=2\nhost0:1\n",
              "tr a-z A-Z | sed 's/=/ = /' | " + pasted("bash-5.2$"));
  expect_same("launch | sort", "localhost slots=2 # déjà\n", pasted("[me@head ~]$"));
}

TEST_F(Input, DumpsReadTheSameHoweverTheyAreSaved) {
  const std::string fabric =
      "SW 1 1 0x00a1 4x QDR - CA 2 1 0x0011 ( 'top' - 'né1 HCA-1' )\n"
      "SW 1 2 0x00a1 4x QDR - CA 3 1 0x0012 ( 'top' - 'né2 HCA-1' )\n";
  folder_.write("fabric", fabric);
  const std::string prompt = pasted("root@head:~#");
  expect_same("cluster", fabric, prompt);
  expect_same(
      "cluster",
      "Switch 8 \"S-00a1\" # \"top\" lid 1\n[1] \"H-0011\"[1](11) # \"né1 HCA-1\" lid 2 4xQDR\n",
      prompt);
  expect_same("routed",
              "Unicast lids [0x0-0x3] of switch Lid 1 guid 0x00a1 (top):\n0x0002 001\n0x0003 002\n",
              "tr a-z A-Z | " + prompt);
  expect_same("cluster", "SwitchName=s Nodes=né[1-3]\n",
              "sed 's/Nodes=/NODES = /' | " + pasted("PS C:\\Users\\me>"));
  expect_same("cluster", "graph g {\n né1 -- s [latency=\"1us\"]\n né2 -- s\n}\n",
              "sed 's/graph/GRAPH/; s/1us/1 µs/' | " + prompt);
  expect_same("cluster", output_of(script("platform 0-2")), prompt);
}

TEST_F(Input, TuningFilesReadTheSameHoweverTheyAreSaved) {
  // The reason gives a line number. Files that were joined with `cat` have a byte-order mark each.
  expect_same("tuned | cut -d, -f3,5- | tr A-Z a-z",
              "tutti-tuning 1\ntutti-tuning 1 # déjà\nranks 4\nallreduce 1KiB ring\n",
              R"(sed 's/1KiB/1 KiB/; s/^[a-z -]*/\U&/; s/ring/Ring/; s/^TUTTI/\xef\xbb\xbf&/')");
}

TEST_F(Input, WhatIsAmbiguousIsRefusedWithItsCause) {
  expect_refusals({
      {R"(printf 'kind: switch\nhosts: 2\nbandwidth: 12,5 GB/s' > f; tutti cluster --cluster f)",
       "f:3: bandwidth: '12,5 GB/s' has a comma"},
      {R"(printf 'graph { a -- s [bandwidth="12,5 GB/s"] }' > f; cluster)", "has a comma"},
      {R"(printf 'tutti-tuning 1\nranks 4\nallreduce 1,5KiB ring' > f; tuned)",
       "f:3: '1,5KiB' has a comma"},
      {"scenario 'Cluster: x' > f; tutti run f", "f:2: duplicate key 'Cluster'"},
      {"echo SwitchName=s Nodes=a nodes=b > f; cluster", "f:1: duplicate key 'Nodes'"},
      {"echo host0 slots=2 slots=3 > f; place", "f:1: duplicate key 'slots'"},
      {R"(printf 'host0\n# Z\xfcrich' > f; place)", "f:2: this is not UTF-8"},
      {R"(printf 'kind: switch\nhosts:2\nseed: 1' > f; cluster)", "f:2: expected 'key: value'"},
  });
}

TEST_F(Input, ASwitchTakesEverySpellingOfABoolean) {
  const auto output_with = [&](const char* word) {
    return output_of(script(fmt::format(
        "scenario 'studies: [{{bisection: {{rounds: 1, print_pairs: {}}}}}]' > f; tutti run f",
        word)));
  };
  EXPECT_EQ(output_with("on"), output_with("true"));
  EXPECT_NE(output_with("on"), output_with("off"));
}

TEST_F(Input, FilesHaveALimit) {
  expect_refusals({
      {"truncate -s 3G f; cluster", "limit of 256 MiB"},
      {"place", "limit of 256 MiB"},
      {"launch", "limit of 256 MiB"},
      {"tutti run f", "limit of 32 MiB"},
      {"tuned", "limit of 1 MiB"},
      {"cluster /dev/zero", "limit of 256 MiB"},
      {"{ echo 'kind: switch'; head -c 32M /dev/zero | tr '\\0' x; } > f; cluster",
       "limit of 32 MiB"},
  });
}

TEST_F(Input, YamlHasLimits) {
  expect_refusals({
      {"{ printf 'a: ['; repeat 1,1,1,1,1, 800001; } > f; tutti run f",
       "values than the limit of 4000000"},
      {"yes -- '- 1' | head -n 4000001 > f; tutti run f", "values than the limit of 4000000"},
      {"{ printf 'kind: '; repeat [ 32; repeat ] 32; } > f; cluster",
       "deeper than the limit of 32"},
      {"{ printf 'kind: '; repeat [ 31; repeat ] 31; } > f; cluster", "expected one value"},
      {"repeat [ 1000000 > f; tutti run f", "deeper than the limit of 32"},
      {"repeat '- ' 100000 > f; tutti run f", "deeper than the limit of 32"},
      {R"sh(echo 'a0: &a0 x' > f
          for i in {1..20}; do echo "a$i: &a$i [$(repeat "*a$((i - 1)), " 9)]"; done >> f
          tutti run f)sh",
       "aliases expand past the limit of 100000"},
      {R"sh(echo "a: &a $(repeat x 100000)"$'\n'"b: [$(repeat '*a, ' 100000)]" > f; tutti run f)sh",
       "aliases expand past the limit of 100000"},
  });
}

TEST_F(Input, HostListsHaveLimits) {
  const char* const too_many = "more names than the limit of 1048576";
  expect_refusals({
      {"echo 'n[1-999999999]' > f; place", too_many},
      {"launch", too_many},
      {"echo 'SwitchName=s Nodes=n[1-999999999]' > f; cluster", too_many},
      {"echo 'SwitchName=s Nodes=a[1-9999]b[1-9999]' > f; cluster", too_many},
      {"echo '{kind: graph, hosts: \"n[1-999999999]\", links: []}' > f; cluster", too_many},
      {"platform 1-999999999 > f; cluster", too_many},
      {"{ printf n[; repeat , 2000000; echo ]; } > f; place", too_many},
      {"repeat x 256 > f; place", "longer than the limit of 255 bytes"},
      {"repeat 'x ' 1001 > f; place", "more words than the limit of 1000"},
      {"seq -f 'SwitchName=s%.0f Nodes=n[1-1000]' 2100 > f; cluster",
       "more names than the limit of 2097152"},
  });
}

TEST_F(Input, ClustersHaveLimits) {
  const char* const hosts = "more hosts than the limit of 1048576";
  const char* const cables = "more cables than the limit of 8388608";
  expect_refusals({
      {"cluster switch:hosts=1048577", "above the limit of 1048576"},
      {"cluster fat-tree:k=1000", hosts},
      {"cluster torus:dims=1024x1025", hosts},
      {"cluster dragonfly:groups=1000,routers_per_group=1000,hosts_per_router=2", hosts},
      {"cluster fat-tree:down=1x1x1,up=1x1024x1024", "more switches than the limit of 1048576"},
      {"cluster leaf-spine:leaves=3000,hosts_per_leaf=1,spines=3000", cables},
      {"cluster switch:hosts=140000,host.adapters=64", cables},
      {R"(echo '{kind: graph, hosts: "n[1-9999]", switches: "s[1-9999]", links: [["n[1-9999]", "s[1-9999]"]]}' > f
          cluster)",
       cables},
      {"cluster switch:hosts=2,host.adapters=65", "above the limit of 64"},
      {"cluster torus:dims=1$(repeat x1 12)", "from 1 to 12 numbers"},
      {"cluster switch:hosts=2 --set \"latency=1$(repeat ' ' 1000)us\"",
       "longer than the limit of 1000 bytes"},
  });
}

TEST_F(Input, DumpsAndExportsHaveLimits) {
  expect_refusals({
      {"{ printf 'graph '; repeat { 33; } > f; cluster", "deeper than the limit of 32"},
      {"echo \"graph { {$(seq 1025)} -- {$(seq 1024)} }\" > f; cluster",
       "more edges than the limit of 1048576"},
      {"{ echo 'graph {'; seq 0 2097152; } > f; cluster", "more names than the limit of 2097152"},
      {"seq 0 1048576 | sed 's/.*/Ca 1 \"H-&\"/' > f; cluster",
       "more nodes than the limit of 1048576"},
      {R"(seq 12000 | sed "s/.*/SW 1 1 0x& 4x QDR - CA 2 1 0x& ( 's' - 'n&' )/" > fabric; routed)",
       "more entries than the limit of 134217728"},
      {"platform 0-2048 > f; cluster", "more hosts than the limit of 2048"},
      {"cluster switch:hosts=1025 --export simgrid", "above the limit of 1024"},
      {"cluster torus:dims=1024 --export simgrid", "more than the limit of 1.5 GiB"},
  });
}

TEST_F(Input, JobsAndStudiesHaveLimits) {
  const char* const ranks = "limit of 16777216";
  expect_refusals({
      {"predict --ranks 16777217", ranks},
      {"predict --ranks-per-host 4194305", ranks},
      {"echo host0:16777217 > f; place", ranks},
      {"printf 'host0:1\\nhost1:16777216' > f; place", ranks},
      {"scenario 'studies: [{collective: barrier, job: {ranks: 999999999}}]' > f; tutti run f",
       ranks},
      {"echo localhost:65537 > f; launch", "at most 65536 ranks"},
      {"tutti launch -n 4097 -- true", "more than the 4096"},
      {R"sh(scenario "studies: [$(repeat '{collective: barrier}, ' 1001)]" > f; tutti run f)sh",
       "limit of 1000"},
      {R"sh(scenario "studies: [{collective: barrier, sweep: {seed: [$(seq -s, 1001)]}}]" > f
          tutti run f)sh",
       "more variants than the limit of 1000"},
      {R"sh(scenario "studies: [{collective: gather, sizes: [$(seq -s 'B, ' 1001)]}]" > f
          tutti run f)sh",
       "more sizes than the limit of 1000"},
      {R"sh(scenario "studies: [{collective: barrier, job: {ranks: 2},
                 sweep: {hosts: [$(seq -s, 1000000 1000999)]}}]" > f; tutti run f)sh",
       "more hosts, switches and cables than the limit of 12582912"},
      {R"sh(scenario "studies: [{collective: barrier, job: {ranks_per_host: 8000000},
                 sweep: {seed: [$(seq -s, 1000)]}}]" > f; tutti run f)sh",
       "more ranks than the limit of 33554432"},
      {"tutti bisection --cluster switch:hosts=2000,bandwidth=1Gbps --rounds 501 --print-pairs",
       "the limit is 1"},
      {"repeat x 1001 > f; tuned", "longer than 1000"},
  });
}

TEST_F(Input, WhatIsJustInsideTheLimitsFitsInTheMemory) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's own memory would be counted";
  EXPECT_EQ(
      json_of(script("echo 'SwitchName=s Nodes=n[1-1048576]' > f; cluster f"))["cluster"]["hosts"],
      1048576);
  EXPECT_THAT(output_of(script("cluster switch:hosts=131072,host.adapters=64 --export yaml")),
              HasSubstr("adapters: 64"));
  EXPECT_THAT(output_of(script("tutti predict barrier --cluster switch:hosts=4,bandwidth=1Gbps "
                               "--ranks-per-host 4194304 --algorithms dissemination --format csv")),
              HasSubstr("more messages than the limit"));
}

TEST_F(Input, AnOutputFileIsWrittenWholeOrNotAtAll) {
  const std::string write = "cluster fat-tree:k=8 --export dot --output out";
  // A limit on the size of files stands in for a disk that fills up.
  const Outcome cut_short =
      shell(script("echo old > out; chmod 600 out; trap '' XFSZ; ulimit -f 4; " + write));
  EXPECT_EQ(cut_short.status, 1);
  EXPECT_THAT(cut_short.err, AllOf(HasSubstr("out: cannot write it"), HasSubstr("too large")));
  EXPECT_EQ(output_of(script("ls; cat out")), "out\nold\n");
  EXPECT_EQ(output_of(script(write + "; ls; stat -c %a out; tail -n 1 out")), "out\n600\n}\n");
}

}  // namespace
}  // namespace tutti::test
