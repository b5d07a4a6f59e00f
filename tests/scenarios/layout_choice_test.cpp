// Sweeps and searches over the layouts of a training step, and what the findings blame.
#include <fmt/core.h>

#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

class LayoutChoice : public testing::Test {
 protected:
  // A model of 1.6 billion parameters, whose state of 24 GiB alone is too much for one GPU.
  std::string run(const std::string& keys, const std::string& sweep = "{hosts: [2]}") const {
    return "tutti run " + folder_.write("step.yaml", fmt::format(R"(
cluster: {{kind: rails, hosts: 2, bandwidth: 400Gbps, host: {{base: dgx-a100, gpus: 2, gpu_memory: 24GiB}}}}
studies:
  - training: {{layers: 8, hidden: 4096, heads: 4, sequence: 2048, batch: 8, {}}}
    sweep: {}
)",
                                                                 keys, sweep));
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(LayoutChoice, ALayoutThatDoesNotFitKeepsItsRowAndNeverWins) {
  const std::string command = run("gpu_flops: 100TFLOPS", "{pp: [1, 2, 4]}");
  const Json rows = rows_of(command);
  EXPECT_THAT(column_of<bool>(rows, "fits"), testing::ElementsAre(false, true, true));
  EXPECT_LT(rows[0].at("seconds"), rows[1].at("seconds"));
  EXPECT_EQ(rows[0].at("memory_bytes_per_gpu"),
            (16 * 8 * 12 * 0x1p24) + (8 * 34 * 0x1p23) + (5 * 0x1p30));
  EXPECT_THAT(prose_of(command), testing::AllOf(testing::HasSubstr("fastest that fits is pp=2"),
                                                testing::HasSubstr("no: weights and optimiser")));
}

TEST_F(LayoutChoice, AnImpossibleCombinationIsASkippedRow) {
  const Json rows = rows_of(run("", "{tp: [2, 4], pp: [1, 2]}"));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_TRUE(rows[2].contains("seconds"));
  EXPECT_EQ(rows[3].at("skipped"), "pp: tp 4 × pp 2 does not divide the job's 4 ranks");
  EXPECT_THAT(refusal_of(run("", "{tp: [2, many]}")), testing::HasSubstr("step.yaml:5: tp: "));
}

TEST_F(LayoutChoice, ASearchFindsTheBestOfAFullSweep) {
  if (sanitized) GTEST_SKIP() << "the sweep is too slow under a sanitizer";
  std::vector<double> fitting;
  for (const Json& row :
       rows_of(run("",
                   "{tp: [1, 2, 4], pp: [1, 2, 4], virtual_stages: [1, 2, 3, 4, 5], "
                   "microbatch: [1, 2, 4, 8]}"))) {
    if (row.value("fits", false)) fitting.push_back(row.at("seconds"));
  }
  const Json rows = rows_of(run("tp: auto, pp: auto, virtual_stages: auto, microbatch: auto"));
  ASSERT_EQ(rows.size(), 10);
  EXPECT_GT(fitting.size(), 30);
  EXPECT_EQ(rows[0].at("seconds"), std::ranges::min(fitting));
  EXPECT_TRUE(std::ranges::is_sorted(column_of<double>(rows, "seconds")));
  EXPECT_THAT(column_of<bool>(rows, "fits"), testing::Each(true));
}

TEST_F(LayoutChoice, ASearchRecomputesOnlyIfItMustAndSaysIfNothingFits) {
  const std::string command = run("pp: 2, microbatch: 4, recompute: auto");
  EXPECT_EQ(rows_of(command + " --set host.gpu_memory=40GiB").at(0).at("recompute"), "none");
  EXPECT_EQ(rows_of(command + " --set host.gpu_memory=20GiB").at(0).at("recompute"), "full");
  EXPECT_EQ(rows_of(command + " --set host.gpu_memory=10GiB").at(0).at("fits"), false);
  EXPECT_THAT(refusal_of(run("tp: auto, pp: 3")), testing::HasSubstr("no possible layout"));
}

TEST_F(LayoutChoice, FindingsNameASlowRankOrCableOnlyIfItIsTheCause) {
  const std::string command = run("pp: 2");
  EXPECT_THAT(prose_of(command + " --slow 3=1.5"),
              testing::AllOf(testing::HasSubstr("3, on host1, computes 1.50× as long"),
                             testing::Not(testing::HasSubstr("bubble"))));
  EXPECT_THAT(prose_of(command + " --set degrade=host1--leaf0:1%"),
              testing::HasSubstr("cable host1--leaf0 has only 1% of the usual rate"));
  EXPECT_THAT(prose_of(command + " --slow 3=1.001 --set degrade=host1--leaf0:70%"),
              testing::AllOf(testing::HasSubstr("bubble"),
                             testing::Not(testing::HasSubstr("at full speed"))));
}

}  // namespace
}  // namespace tutti::test
