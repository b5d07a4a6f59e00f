// Cases whose samples agree with each other and are far from the truth.
#include <fmt/core.h>

#include <random>

#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

class Interference : public testing::Test {
 protected:
  void SetUp() override {
    if (sanitized) GTEST_SKIP() << "these runs are too slow under a sanitizer";
  }

  std::string command_for(const std::string& scenario) const {
    return "tutti run " + folder.write("s.yaml", scenario);
  }

  /// Every row is within its stated error of `--exact`.
  static void expect_covered(const std::string& command, const std::string& flags = "") {
    const Json exact = rows_of(command + " --exact");
    const Json rows = rows_of(command + flags);
    ASSERT_EQ(rows.size(), exact.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double seconds = rows[i].at("seconds");
      EXPECT_NEAR(seconds / exact[i].at("seconds").get<double>(), 1, rows[i].at("error_estimate"))
          << command << flags;
    }
  }

  TemporaryFolder folder;
};

TEST_F(Interference, ALateRankHoldsUpTheWholeRing) {
  const std::string ring =
      "tutti predict allreduce --algorithms ring --sizes 75MB --cluster "
      "switch:hosts=300,bandwidth=1GB/s,degrade=host20:25%";
  const double on_time = rows_of(ring + " --exact")[0].at("seconds");
  const Json late = rows_of(ring + " --late 200=300ms")[0];
  EXPECT_EQ(late.at("exact"), true);
  EXPECT_GT(late.at("seconds"), on_time + 0.05);
  // Past the limit it is sampled all the same, and says how little that is worth.
  expect_covered(ring + " --late 200=300ms", " --max-messages 100000");
}

TEST_F(Interference, JobsThatTakeTurnsOnALinkDoNotSlowEachOther) {
  const std::string command = command_for(R"(
cluster: {kind: leaf-spine, leaves: 2, hosts_per_leaf: 4, spines: 1, bandwidth: 1GB/s}
studies:
  - jobs:
      - {name: a, hosts: "host[0,4]", workload: &loop {steps: [{repeat: 40000, steps:
          [{compute: 3ms}, {collective: alltoall, size: 2MB, algorithm: pairwise}]}]}}
      - {name: b, hosts: "host[1,5]", start: 2ms, workload: *loop}
)");
  EXPECT_THAT(column_of<double>(rows_of(command), "slowdown"),
              testing::Each(testing::DoubleNear(1, 1e-6)));
  expect_covered(command, " --max-messages 100000");
}

TEST_F(Interference, HashedRoutesCollideInALargeAlltoall) {
  const auto row_with = [](const std::string& flags) {
    return rows_of(
        "tutti predict alltoall --algorithms direct --sizes 64MiB --cluster "
        "leaf-spine:leaves=20,hosts_per_leaf=20,spines=20,bandwidth=100Gbps,routing=ecmp" +
        flags)[0];
  };
  const Json whole = row_with("");
  EXPECT_THAT(whole.at("bottleneck"), testing::HasSubstr("spine"));
  EXPECT_GE(whole.at("simulated_messages"), 400 * 399);
  const Json sampled = row_with(" --max-messages 100000");
  EXPECT_NEAR(sampled.at("seconds").get<double>() / whole.at("seconds").get<double>(), 1,
              sampled.at("error_estimate"));
}

TEST_F(Interference, TheStatedErrorCoversRandomLoops) {
  const std::vector<std::string> bodies{
      "{shift: 1, size: 96KiB}, {shift: -1, size: 96KiB}",
      "{collective: allreduce, algorithm: recursive-doubling, size: 8KiB}",
      "{collective: broadcast, algorithm: binomial, size: 256KiB, async: a}, {compute: 30us}, "
      "{wait: a}"};
  const std::vector<std::string> jobs{"{}", "{late: {3: 20ms}}", "{slow: {5: 2}, late: {0: 9ms}}"};
  for (unsigned seed = 0; seed < 9; ++seed) {
    std::mt19937 random{seed};
    const unsigned compute = 5 + (random() % 100);
    const std::string scenario = fmt::format(
        "{{cluster: {{kind: torus, dims: 4x{}, bandwidth: 100Gbps}}, job: {}, studies: "
        "[{{workload: "
        "{{steps: [{{repeat: 5000, steps: [{{compute: {}us}}, {}]}}]}}}}]}}",
        3 + (random() % 2), jobs[seed / 3], compute, bodies[seed % 3]);
    SCOPED_TRACE(scenario);
    expect_covered(command_for(scenario));
  }
}

}  // namespace
}  // namespace tutti::test
