// Background progress, and programs with threads of their own.
#include <gmock/gmock.h>

#include "tests/real/ranks.hpp"

namespace tutti::test {
namespace {

TEST(BackgroundProgress, FinishesACallWhileTheRankIsElsewhere) {
  for (const char* transport : {"tcp_thread", "shm_thread"}) {
    const TemporaryFolder folder;
    expect_all_ok(run_job(2, transport, "background " + (folder.path() / "done").string()));
  }
}

TEST(BackgroundProgress, SleepsAndRaisesNoAlarmWhileAllRanksCompute) {
  const auto ranks = run_job(3, "mixed_thread", "pause 5", {{"TUTTI_TIMEOUT", "3s"}});
  expect_all_ok(ranks);
  for (const Outcome& rank : ranks) EXPECT_LT(std::stod(rank.out), 0.5) << "seconds of CPU time";
}

TEST(BackgroundProgress, LetsARankExitWithACallUnderWay) {
  for (const Outcome& rank : run_job(2, "shm_thread", "quit"))
    EXPECT_EQ(rank.status, 0) << rank.err;
}

TEST(Threads, UseDifferentCommunicatorsAtOnce) {
  expect_all_ok(run_job(2, "shm_thread", "threads"));
  expect_all_ok(run_job(3, "mixed_thread", "threads"));
}

TEST(Threads, OtherConcurrentUseIsRefusedAndHarmsNothing) {
  const auto refusal = [](const char* transport, const std::string& where) {
    const TemporaryFolder folder;
    const std::string tried = folder.path() / "tried";
    const auto ranks = run_job(2, transport, "intrude " + where + "," + tried + " + count");
    expect_all_ok(ranks);
    return ranks[0].out;
  };
  EXPECT_THAT(refusal("shm", "other"), testing::HasSubstr("TUTTI_PROGRESS=thread"));
  EXPECT_THAT(refusal("shm_thread", "same"),
              testing::HasSubstr("two threads use one communicator"));
  EXPECT_EQ(refusal("tcp_thread", "other"), "ok\n");
}

}  // namespace
}  // namespace tutti::test
