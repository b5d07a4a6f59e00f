// `tutti predict`, `tutti bisection` and what all commands share, as a user meets them.
#include <csignal>

#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// A path has two links, so L is 2 µs; B is 1 GB/s.
const std::string ideal_switch = " --cluster switch:hosts=8,bandwidth=1GB/s,latency=1us,host=ideal";
const std::string one_uplink =
    " --cluster "
    "leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,bandwidth=1GB/s,latency=0s,host=ideal";

TEST(CommandLine, BadInputNamesTheCause) {
  const std::string predict = "tutti predict allreduce" + ideal_switch;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tutti", "name a command"},
      {"tutti predcit", "did you mean 'predict'?"},
      {"tutti predict allreduse", "did you mean 'allreduce'?"},
      {"tutti predict allreduce", "--cluster is required"},
      {predict + " --size 1M", "did you mean '--sizes'?"},
      {predict + " --sizes", "--sizes needs a value"},
      {predict + " --sizes --format json", "--sizes needs a value"},
      {"tutti bisection --print-pairs --rounds 200000" + ideal_switch, "1,600,000 flows"},
      {"tutti bisection --sizes 1PiB --reps 2000" + ideal_switch, "above the limit"},
      {predict + " --sizes 1M --sizes 2M", "--sizes is given twice"},
      {predict + " --sizes 1M 2M", "unexpected argument '2M'"},
      {predict + " --algorithms rng", "did you mean 'ring'?"},
      {predict + " --ranks 0", "--ranks: 0 is below the minimum of 1"},
      {predict + " --root 8", "the last rank is 7"},
      {predict + " --placement cylic", "did you mean 'cyclic'?"},
      {predict + " --set host.overhed=1us", "did you mean 'overhead'?"},
      {"tutti bisection --ranks 1" + ideal_switch, "at least 2 ranks"},
      {"tutti bisection --sizes 0" + ideal_switch, "at least 1 byte"},
  };
  for (const auto& [command, cause] : cases) EXPECT_THAT(refusal_of(command), HasSubstr(cause));
}

TEST(CommandLine, LostOutputIsAnError) {
  const Outcome full = shell("tutti algorithms > /dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
  const Outcome closed = shell("exec 3> >(true); wait $!; tutti algorithms >&3");
  EXPECT_EQ(closed.status, 1);
  EXPECT_THAT(closed.err, HasSubstr("Broken pipe"));
}

TEST(Catalogue, ListsTraits) {
  const Json rows = rows_of("tutti algorithms allreduce");
  EXPECT_THAT(column_of<std::string>(rows, "collective"), Each("allreduce"));
  const auto ring = std::ranges::find(
      rows, "ring", [](const Json& row) { return row["algorithm"].get<std::string>(); });
  ASSERT_NE(ring, rows.end());
  EXPECT_EQ(ring->at("keeps_order"), false);
}

TEST(Predict, RowsFollowTheFormulas) {
  const Json result =
      json_of("tutti predict allreduce --algorithms ring --sizes 8MB" + ideal_switch);
  EXPECT_EQ(result["schema"], 1);
  EXPECT_EQ(result["cluster"]["hosts"], 8);
  ASSERT_EQ(result["rows"].size(), 1);
  const Json& row = result["rows"][0];
  const double seconds = 14 * (2e-6 + 1e-3);
  EXPECT_NEAR(row["seconds"], seconds, 1e-3 * seconds);
  EXPECT_NEAR(row["busbw"], 14e6 / seconds, 1e6);
  EXPECT_EQ(row["messages"], 14 * 8);
  EXPECT_EQ(row["bytes_by_level"], (Json{{"host", 0}, {"leaf", 2 * 14 * 8e6}}));
  EXPECT_EQ(row["dominant"], "bandwidth");
  EXPECT_LE(row["lower_bound_seconds"], row["seconds"]);
}

TEST(Predict, TheTableLeadsWithWinnersAndTheirCrossover) {
  // 3(L + n/B) = 14(L + n/8B) at n = 17,600 bytes.
  EXPECT_THAT(
      prose_of("tutti predict allreduce --algorithms ring,recursive-doubling --sizes 64..1M" +
               ideal_switch),
      HasSubstr("64 B to 16 KiB recursive-doubling 64 KiB to 1 MiB ring near 17.2 KiB"));
}

TEST(Predict, PlacementHasACostAndABottleneck) {
  // Scattered, four ring neighbours share each direction of the uplink.
  const std::string command =
      "tutti predict allreduce --algorithms ring --sizes 1M --placement block,scattered" +
      one_uplink;
  const Json rows = rows_of(command);
  EXPECT_NEAR(rows[1]["seconds"].get<double>() / rows[0]["seconds"].get<double>(), 4, 1e-3);
  EXPECT_THAT(rows[1]["bottleneck"], HasSubstr("spine0"));
  EXPECT_THAT(
      prose_of(command),
      HasSubstr("scattered placement takes 4.00× as long as block placement (1.84 ms → 7.34 ms)"));
}

TEST(Predict, ALateRankDelaysAll) {
  const Json row = rows_of("tutti predict barrier --late 3=1ms" + ideal_switch)[0];
  EXPECT_NEAR(row["seconds"], 1e-3, 2e-5);
  EXPECT_EQ(row["dominant"], "straggling");
}

TEST(Predict, RowsGiveTheSizeUsedAndWhatAutoChose) {
  const Json rows =
      rows_of("tutti predict alltoall --algorithms auto --sizes 100,101,1000" + ideal_switch);
  EXPECT_THAT(column_of<int>(rows, "bytes"), ElementsAre(96, 992));
  EXPECT_EQ(rows[0]["algorithm"], "auto");
  EXPECT_NE(rows[0].at("chosen"), "");
}

TEST(Predict, ACaseThatIsTooLargeIsSkippedWithTheFlagThatLiftsIt) {
  const std::string ring = "tutti predict allreduce --algorithms ring --sizes 1M";
  const Json huge = rows_of(ring + " --exact --cluster switch:hosts=4096,bandwidth=1GB/s")[0];
  EXPECT_FALSE(huge.contains("seconds"));
  EXPECT_THAT(huge["skipped"], HasSubstr("--max-messages 33546240"));
  EXPECT_THAT(prose_of(ring + " --max-messages 111" + ideal_switch), HasSubstr("Skipped ring"));
  EXPECT_EQ(rows_of(ring + " --max-messages 112" + ideal_switch)[0]["messages"], 112);
}

TEST(Predict, WhatWasAssumedIsListed) {
  const std::string command = "tutti predict barrier --cluster switch:hosts=2,bandwidth=1GB/s";
  EXPECT_EQ(json_of(command)["cluster"]["assumed"]["latency"], "500 ns");
  EXPECT_THAT(prose_of(command), ContainsRegex("Assumed.* latency=.*host.overhead="));
}

TEST(Predict, AnAverageSendsItsWiderSumsButNcclDoesNot) {
  // NVLS has no average, so only without it do both calls take the same algorithm.
  const auto seconds = [](const std::string& op) {
    return column_of<double>(
        rows_of("tutti predict allreduce --cluster rails:hosts=2,bandwidth=400Gbps,host=dgx-h100 "
                "--set host.nvls=false --algorithms ring,nccl --sizes 1GiB --op " +
                op),
        "seconds");
  };
  const std::vector<double> sum = seconds("sum");
  EXPECT_THAT(seconds("average"),
              ElementsAre(testing::DoubleNear(2 * sum[0], 0.02 * sum[0]), sum[1]));
}

TEST(Predict, CtrlCPrintsTheFinishedRows) {
  // The first case takes milliseconds and the second hours. The first line of progress says when.
  const TemporaryFolder folder;
  const Outcome outcome = shell("cd " + folder.path().string() + R"(; set -m
      tutti predict allreduce --cluster switch:hosts=8,bandwidth=1GB/s --sizes 8,1TiB --jobs 1 \
        --algorithms binary-tree:segment=1K --exact --max-messages 999999999999 --format json 2>log &
      until grep -qs '1 of 2' log; do sleep 0.1; done
      kill -INT -- -$!; wait $!; echo "status $?" >&2; pgrep -g $! >&2; cat log >&2)");
  EXPECT_THAT(outcome.err, HasSubstr("status " + std::to_string(128 + SIGINT) + "\ntutti: "));
  const Json result = Json::parse(outcome.out);
  EXPECT_EQ(result["interrupted"], true);
  EXPECT_THAT(column_of<int>(result["rows"], "bytes"), ElementsAre(8));
}

TEST(Bisection, OneSwitchGivesEveryFlowItsFullRate) {
  const Json row =
      rows_of("tutti bisection --ranks 7 --rounds 5 --sizes 1MB --print-pairs" + ideal_switch)[0];
  EXPECT_NEAR(row["ebb"], 1e6 / (1e-3 + 2e-6), 1e3);
  EXPECT_NEAR(row["ebb_fraction"], 1, 1e-6);
  EXPECT_EQ(row["histogram"].back(), 5 * 6);
  EXPECT_EQ(row["pairs"].size(), 5 * 6);
  EXPECT_EQ(row["ebb_by_host"].size(), 7);
}

TEST(Bisection, FourFlowsShareTheUplinkByEitherMethod) {
  const Json rows =
      rows_of("tutti bisection --pattern stride:4 --method simulate,static" + one_uplink);
  EXPECT_THAT(column_of<double>(rows, "mean_fraction"), ElementsAre(DoubleNear(0.25, 1e-6), 0.25));
  EXPECT_THAT(column_of<double>(rows, "cut_bandwidth"), Each(1e9));
  EXPECT_THAT(column_of<bool>(rows, "cut_exact"), Each(true));
  EXPECT_THAT(rows[0]["hottest_links"][0]["link"], HasSubstr("spine0"));
  EXPECT_EQ(rows[0]["hottest_links"][0]["load"], 4);
}

TEST(Bisection, OnlyTheSeedChangesTheResult) {
  const std::string command = "tutti bisection --rounds 12 --format csv" + one_uplink;
  EXPECT_EQ(output_of(command + " --jobs 1"), output_of(command + " --jobs 3"));
  EXPECT_NE(output_of(command + " --seed 2"), output_of(command));
}

TEST(Bisection, ALargeSimulationIsSkippedInFavourOfStatic) {
  EXPECT_THAT(
      rows_of(
          "tutti bisection --rounds 4000 --cluster switch:hosts=8192,bandwidth=1GB/s")[0]
                                                                                      ["skipped"],
      AllOf(HasSubstr("--method static"), HasSubstr("--max-messages")));
}

TEST(RealFabric, NeedsNoOtherFlag) {
  const std::filesystem::path file = samples_dir() / "infiniband/psmn-x5.topo";
  if (!exists(file)) GTEST_SKIP() << file << " is not beside the checkout";
  for (const std::string command : {"predict allreduce --sizes 1K", "bisection --rounds 2"}) {
    const Json result = json_of("tutti " + command + " --cluster " + file.string());
    EXPECT_EQ(result["cluster"]["hosts"], 89);
    EXPECT_EQ(result["cluster"]["switches"], 11);
    EXPECT_EQ(result["cluster"]["cables"], 159);
    EXPECT_THAT(column_of<int>(result["rows"], "ranks"), Each(89));
  }
}

}  // namespace
}  // namespace tutti::test
