// What holds because collectives and workloads take the same way to a prediction.
#include <tutti/workload.hpp>

#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Prediction, ACollectiveIsAWorkloadOfOneStep) {
  const PlacedJob job{
      Cluster{"leaf-spine:leaves=100,hosts_per_leaf=10,spines=5,bandwidth=100Gbps"}};
  const Bytes size{64 << 20};
  const Prediction alone =
      predict(job, {.algorithms = {"ring"}, .sizes = {size}})[0].algorithms[0].prediction.value();
  const WorkloadResult step =
      predict_workload(job, {.steps = {{Workload::Call{.size = size, .algorithm = "ring"}}}});
  ASSERT_FALSE(alone.exact);
  EXPECT_EQ(step.together.seconds, alone.seconds);
  EXPECT_EQ(step.together.error_estimate, alone.error_estimate);
  EXPECT_DOUBLE_EQ(step.jobs.at(0).seconds.value, alone.seconds.value);
  EXPECT_EQ(step.jobs.at(0).by_step.at(0).bottleneck.name, alone.bottleneck.name);
}

TEST(Prediction, TheDebugLogSaysWhatWasSkippedAndWhy) {
  const auto log_of = [](int hosts, const std::string& level) {
    return shell("TUTTI_LOG=" + level + " tutti predict allreduce --algorithms ring --sizes 1MiB " +
                 "--cluster switch:bandwidth=1GB/s,hosts=" + std::to_string(hosts))
        .err;
  };
  EXPECT_THAT(log_of(8, "debug"),
              AllOf(HasSubstr("ring at 1 MiB: nothing is skipped, because that costs little"),
                    HasSubstr("14 of 112 messages"), HasSubstr("folded into 1 of 8 ranks")));
  EXPECT_THAT(log_of(1000, "debug"),
              AllOf(ContainsRegex("run 2 took .* of 1998000 messages.*steps of each loop"),
                    HasSubstr("extrapolated to")));
  EXPECT_EQ(log_of(8, "info"), "");
}

TEST(Prediction, AWorkerThatDiesLosesOnlyItsOwnCase) {
  const TemporaryFolder folder;
  const std::string scenario = folder.write("dying.yaml", R"(
cluster: {kind: switch, hosts: 4, bandwidth: 1GB/s}
studies:
  - {collective: barrier, algorithms: [killed, dissemination, crashing]}
  - workload: {steps: [{collective: barrier, algorithm: killed}]}
  - workload: {steps: [{compute: 3ms}]}
)");
  const Outcome outcome = shell("ulimit -c 0; tutti run " + scenario + " --format json --plugin " +
                                (library_dir() / "libtest-dying.so").string());
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  const Json rows = Json::parse(outcome.out).at("rows");
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(rows[0].at("skipped"), HasSubstr("out of memory"));
  EXPECT_EQ(rows[1].at("messages"), 4 * 2);
  EXPECT_THAT(rows[2].at("skipped"), HasSubstr("Aborted"));
  EXPECT_THAT(rows[3].at("skipped"), HasSubstr("out of memory"));
  EXPECT_NEAR(rows[4].at("seconds"), 3e-3, 1e-12);
}

}  // namespace
}  // namespace tutti::test
