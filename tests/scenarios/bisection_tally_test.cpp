#include "scenarios/studies/bisection_tally.hpp"

#include <gmock/gmock.h>

namespace tutti::scenarios {
namespace {

using testing::ElementsAre;

TEST(BisectionSummary, AgreesWithArithmeticByHand) {
  BisectionTally tally{Bytes{120}, {"a", "a", "b"}, 4};
  tally.add_round({{{0, 2}, Seconds{1}, Seconds{1}}, {{2, 0}, Seconds{3}, Seconds{1}}});
  tally.add_round({{{1, 2}, Seconds{2}, Seconds{1}}, {{2, 0}, Seconds{6}, Seconds{1}}});
  const BisectionSummary summary = tally.summary();
  EXPECT_DOUBLE_EQ(summary.ebb.value, 120.0 / 3);
  EXPECT_DOUBLE_EQ(summary.ebb_fraction, 1.0 / 3);
  EXPECT_DOUBLE_EQ(summary.mean_fraction, (1 + 1.0 / 3 + 1.0 / 2 + 1.0 / 6) / 4);
  // The rounds' means are 2 and 4, so their standard error is 1; Student's t is 12.706.
  EXPECT_NEAR(summary.confidence95.value, 40 * 12.706 / 3, 0.01);
  EXPECT_THAT(summary.histogram, ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(summary.by_rank, ElementsAre(Bandwidth{120 / 4.5}, Bandwidth{}, Bandwidth{80}));
  ASSERT_EQ(summary.by_host.size(), 2);
  EXPECT_EQ(summary.by_host[1].name, "b");
  EXPECT_DOUBLE_EQ(summary.by_host[1].ebb.value, 80);
  EXPECT_DOUBLE_EQ(summary.ebb_per_host.value, 60);
}

}  // namespace
}  // namespace tutti::scenarios
