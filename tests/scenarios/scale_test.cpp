// Large cases, as users meet them.
#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string on_switch(int hosts) {
  return " --cluster switch:hosts=" + std::to_string(hosts) +
         ",bandwidth=1GB/s,latency=1us,host=ideal";
}

TEST(Scale, ARingPastTheLimitIsEstimatedAndExplainedAsTheWholeOne) {
  constexpr double p = 4096;
  constexpr double n = 1 << 30;
  const Json row =
      rows_of("tutti predict allreduce --algorithms ring --sizes 1GiB" + on_switch(4096))[0];
  const double sending = 2 * (p - 1) * n / p / 1e9;
  EXPECT_NEAR(row["seconds"], sending + (2 * (p - 1) * 2e-6), 1e-6);
  EXPECT_NEAR(row["critical_path"]["bandwidth"], sending, 1e-6);
  EXPECT_NEAR(row["bottleneck_seconds"], sending, 1e-6);
  EXPECT_EQ(row["bytes_by_level"]["leaf"], 4 * (p - 1) * n);
  EXPECT_EQ(row["messages"], 2 * p * (p - 1));
  EXPECT_LT(row["simulated_messages"], 1e6);
  EXPECT_EQ(row["exact"], false);
  EXPECT_GT(row["error_estimate"], 0);
}

TEST(Scale, SmallCasesAreExactAndSoIsAnyOnRequest) {
  for (const std::string& rest : {on_switch(64), on_switch(280) + " --exact"}) {
    const Json row = rows_of("tutti predict allreduce --algorithms ring --sizes 1MiB" + rest)[0];
    EXPECT_EQ(row["exact"], true);
    EXPECT_EQ(row["error_estimate"], 0);
    // Equal blocks let one rank stand for all.
    const int class_size = row["ranks"] == 64 ? 64 : 1;
    EXPECT_EQ(class_size * row["simulated_messages"].get<int>(), row["messages"]);
  }
}

TEST(Scale, AFoldedWorkloadIsExactFarPastTheLimitOnMessages) {
  const TemporaryFolder folder;
  const Json row = rows_of("tutti run " + folder.write("s.yaml", R"(
cluster: {kind: switch, hosts: 1024, bandwidth: 1GB/s, latency: 1us, host: ideal}
studies:
  - workload: {steps: [{repeat: 4000, steps: [{collective: allreduce, size: 1000,
                                               algorithm: recursive-doubling}]}]}
)"))[0];
  EXPECT_EQ(row["exact"], true);
  EXPECT_NEAR(row["seconds"], 4000 * 10 * 3e-6, 1e-9);
  // One rank stands for all, and its first call for all its calls.
  EXPECT_EQ(row["messages"], 1024 * 4000 * 10);
  EXPECT_EQ(row["simulated_messages"], 10);
}

TEST(Scale, TheLimitIsOnWhatIsSimulated) {
  const std::string ring =
      "tutti predict allreduce --algorithms ring --sizes 1MiB" + on_switch(500);
  EXPECT_LE(rows_of(ring + " --max-messages 30000")[0].at("simulated_messages"), 30000);
  EXPECT_THAT(rows_of(ring + " --max-messages 1000")[0].at("skipped"), HasSubstr("--max-messages"));
}

TEST(Scale, EstimatesCloserThanTheirErrorsTie) {
  // With one chunk, the two send the same messages.
  const std::string command =
      "tutti predict allreduce --algorithms ring,segmented-ring,recursive-doubling" +
      on_switch(1000);
  const Json rows = rows_of(command + " --sizes 16MiB");
  EXPECT_THAT(rows[0].at("tied_with"), ElementsAre("segmented-ring"));
  EXPECT_FALSE(rows[2].contains("tied_with"));
  EXPECT_THAT(prose_of(command + " --sizes 16MiB"),
              AllOf(HasSubstr("segmented-ring (tied)"), HasSubstr("±"), HasSubstr("--exact")));
  EXPECT_THAT(prose_of(command + " --sizes 8,16MiB"), HasSubstr("ring (tied with segmented-ring)"));
}

TEST(Scale, AWinnerIsNamedWithWhatWasLeftOut) {
  const std::string command =
      "tutti predict allreduce --algorithms ring,recursive-doubling" + on_switch(8);
  EXPECT_THAT(prose_of(command + " --sizes 8,1MiB --max-messages 50"),
              HasSubstr("recursive-doubling (ring left out)"));
  EXPECT_THAT(prose_of(command + " --sizes 1MiB --max-messages 50"),
              ContainsRegex("ring +left out"));
  EXPECT_THAT(prose_of(command + " --sizes 8,1MiB"), Not(HasSubstr("left out")));
}

TEST(Scale, ACrowdedBisectionIsExactByDefault) {
  if (sanitized) GTEST_SKIP() << "4,096 ranks are too slow under a sanitizer";
  const std::string command =
      "tutti bisection --rounds 2 --cluster "
      "fat-tree:down=64x64,up=1x16,bandwidth=1GB/s,routing=ecmp";
  const Json exact = rows_of(command + " --exact --reps 2")[0];
  const Json usual = rows_of(command + " --reps 2")[0];
  EXPECT_EQ(usual["exact"], true);
  EXPECT_EQ(usual["ebb"], exact["ebb"]);
}

// Each would take hours. The first line of progress ends it.
TEST(Scale, LongWorkShowsHowMuchIsLeft) {
  for (const std::string command :
       {"predict allreduce --algorithms binary-tree:segment=1K --sizes 1TiB --exact --max-messages "
        "999999999999 --cluster switch:hosts=8,bandwidth=1GB/s",
        "bisection --method static --rounds 1000000 --cluster switch:hosts=8192,bandwidth=1GB/s"}) {
    const TemporaryFolder folder;
    const Outcome outcome =
        shell("cd " + folder.path().string() + "; tutti " + command + R"( 2>log &
        until grep -qs left log; do sleep 0.1; done; kill $!; wait; cat log >&2)",
              60);
    EXPECT_THAT(outcome.err, ContainsRegex(", [0-9]+ s, about [0-9]+ (s|min|h) left"));
  }
}

}  // namespace
}  // namespace tutti::test
