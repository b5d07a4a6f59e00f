// The shipped scenarios, at their full size.
#include "algorithms/base/files.hpp"
#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

std::vector<std::string> shipped_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator{source_dir() / "scenarios/shipped"}) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

// The large ones have tests of their own, below.
std::vector<std::string> small_shipped_names() {
  std::vector<std::string> names = shipped_names();
  for (const char* large : {"cheapest-fabric", "experts", "failed-cables", "layouts",
                            "noisy-neighbour", "racks", "rails"})
    std::erase(names, large);
  return names;
}

TEST(ShippedScenarios, AreAllListed) {
  EXPECT_THAT(column_of<std::string>(rows_of("tutti run --list"), "scenario"),
              testing::UnorderedElementsAreArray(shipped_names()));
}

TEST(ShippedScenarios, ReproduceTable2OfAlFares) {
  EXPECT_THAT(column_of<double>(rows_of("tutti run al-fares"), "mean_fraction"),
              testing::Pointwise(testing::DoubleNear(0.01), std::vector{1.0, 0.781, 0.279, 0.28}));
}

TEST(ShippedScenarios, RailOnlyIsEnoughAndTwoToOneSlowsOnlyTheAlltoall) {
  if (sanitized) GTEST_SKIP() << "1,024 ranks are too slow under a sanitizer";
  const auto times = column_of<double>(rows_of("tutti run rails"), "seconds");
  ASSERT_EQ(times.size(), 6);
  EXPECT_NEAR(times[1] / times[0], 1, 0.03);
  EXPECT_NEAR(times[2] / times[0], 1, 0.03);
  // Three quarters of a leaf's traffic go up, over half the capacity.
  EXPECT_NEAR(times[4] / times[3], 1.5, 0.05);
  EXPECT_NEAR(times[5] / times[3], 1, 0.03);
}

TEST(ShippedScenarios, RacksSpeedUpAllButALargeAlltoall) {
  if (sanitized) GTEST_SKIP() << "576 ranks are too slow under a sanitizer";
  const auto times = column_of<double>(rows_of("tutti run racks"), "seconds");
  ASSERT_EQ(times.size(), 8);
  EXPECT_NEAR(times[0] / times[1], (64 / 50.0) / (71 / 721.8), 0.3);
  // NVLS trees send 2/8 of the vector on an adapter, and a rack's NVLS 33/32 on a GPU's links.
  EXPECT_NEAR(times[2] / times[3], (2 / 400.0) / (33.0 / 32 / (721.8 * 0.74 * 0.9)), 0.1);
  EXPECT_NEAR(times[4] / times[5], 568.0 / 504, 0.05);
  EXPECT_NEAR(times[6] / times[7], 750.0 / 400, 0.1);
}

TEST(ShippedScenarios, TheBestLayoutsFitAndHaveTheBubbleOfTheirPipeline) {
  if (sanitized) GTEST_SKIP() << "1,024 ranks are too slow under a sanitizer";
  const Json rows = rows_of("tutti run layouts");
  ASSERT_EQ(rows.size(), 10);
  EXPECT_TRUE(std::ranges::is_sorted(column_of<double>(rows, "seconds")));
  for (const Json& row : rows) {
    const auto number = [&](const char* field) { return row.at(field).get<double>(); };
    EXPECT_LE(number("memory_bytes_per_gpu"), 80 * 0x1p30);
    const double microbatches = 512 / number("dp") / number("microbatch");
    const double bubble = (number("pp") - 1) / microbatches / number("virtual_stages");
    EXPECT_NEAR(number("waiting_seconds") / number("seconds"), bubble / (1 + bubble), 0.06);
  }
}

TEST(ShippedScenarios, ExpertsPayForOversubscriptionOnceTheUplinksAreFull) {
  if (sanitized) GTEST_SKIP() << "the alltoalls are too slow under a sanitizer";
  const auto exposed = column_of<double>(rows_of("tutti run experts"), "exposed_seconds");
  ASSERT_EQ(exposed.size(), 3);
  // Of the 56 peers on other hosts, 32 are under the other leaf.
  EXPECT_NEAR(exposed[1] / exposed[0], 2 * 32.0 / 56, 0.06);
  EXPECT_NEAR(exposed[2] / exposed[0], 4 * 32.0 / 56, 0.12);
}

TEST(ShippedScenarios, ANeighbourIsNoisyOnlyUnderTheSameLeaves) {
  if (sanitized) GTEST_SKIP() << "the alltoalls are too slow under a sanitizer";
  const auto slowdowns = column_of<double>(rows_of("tutti run noisy-neighbour"), "slowdown");
  ASSERT_EQ(slowdowns.size(), 4);
  EXPECT_GT(slowdowns[0], 1.5);
  EXPECT_NEAR(slowdowns[2], 1, 1e-6);
}

TEST(ShippedScenarios, TheCheapestFabricForOneLeafIsTheMostOversubscribed) {
  const TemporaryFolder folder;
  // In full it takes several seconds, so its job shrinks to the hosts that every leaf holds.
  EXPECT_THAT(
      prose_of("cd " + folder.path().string() +
               " && tutti run cheapest-fabric --show | sed 's/ep: 64, dp: 16/ep: 8, dp: 4/' > "
               "a.yaml && tutti run a.yaml --ranks 32"),
      testing::HasSubstr("within 5% of the fastest in every study is “7:1”"));
}

TEST(ShippedScenarios, FailedCablesHalveAShiftUnlessRoutesAdapt) {
  if (sanitized) GTEST_SKIP() << "80 draws are too slow under a sanitizer";
  const auto worst =
      column_of<double>(rows_of("tutti run failed-cables --set hosts=128"), "worst_seconds");
  ASSERT_EQ(worst.size(), 8);
  // One of a leaf's 32 uplinks fails. Its flow shares another, or all share the 31 that are left.
  EXPECT_NEAR(worst[5] / worst[4], 2, 0.02);
  EXPECT_NEAR(worst[7] / worst[6], 32.0 / 31, 0.01);
}

class Shipped : public testing::TestWithParam<std::string> {};

TEST_P(Shipped, RunsFromAnyFolderAndKeepsToTheLowerBounds) {
  const TemporaryFolder folder;
  const std::string run = "cd " + folder.path().string() + " && tutti run " + GetParam();
  EXPECT_EQ(output_of(run + " --show"),
            detail::read_text_file(source_dir() / "scenarios/shipped" / (GetParam() + ".yaml")));

  // Under a sanitizer the larger cases would take many minutes.
  const Json rows = rows_of(run + " --report page.html" + (sanitized ? " --max-messages 300" : ""));
  const bool none_ran = sanitized && std::ranges::all_of(rows, [](const Json& row) {
                          return row.contains("skipped");
                        });
  EXPECT_THAT(detail::read_text_file(folder.path() / "page.html"),
              testing::HasSubstr(none_ran ? "<p>Skipped" : "<li>"));
  ASSERT_FALSE(rows.empty());
  for (const Json& row : rows) {
    if (row.contains("skipped")) {
      if (!sanitized)
        EXPECT_THAT(row["skipped"], testing::Not(testing::HasSubstr("--max-messages")));
      continue;
    }
    const double number = row.at(row.contains("ebb") ? "ebb" : "seconds");
    EXPECT_GT(number * (1 + 1e-9), row.value("lower_bound_seconds", 0.0)) << row;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Shipped, testing::ValuesIn(small_shipped_names()));

}  // namespace
}  // namespace tutti::test
