// Scenario files, through `tutti run` and through the library.
#include <tutti/scenario.hpp>

#include "tests/scenarios/command.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string two_leaves = R"(version: 1
cluster:
  kind: leaf-spine
  leaves: 2
  hosts_per_leaf: 4
  spines: 1
  bandwidth: 1GB/s
  latency: 0s
  host: ideal
)";
const std::string across = "studies:\n  - bisection: {pattern: 'stride:4', method: static}\n";

class Scenario : public testing::Test {
 protected:
  std::string run(const std::string& text) const {
    return "tutti run " + folder_.write("my.yaml", text);
  }

  TemporaryFolder folder_;
};

TEST_F(Scenario, GivesTheRowsOfAllStudiesAsTheCommandsDo) {
  Json rows = rows_of(run(two_leaves + R"(job: {ranks_per_host: 2, placement: cyclic}
studies:
  - {collective: allreduce, algorithms: [ring], sizes: 1K}
  - {collective: allreduce, algorithms: ring, sizes: 2K, job: {ranks: 4}}
  - {name: mine, bisection: {rounds: 2}}
)"));
  EXPECT_THAT(column_of<std::string>(rows, "study"),
              ElementsAre("allreduce", "allreduce 2", "mine"));
  EXPECT_THAT(column_of<int>(rows, "ranks"), ElementsAre(16, 4, 16));
  rows[0].erase("study");
  EXPECT_EQ(rows[0],
            rows_of("tutti predict allreduce --algorithms ring --sizes 1K --ranks-per-host 2 "
                    "--placement cyclic --cluster " +
                    folder_.write("c.yaml", two_leaves))[0]);
}

TEST_F(Scenario, AProgramGetsWhatTheCommandPrints) {
  const std::string file = folder_.write("my.yaml", two_leaves + across);
  EXPECT_EQ(run_scenario(file, {.set = {"spines=2"}}),
            output_of("tutti run --format json --set spines=2 " + file));
  EXPECT_THAT(error_of([] { run_scenario("dmeo"); }), HasSubstr("did you mean 'demo'?"));
}

TEST_F(Scenario, AHostfileIsFoundBesideIt) {
  folder_.write("three.hosts", "host0\nhost4\nhost5\n");
  const Json rows =
      rows_of(run(two_leaves + "job: {placement: three.hosts}\nstudies: [{collective: barrier}]"));
  EXPECT_EQ(rows[0]["ranks"], 3);
  EXPECT_EQ(rows[0]["placement"], "three.hosts");
}

TEST_F(Scenario, ASweepGivesEveryCombination) {
  const Json rows = rows_of(run(two_leaves + across + "sweep: {spines: [1, 2], ranks: [8, 6]}"));
  EXPECT_THAT(
      column_of<std::string>(rows, "variant"),
      ElementsAre("spines=1 ranks=8", "spines=1 ranks=6", "spines=2 ranks=8", "spines=2 ranks=6"));
  EXPECT_EQ(rows[2]["sweep"], (Json{{"spines", 2}, {"ranks", 8}}));
  EXPECT_EQ(rows[0]["mean_fraction"], 0.25);
  EXPECT_EQ(rows[2]["mean_fraction"], 0.5);
}

TEST_F(Scenario, AVariantThatIsTooLargeForItsClusterIsASkippedRow) {
  const Json rows = rows_of(run(two_leaves + across + "sweep: {ranks: [9, 8]}"));
  EXPECT_THAT(column_of<std::string>(rows, "variant"), ElementsAre("ranks=8", "ranks=9"));
  EXPECT_THAT(rows[1].at("skipped"), HasSubstr("9 ranks do not fit"));
  EXPECT_THAT(refusal_of(run(two_leaves + across + "sweep: {placement: [block, blok]}")),
              HasSubstr("unknown placement"));
}

TEST_F(Scenario, ASweepMayNameItsVariants) {
  const std::string command = run(two_leaves + across + R"(sweep:
  - {name: two spines, spines: 2}
  - {name: one fails, spines: 2, fail: leaf0--spine0}
  - {name: one switch, cluster: {kind: switch, hosts: 8, bandwidth: 1GB/s}}
)");
  EXPECT_THAT(column_of<double>(rows_of(command), "mean_fraction"), ElementsAre(0.5, 0.25, 1));
  EXPECT_THAT(prose_of(command),
              AllOf(HasSubstr("50% less bandwidth with “one fails” than with “two spines”"),
                    HasSubstr("2.00× as much bandwidth with “one switch”")));
}

TEST_F(Scenario, FlagsOverrideItUnlessItSweepsTheKey) {
  EXPECT_EQ(rows_of(run(two_leaves + across) + " --set spines=4")[0]["mean_fraction"], 1);
  EXPECT_EQ(rows_of(run(two_leaves + across) + " --ranks 6")[0]["ranks"], 6);
  EXPECT_EQ(json_of(run(two_leaves + across) +
                    " --cluster switch:hosts=5,bandwidth=1GB/s")["cluster"]["hosts"],
            5);
  EXPECT_THAT(refusal_of(run(two_leaves + across + "sweep: {spines: [1, 2]}") + " --set spines=4"),
              HasSubstr("my.yaml:12: spines: the scenario sweeps this key"));
}

TEST_F(Scenario, ErrorsNameTheFileTheLineAndTheKey) {
  const std::string study = "studies:\n  - collective: allreduce\n";
  const std::vector<std::array<std::string, 3>> cases{
      {"studys: []", ":10: ", "did you mean 'studies'?"},
      {"studies: []", ":10: studies: ", "empty"},
      {"studies:\n  - allreduce", ":11: ", "- collective: allreduce"},
      {"studies:\n  - colective: allreduce", ":11: ", "did you mean 'collective'?"},
      {"studies:\n  - collective: alreduce", ":11: collective: ", "did you mean 'allreduce'?"},
      {"studies:\n  - bisection: {round: 3}", ":11: ", "did you mean 'rounds'?"},
      {"studies:\n  - bisection: {pattern: 'stride:8'}", ":11: bisection: ", "to itself"},
      {study + "    algorithms: [rnig]", ":12: algorithms: ", "did you mean 'ring'?"},
      {study + "    sizes: 1Mb", ":12: sizes: ", "bits or bytes"},
      {study + "    sizes: [1,5MB]", ":12: sizes: ", "part of a number"},
      {study + "    op: bit-and", ":12: op: ", "float32"},
      {study + "    root: 8", ":12: root: ", "the last rank is 7"},
      {study + "job: {rank_per_host: 2}", ":12: ", "did you mean 'ranks_per_host'?"},
      {study + "job: {ranks: 9}", ":12: job: ", "9 ranks"},
      {study + "sweep: {spine: [1, 2]}", ":12: ", "did you mean 'spines'?"},
      {study + "sweep: {placment: [block]}", ":12: ", "did you mean 'placement'?"},
      {study + "sweep: {spines: [1, 1]}", ":12: sweep: ", "twice"},
      {study + "sweep: {spines: []}", ":12: spines: ", "empty"},
  };
  for (const auto& [text, place, cause] : cases) {
    EXPECT_THAT(refusal_of(run(two_leaves + text)),
                AllOf(HasSubstr("my.yaml" + place), HasSubstr(cause)));
  }
  EXPECT_THAT(refusal_of(run("version: 2\nnovelty: 1\n")), HasSubstr("my.yaml:1: version: "));
  EXPECT_THAT(refusal_of("tutti run absent.yaml"), HasSubstr("absent.yaml: cannot read it"));
}

TEST_F(Scenario, ASweepHasALimit) {
  const std::string ten = ": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n";
  EXPECT_THAT(refusal_of(run(two_leaves + across + "sweep:\n  spines" + ten + "  leaves" + ten +
                             "  seed" + ten + "  ranks" + ten)),
              HasSubstr("limit of 1000"));
}

TEST_F(Scenario, ReadsTheSameAsPeopleSaveIt) {
  const std::string file = folder_.write("clean.yaml", two_leaves + across);
  const std::string expected = output_of("tutti run " + file);
  const std::string saved = (folder_.path() / "sauvé.yaml").string();
  for (const std::string filter :
       {"sed 's/$/\\r/'", "sed '1s/^/\\xef\\xbb\\xbf/'", "iconv -t UTF-16",
        "tr a-z A-Z | sed 's,GB/S, GB/s,'", "sed 's/: /:\\t/; G'"}) {
    EXPECT_EQ(output_of("cat " + file + " | " + filter + " > " + saved + " && tutti run " + saved),
              expected)
        << filter;
  }
}

}  // namespace
}  // namespace tutti::test
