#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/paths.hpp"
#include "tests/support/shell.hpp"

namespace tutti::test {
namespace {

using testing::EndsWith;

// Each test runs once for each way to start a job: the parameter is a command line, with {0} for
// the program and {1} for the rank count.
class Example : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (std::string_view{GetParam()}.starts_with("mpirun") &&
        shell("command -v mpirun.openmpi").status != 0) {
      GTEST_SKIP() << "Open MPI is not installed";
    }
  }

  static std::string output_of(std::string_view name, int ranks) {
    const Outcome outcome =
        shell(fmt::format(fmt::runtime(GetParam()), program(name).string(), ranks));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::string text = outcome.out;
    for (std::size_t at = 0; (at = text.find("[0] ")) != std::string::npos;) text.erase(at, 4);
    return text;
  }
};

// The points can be separated by a line, so a model that has learnt gets nearly all of them right.
void expect_a_good_model(const std::string& output) {
  ASSERT_THAT(output, EndsWith(" of 1200 right\n"));
  EXPECT_GT(std::stoi(output.substr(output.find(", ") + 2)), 1170) << output;
}

TEST_P(Example, LogisticRegressionGivesTheSameModelOnOneRankAndOnFour) {
  const std::string model = output_of("example-logistic-regression", 4);
  expect_a_good_model(model);
  EXPECT_EQ(model, output_of("example-logistic-regression", 1));
}

TEST_P(Example, StaleRegressionLearns) {
  expect_a_good_model(output_of("example-stale-regression", 4));
}

TEST_P(Example, ThePipelineLearnsWhatOneRankDoes) {
  const std::string losses = output_of("example-pipeline", 4);
  ASSERT_THAT(losses, testing::HasSubstr("step 100: loss "));
  const auto loss_after = [&](std::size_t at) { return std::stod(losses.substr(at + 5)); };
  EXPECT_LT(loss_after(losses.rfind("loss ")), loss_after(losses.find("loss ")) / 5) << losses;
  EXPECT_EQ(losses, output_of("example-pipeline", 1));
}

TEST_P(Example, WordCount) {
  EXPECT_EQ(output_of("example-word-count", 3),
            "age 2\nbelief 1\nbest 1\nepoch 1\nfoolishness 1\nit 5\nof 5\nthe 5\ntimes 2\nwas 5\n"
            "wisdom 1\nworst 1\n");
}

TEST(ResilientRegression, LearnsTheSameModelAlthoughRanksAreKilled) {
  const std::string model = shell("example-logistic-regression").out;
  expect_a_good_model(model);
  EXPECT_EQ(
      shell("example-resilient-regression switch:hosts=5,bandwidth=10Gbps 0 300ms 3 301ms").out,
      model);
  // Ranks 0 and 3 kill themselves at their first line of progress.
  const Outcome job = shell(R"(tutti launch -n 5 --min-ranks 3 --no-label -- bash -c '
    exec example-resilient-regression 2> >(read -r; ((TUTTI_RANK % 3)) || kill -9 $$; cat >&2)')");
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(job.out, model);
  EXPECT_THAT(job.err, testing::HasSubstr("the job goes on with 3 of its 5 ranks"));
}

INSTANTIATE_TEST_SUITE_P(
    Launchers, Example,
    testing::Values("tutti launch -n {1} -- {0}", "{0} switch:hosts={1},bandwidth=10Gbps",
                    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none "
                    "--mca pml ob1 --mca btl vader,self -np {1} {0}"));

}  // namespace
}  // namespace tutti::test
