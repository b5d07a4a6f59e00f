// A rank behaves like any process, and its errors name their real cause.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "real/net/address.hpp"
#include "tests/real/ranks.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

TEST(Process, MayConnectTwice) { expect_all_ok(run_job(3, "mixed", "again + again + count")); }

TEST(Process, AForkedChildCannotUseItsLinks) {
  for (const char* transport : {"tcp", "shm", "shm_thread"})
    expect_all_ok(run_job(2, transport, "child + count"));
}

TEST(Process, AChildDoesNotHideItsDeath) {
  for (const char* transport : {"tcp", "shm"}) {
    const std::vector<Outcome> ranks = run_job(2, transport, "orphan", {{"TUTTI_TIMEOUT", "100s"}});
    EXPECT_THAT(ranks[0].err, testing::ContainsRegex("rank 1 on .* was lost"));
  }
}

TEST(Process, RunningOutOfFilesIsNamed) {
  if (sanitized) GTEST_SKIP() << "a sanitizer needs files of its own";
  for (const char* victim : {"1", "5"}) {
    for (const Outcome& rank :
         run_job(6, "tcp", std::string{"files "} + victim, {{"TUTTI_TIMEOUT", "100s"}}))
      EXPECT_THAT(rank.err, HasSubstr("too many open files")) << victim;
  }
}

TEST(Process, TheErrorOfACallThatNobodyWaitsForIsThrownByTheNext) {
  EXPECT_THAT(run_job(2, "shm", "unreadable")[1].err, HasSubstr("it cannot be read"));
}

TEST(Process, RanksOfTorchrunMeetThoughThePortIsTakenAndRestartsDiffer) {
  const real::Descriptor stranger =
      real::listen_on(real::Address::resolve("127.0.0.1:0").front(), false);
  const Environment job{
      {"WORLD_SIZE", "2"},
      {"LOCAL_WORLD_SIZE", "1"},
      {"MASTER_ADDR", "127.0.0.1"},
      {"MASTER_PORT", std::to_string(real::Address::near_end(stranger.get()).port() - 1)}};
  RankProcess second{"count", with(job, {{"RANK", "1"}, {"TORCHELASTIC_RESTART_COUNT", "3"}})};
  RankProcess first{"count", with(job, {{"RANK", "0"}, {"TORCHELASTIC_RESTART_COUNT", "0"}})};
  expect_all_ok({first.wait(), second.wait()});
}

}  // namespace
}  // namespace tutti::test
