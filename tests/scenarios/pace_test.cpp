#include "scenarios/studies/pace.hpp"

#include <gtest/gtest.h>

namespace tutti::test {
namespace {

// Ten pieces have the same weight. Nine take a second each, and the last takes 91.
TEST(BatchPace, FollowsAPieceThatTakesFarLongerThanItsWeightSays) {
  scenarios::BatchPace pace{std::vector<double>(10, 1)};
  double before = 0;
  for (std::size_t second = 1; second < 100; ++second) {
    const auto time = static_cast<double>(second);
    std::vector<detail::WorkerProgress> running;
    if (second < 10) {
      pace.finish(second - 1);
    } else {
      running.push_back({9, (time - 9) / 91});
    }
    const double share = pace.share({time}, running);
    ASSERT_GT(share, before);
    if (second > 10) {
      EXPECT_NEAR((1 - share) / (share - before), 100 - time, 1e-6);
    }
    before = share;
  }
  EXPECT_LT(before, 1);
  pace.finish(9);
  EXPECT_EQ(pace.share({100}, {}), 1);
}

}  // namespace
}  // namespace tutti::test
