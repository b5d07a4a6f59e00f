// Real processes that die, freeze, dawdle and disagree. None may hang, and all must say why.
#include <gmock/gmock.h>

#include <future>

#include "tests/real/ranks.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Long enough for ranks to start together on a busy machine.
const Environment short_timeout{{"TUTTI_TIMEOUT", "3s"}};

void expect_failure(const Outcome& rank, const testing::Matcher<std::string>& message) {
  EXPECT_EQ(rank.status, 1) << rank.err;
  EXPECT_THAT(rank.err, message);
}

/// Runs `kill` or `freeze` on three ranks, and checks what the two survivors say. A killed rank
/// must be found without the timeout, which is then longer than the test may take.
void expect_survivors_to_fail(const std::string& transport, const std::string& fate, int victim,
                              const testing::Matcher<std::string>& message) {
  const Environment job =
      job_of(3, fate == "freeze" ? short_timeout : Environment{{"TUTTI_TIMEOUT", "3600s"}});
  const std::string script = fate + " " + std::to_string(victim);
  const RankProcess lost{script, with(job, rank_over(transport, victim))};
  RankProcess one{script, with(job, rank_over(transport, (victim + 1) % 3))};
  RankProcess other{script, with(job, rank_over(transport, (victim + 2) % 3))};
  for (RankProcess* survivor : {&one, &other})
    expect_failure(survivor->wait(), AllOf(HasSubstr("allreduce of 1048576 float32"), message));
}

class Failure : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Every, Failure, testing::Values("tcp", "shm", "tcp_thread", "shm_thread"),
                         [](const auto& transport) { return transport.param; });

TEST_P(Failure, AKilledRankIsNamedWithoutATimeout) {
  expect_survivors_to_fail(GetParam(), "kill", 2,
                           AllOf(HasSubstr("rank 2 on "), HasSubstr("lost")));
}

TEST_P(Failure, ARankThatLeavesEarlyIsNamed) {
  for (const char* script : {"leave", "count + leave", "count + poll 1"}) {
    const auto ranks = run_job(2, GetParam(), script);
    expect_failure(ranks[0],
                   AllOf(HasSubstr("rank 1 on "), HasSubstr("left the job while rank 0")));
  }
}

TEST_P(Failure, ARankThatVanishesBeforeItHasALinkIsNamed) {
  for (const std::string absent : {"0", "1", "2"}) {
    const auto ranks = run_job(3, GetParam(), "absent " + absent, {{"TUTTI_TIMEOUT", "3600s"}});
    for (int rank = 0; rank < 3; ++rank) {
      if (rank != std::stoi(absent))
        expect_failure(ranks[rank], HasSubstr("rank " + absent + " on "));
    }
  }
}

// The lower rank opens a link, so there is none whose end could wake the other. Only a check-up can
// find this, though every poll interrupts the progress thread.
TEST_P(Failure, ARankThatPollsLearnsOfOneThatLeftWithoutALink) {
  expect_failure(run_job(2, GetParam(), "poll 0")[1],
                 AllOf(HasSubstr("rank 0 on "), HasSubstr("left the job while rank 1")));
}

TEST_P(Failure, AMessageThatDoesNotComeNamesTheRank) {
  expect_failure(
      run_job(2, GetParam(), "miss leave")[0],
      testing::ContainsRegex(
          "rank 1 on .* left the job while rank 0 on .* in a message of 7 float32 .tag 3."));
  for (const Outcome& rank : run_job(2, GetParam(), "miss count"))
    expect_failure(rank, testing::ContainsRegex(
                             "tag 3: rank 0 on .* has 8 float32, but rank 1 on .* has 7 float32"));
  const auto cancelled = run_job(2, GetParam(), "miss cancel");
  expect_failure(cancelled[0], AllOf(HasSubstr("rank 1 on "), HasSubstr("was cancelled")));
  expect_failure(cancelled[1], HasSubstr("was cancelled"));
}

class MixedFailure : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Every, MixedFailure, testing::Values("mixed", "mixed_thread"),
                         [](const auto& transport) { return transport.param; });

TEST_P(MixedFailure, TheRankThatServesTheRendezvousIsKilled) {
  expect_survivors_to_fail(GetParam(), "kill", 0, HasSubstr("rank 0 on a"));
}

TEST_P(MixedFailure, AFrozenRankIsNamedAtTheDeadline) {
  auto server_too = std::async(std::launch::async, [] {
    expect_survivors_to_fail(GetParam(), "freeze", 0,
                             AllOf(HasSubstr("rank 0 on a"), HasSubstr("silent for 3 s")));
  });
  expect_survivors_to_fail(GetParam(), "freeze", 2,
                           HasSubstr("rank 2 on a has been silent for 3 s"));
  server_too.get();
}

TEST_P(MixedFailure, ASlowRankRaisesNoAlarm) {
  expect_all_ok(run_job(3, GetParam(), "dawdle 7", short_timeout));
}

TEST_P(MixedFailure, RanksThatWaitForEachOtherAreNamed) {
  auto in_messages = std::async(
      std::launch::async, [] { return run_job(2, GetParam(), "miss receive", short_timeout); });
  for (const Outcome& rank : run_job(2, GetParam(), "deadlock", short_timeout)) {
    expect_failure(rank, AllOf(HasSubstr("rank 0 on a waits for rank 1 in barrier"),
                               HasSubstr("rank 1 on c waits for rank 0 in barrier")));
  }
  for (const Outcome& rank : in_messages.get())
    expect_failure(rank, HasSubstr("rank 0 on a waits for rank 1 in a message of 7 float32"));
}

TEST(Failures, MissingRanksAreListed) {
  const Environment job = job_of(4, short_timeout);
  RankProcess first{"count", with(job, rank_over("tcp", 0))};
  RankProcess second{"count", with(job, rank_over("tcp", 1))};
  RankProcess last{"count", with(job, rank_over("tcp", 3))};
  RankProcess stray{"count", with(job_of(2, short_timeout), rank_over("tcp", 1))};
  for (RankProcess* rank : {&first, &second, &last}) {
    expect_failure(rank->wait(),
                   HasSubstr("only 3 of 4 ranks arrived within 3 s; missing: rank 2"));
  }
  expect_failure(stray.wait(), HasSubstr("cannot reach the rendezvous at @tutti-test"));
}

TEST_P(MixedFailure, AnOperatorsExceptionReachesEveryRank) {
  const auto ranks = run_job(3, GetParam(), "throw");
  expect_failure(ranks[0], HasSubstr("rank 2 on a reports: the operator gave up"));
  expect_failure(ranks[2], HasSubstr("the operator gave up"));
}

TEST_P(MixedFailure, AbortEndsRanksThatComputeWithItsStatus) {
  const auto ranks = run_job(3, GetParam(), "log hello + abort 7");
  for (const Outcome& rank : ranks) EXPECT_EQ(rank.status, 7);
  EXPECT_THAT(ranks[0].err,
              AllOf(HasSubstr("[2] hello\n"),
                    HasSubstr("rank 2 aborted the job with status 7: out of coffee")));
}

TEST(Failures, SharedMemoryHasNoNameToLeaveBehind) {
  const TemporaryFolder folder;
  const Environment job = job_of(2);
  const std::string script = "until " + (folder.path() / "never").string();
  RankProcess first{script, with(job, rank_over("shm", 0))};
  const RankProcess second{script, with(job, rank_over("shm", 1))};
  first.await_output("running");
  const std::string shared =
      shell("grep ' rw-s ' /proc/" + std::to_string(first.id()) + "/maps | grep -o '/.*'").out;
  EXPECT_EQ(shared, "/memfd:tutti (deleted)\n");
}

struct Disagreement {
  const char* on;
  const char* theirs;
};

class Mismatch : public testing::TestWithParam<Disagreement> {};

INSTANTIATE_TEST_SUITE_P(Every, Mismatch,
                         testing::Values(Disagreement{"count", "allreduce of 7 float32"},
                                         Disagreement{"nothing", "allreduce of 0 float32"},
                                         Disagreement{"type", "allreduce of 8 int32"},
                                         Disagreement{"operator", "with max"},
                                         Disagreement{"algorithm", "differ in algorithm"},
                                         Disagreement{"collective", "broadcast of 8 float32"},
                                         Disagreement{"root", "root 2"},
                                         Disagreement{"waiting", "root 2"}),
                         [](const auto& disagreement) { return disagreement.param.on; });

auto names_both_ranks_and(const char* difference) {
  return AllOf(HasSubstr("ranks disagree"), testing::ContainsRegex("rank [01] on"),
               HasSubstr("rank 2 on"), HasSubstr(difference));
}

TEST_P(Mismatch, IsAnErrorOnEveryRank) {
  for (const char* transport : {"mixed", "mixed_thread"}) {
    for (const Outcome& rank : run_job(3, transport, std::string{"disagree "} + GetParam().on))
      expect_failure(rank, names_both_ranks_and(GetParam().theirs));
  }
}

TEST_P(Mismatch, FailsTheCallItselfInStrictMode) {
  for (const Outcome& rank :
       run_job(3, "mixed", std::string{"disagree "} + GetParam().on, {{"TUTTI_STRICT", "1"}})) {
    expect_failure(rank, names_both_ranks_and(GetParam().theirs));
    EXPECT_THAT(rank.out, Not(HasSubstr("sent")));
  }
}

TEST(Failures, RanksMustGiveTheirTypeOneLabel) {
  for (const char* script : {"labels message", "labels collective"})
    expect_failure(run_job(2, "shm", script)[1], HasSubstr("differ in type"));
}

TEST(Failures, RanksMustAgreeOnEncryption) {
  const Environment job = job_of(2);
  RankProcess first{"count", with(job, rank_over("tcp", 0))};
  RankProcess second{"count", with(with(job, rank_over("tcp", 1)), {{"TUTTI_ENCRYPT", "0"}})};
  for (RankProcess* rank : {&first, &second})
    expect_failure(rank->wait(), HasSubstr("ranks disagree on TUTTI_ENCRYPT"));
}

TEST(Failures, RanksMustShareTheirTuningFile) {
  const TemporaryFolder folder;
  const Environment job = job_of(2);
  RankProcess first{"", with(with(job, rank_over("tcp", 0)),
                             {{"TUTTI_TUNING", folder.write("a", "tutti-tuning 1\nranks 2")}})};
  RankProcess second{"", with(with(job, rank_over("tcp", 1)),
                              {{"TUTTI_TUNING", folder.write("b", "tutti-tuning 1\nranks 3")}})};
  expect_failure(first.wait(), HasSubstr("ranks disagree on the content of TUTTI_TUNING"));
  expect_failure(second.wait(), HasSubstr("ranks disagree on the content of TUTTI_TUNING"));
}

}  // namespace
}  // namespace tutti::test
