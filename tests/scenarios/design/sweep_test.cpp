// Prices, draws, impossible variants and swept algorithms, through `tutti run`.
#include <fmt/core.h>

#include "tests/scenarios/design/study.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class DesignStudy : public WithScenario {};

const std::string stride = "  - bisection: {pattern: 'stride:4', method: static, sizes: 1MB}\n";
const std::string alltoall = "  - {collective: alltoall, algorithms: direct, sizes: 8MB}\n";
const std::string priced_spines =
    "sweep: {spines: [8, 4, 2, 1], price.switch: 100, price.cable: 1}\nstudies:\n";

TEST_F(DesignStudy, EveryKindHasCountsCostsAndAChoice) {
  const std::string workload =
      "  - workload: {steps: [{collective: alltoall, algorithm: direct, size: 8MB}]}\n";
  // An alltoall sends 4 × 4 blocks up from a leaf, and 7 from a host: it needs 16 / 7 spines.
  for (const std::string& study : {stride, alltoall, workload}) {
    const std::string command = run(small_fabric + priced_spines + study);
    const Json rows = rows_of(command);
    EXPECT_THAT(column_of<int>(rows, "switches"), ElementsAre(10, 6, 4, 3));
    EXPECT_THAT(column_of<int>(rows, "cables"), ElementsAre(24, 16, 12, 10));
    EXPECT_THAT(column_of<double>(rows, "cost"), ElementsAre(1024, 616, 412, 310));
    EXPECT_THAT(prose_of(command + " --report page.html"),
                HasSubstr("The cheapest variant within 5% of the fastest is spines=4"));
    EXPECT_THAT(output_of(here("cat page.html")), HasSubstr("Time against cost"));
  }
}

TEST_F(DesignStudy, TheOverallChoiceSatisfiesEveryStudy) {
  const std::string text =
      prose_of(run(small_fabric + priced_spines +
                   "  - {collective: allreduce, algorithms: ring, sizes: 8MB}\n" + stride));
  EXPECT_THAT(text, AllOf(HasSubstr("of the fastest is spines=1"),
                          HasSubstr("of the fastest in every study is spines=4")));
}

TEST_F(DesignStudy, ALayoutThatDoesNotFitIsNeverTheChoice) {
  EXPECT_THAT(prose_of(run(R"(cluster: {kind: switch, hosts: 1, bandwidth: 400Gbps, host: dgx-h100}
sweep:
  - {name: small, host.gpu_memory: 1MiB, price.switch: 1}
  - {name: medium, price.switch: 2}
  - {name: dear, price.switch: 3}
studies:
  - training: {layers: 2, hidden: 512, heads: 8, sequence: 128, batch: 8}
)")),
              HasSubstr("within 5% of the fastest is “medium”"));
}

TEST_F(DesignStudy, DrawsAreTheRunsWithSuccessiveSeeds) {
  const std::string cluster =
      "leaf-spine:leaves=3,hosts_per_leaf=2,spines=2,bandwidth=1GB/s,fail=34%";
  std::vector<double> times;
  for (int seed = 5; seed < 25; ++seed) {
    const Outcome one = shell(fmt::format(
        "tutti predict allreduce --algorithms ring --sizes 6MB --placement random --format json "
        "--seed {0} --cluster {1},seed={0}",
        seed, cluster));
    if (one.status == 0) times.push_back(Json::parse(one.out)["rows"][0]["seconds"]);
  }
  ASSERT_THAT(times.size(), AllOf(testing::Gt(10), testing::Lt(20)));
  const std::string command =
      run("cluster: " + cluster + "\njob: {placement: random}\n" +
          "studies: [{collective: allreduce, algorithms: ring, sizes: 6MB, draws: 20}]") +
      " --seed 5 --set seed=5";
  const Json rows = rows_of(command + " --report page.html");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0]["seconds"], times.front());
  std::ranges::sort(times);
  EXPECT_EQ(rows[0]["draws"], 20);
  EXPECT_EQ(rows[0]["disconnected"], 20 - times.size());
  EXPECT_EQ(rows[0]["median_seconds"],
            (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2);
  EXPECT_EQ(rows[0]["p95_seconds"], times.back());  // of fewer than 20
  EXPECT_EQ(rows[0]["worst_seconds"], times.back());
  EXPECT_THAT(output_of(here("cat page.html")), HasSubstr("The time of each draw"));
}

TEST_F(DesignStudy, DrawsThatAreAllCutApartEndNothing) {
  const std::string studies =
      "draws: 3\nstudies:\n" + stride + "  - workload: {steps: [{collective: barrier}]}\n";
  const Json rows = rows_of(run(small_fabric + "sweep: {fail: [100%, none]}\n" + studies));
  EXPECT_THAT(column_of<int>(rows, "disconnected"), ElementsAre(0, 3, 0, 3));
  EXPECT_DOUBLE_EQ(rows[0]["median_seconds"], 1e-3);
  EXPECT_THAT(
      column_of<int>(rows_of(run(small_fabric + studies) + " --set fail=100% --report p.html"),
                     "disconnected"),
      ElementsAre(3, 3));
  EXPECT_THAT(refusal_of(run(small_fabric + "draws: 0\nstudies:\n" + stride)), HasSubstr("draws"));
  EXPECT_THAT(refusal_of(run(small_fabric + "draws: 10001\nstudies:\n" + stride)),
              HasSubstr("limit of 10000"));
}

TEST_F(DesignStudy, AnImpossibleVariantIsARowButAMistakeIsAnError) {
  const std::string study =
      "studies: [{collective: broadcast, algorithms: binomial, sizes: 8, root: 5}]\n";
  const Json rows = rows_of(run(small_fabric + study + R"(sweep:
  - {name: odd, cluster: 'fat-tree:k=5,bandwidth=1GB/s'}
  - {name: no such spine, spines: 2, fail: spine3}
  - {name: cut apart, fail: leaf0}
  - {name: no such root, ranks: 4}
  - {name: fine}
)"));
  ASSERT_EQ(rows.size(), 5);
  EXPECT_TRUE(rows[0].contains("seconds"));
  EXPECT_THAT(column_of<std::string>(Json(rows.begin() + 1, rows.end()), "skipped"),
              ElementsAre(HasSubstr("must be even"), HasSubstr("unknown cable"),
                          HasSubstr("not connected"), HasSubstr("the last rank is 3")));
  for (const char* sweep : {"{spines: [2, two]}", "{fail: [none, spien3]}"})
    EXPECT_THAT(refusal_of(run(small_fabric + study + "sweep: " + sweep)), HasSubstr("my.yaml:4"));
}

TEST_F(DesignStudy, SweepsAParameterOfItsAlgorithms) {
  const std::string study =
      "studies: [{collective: broadcast, algorithms: [knomial, binomial], sizes: 1MB}]\n";
  const Json rows = rows_of(run(small_fabric + study + "sweep: {algorithm.radix: [2, 8]}"));
  EXPECT_THAT(column_of<std::string>(rows, "algorithm"),
              ElementsAre("knomial:radix=2", "binomial", "knomial:radix=8", "binomial"));
  // The root sends the vector three times, or seven.
  EXPECT_THAT(column_of<double>(rows, "seconds"),
              testing::Pointwise(testing::DoubleNear(1e-9), {3e-3, 3e-3, 7e-3, 3e-3}));
  EXPECT_THAT(column_of<std::string>(
                  rows_of(run(small_fabric + study + "sweep: {algorithms: [chain, binomial]}")),
                  "algorithm"),
              ElementsAre("chain", "binomial"));
  EXPECT_THAT(refusal_of(run(small_fabric + study + "sweep: {algorithm.rdix: [2]}")),
              HasSubstr("no algorithm of the study has this parameter"));
  EXPECT_THAT(refusal_of(run(small_fabric + study + "sweep: {algorithms: [chain, all]}")),
              HasSubstr("the same number of algorithms"));
}

TEST_F(DesignStudy, NamesItsPlugInsFromItsOwnFolder) {
  std::filesystem::copy(dying_plugin(), folder.path() / "mine.so");
  const std::string study =
      small_fabric + "studies: [{collective: barrier, algorithms: crashing}]\n";
  const Outcome outcome =
      shell("tutti run " + folder.write("a.yaml", study + "plugins: [mine.so]"));
  EXPECT_THAT(outcome.out, HasSubstr("Skipped crashing"));
  EXPECT_THAT(refusal_of(run(study + "plugins: [absent.so]")), HasSubstr("my.yaml:4: plugins"));
}

TEST_F(DesignStudy, SaysWhenItsJobMeetsAFault) {
  const std::string predict =
      "tutti predict barrier --cluster "
      "leaf-spine:leaves=4,hosts_per_leaf=2,spines=2,bandwidth=1GB/s,";
  for (const auto& [fault, ranks_that_meet_it] : {std::pair{"degrade=host2:25%", 3},
                                                  {"degrade=leaf0--spine1:25%", 3},
                                                  {"fail=leaf2--spine0", 5}}) {
    const auto text = [&, key = fault](int ranks) {
      return prose_of(fmt::format("{}{} --ranks {}", predict, key, ranks));
    };
    EXPECT_THAT(text(ranks_that_meet_it), HasSubstr("'tutti audit' flags")) << fault;
    EXPECT_THAT(text(ranks_that_meet_it - 1), Not(HasSubstr("tutti audit"))) << fault;
  }
}

TEST_F(DesignStudy, DetoursCarryWhatTheDirectCablesOfADragonflyPlusCannot) {
  const auto rate_with = [](const std::string& routing) {
    return rows_of(
               "tutti bisection --pattern stride:16 --cluster dragonfly-plus:groups=9,"
               "leaves_per_group=4,hosts_per_leaf=4,spines_per_group=4,global_links=4,"
               "bandwidth=1GB/s,latency=0s,host=ideal,routing=" +
               routing)[0]["ebb"]
        .get<double>();
  };
  // A group's 16 flows share its 2 cables to the next. A detour takes two of the 14 others.
  EXPECT_NEAR(rate_with("shortest"), 1e9 * 2 / 16, 1e3);
  EXPECT_THAT(rate_with("adaptive"),
              AllOf(testing::Gt(3e8), testing::Le(1e9 * (2 + (14.0 / 2)) / 16)));
}

TEST_F(DesignStudy, PrintsTheLongTablesOnlyOnRequest) {
  const std::string predict =
      "tutti predict allreduce --cluster switch:hosts=2,bandwidth=1GB/s "
      "--sizes 8B,8KiB --algorithms ring";
  EXPECT_THAT(output_of(predict + ",direct"), Not(HasSubstr("time relative to the fastest")));
  EXPECT_THAT(output_of(predict + ",direct --details"), HasSubstr("time relative to the fastest"));
  EXPECT_THAT(output_of(predict), HasSubstr("At each size"));  // it is the only answer
}

}  // namespace
}  // namespace tutti::test
