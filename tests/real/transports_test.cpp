// Real processes that behave.
#include <gmock/gmock.h>

#include "tests/real/ranks.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

class Transport : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Every, Transport,
                         testing::Values("tcp", "shm", "mixed", "tcp_thread", "shm_thread",
                                         "mixed_thread"),
                         [](const auto& transport) { return transport.param; });

TEST_P(Transport, KeepsTheChannelsPromises) {
  expect_all_ok(
      run_job(GetParam().starts_with("mixed") ? 3 : 2, GetParam(), "conformance + messages"));
}

TEST_P(Transport, RunsTheCatalogue) {
  const std::map<std::string, std::vector<int>> rank_counts{
      {"tcp", {1, 2, 3, 4, 5}}, {"shm", {2, 5}},     {"mixed", {6}},
      {"tcp_thread", {1}},      {"shm_thread", {2}}, {"mixed_thread", {3}}};
  for (const int ranks : rank_counts.at(GetParam())) {
    expect_all_ok(run_job(ranks, GetParam(), "catalogue + keyed"));
  }
}

TEST_P(Transport, DeliversWhatARankSentBeforeItCalledExit) {
  expect_all_ok(run_job(3, GetParam(), "exit"));
}

// Rank 0 also serves the rendezvous. The longest message does not fit a socket's receive buffer.
TEST_P(Transport, DeliversWhatARankSentBeforeItEndedWithoutLeaving) {
  for (const char* root_and_bytes : {"0,8", "2,8", "0,900000", "2,900000", "1,5000000"})
    expect_all_ok(run_job(4, GetParam(), std::string{"vanish "} + root_and_bytes));
}

TEST_P(Transport, MatchesManyPendingMessagesInReverse) {
  expect_all_ok(run_job(2, GetParam(), "reverse 20000 + shorter"));
}

TEST(Transports, TheLogShowsASummaryOrEveryCall) {
  const auto log_of = [](int ranks, const char* level) {
    const Environment alone{{"TUTTI_LOG", level}};
    return (ranks == 1 ? RankProcess("count + count", alone).wait()
                       : run_job(ranks, "shm", "count + count", alone)[0])
        .err;
  };
  for (const int ranks : {1, 2}) {
    EXPECT_EQ(log_of(ranks, "quiet"), "");
    EXPECT_THAT(log_of(ranks, "summary"), testing::AllOf(HasSubstr("calls: allreduce=2\n"),
                                                         testing::Not(HasSubstr("(call 1)"))));
    EXPECT_THAT(log_of(ranks, "debug"), HasSubstr("allreduce of 1 float32 with sum (call 2) by "));
  }
  EXPECT_THAT(run_job(2, "tcp", "exit", {{"TUTTI_LOG", "summary"}})[0].err,
              HasSubstr("[1] calls: allreduce=1 broadcast=1\n"));
}

TEST(Transports, StrictModeChangesNoResult) {
  expect_all_ok(run_job(3, "mixed", "catalogue 100 + keyed", {{"TUTTI_STRICT", "1"}}));
}

TEST(Transports, ShortReadsAndWritesChangeNothing) {
  expect_all_ok(run_job(2, "tcp", "count 300 + disagree no", {{"SHORT_IO", "1"}}));
  expect_all_ok(run_job(2, "tcp", "conformance + catalogue 1000 + keyed", {{"SHORT_IO", "20000"}}));
}

TEST(Transports, SeveralAdaptersChangeNoResult) {
  const Environment rails{{"TUTTI_INTERFACE", "lo,lo,lo"}};
  expect_all_ok(run_job(3, "tcp", "conformance + catalogue + keyed + messages + odd", rails));
  expect_all_ok(run_job(2, "tcp_thread", "conformance + keyed + odd + shorter + flood",
                        with(rails, {{"SHORT_IO", "20000"}})));
  expect_all_ok(run_job(4, "tcp", "vanish 2,900000", rails));
}

TEST(Transports, ARankAloneSendsToItself) {
  expect_all_ok(run_job(1, "auto_thread", "messages + threads + reverse 20000 + shorter"));
}

TEST(SingleCopy, MovesALargeMessageExactlyOnce) {
  const auto copied_with = [](const Environment& settings) {
    const auto ranks = run_job(2, "shm", "copy 5000001", settings);
    expect_all_ok(ranks);
    return std::stol(ranks[0].out) + std::stol(ranks[1].out);
  };
  EXPECT_EQ(copied_with({{"TUTTI_SINGLE_COPY", "0"}}), 0);
  const long copied = copied_with({});
  if (copied == 0 && shell("grep -q '^[1-3]' /proc/sys/kernel/yama/ptrace_scope || grep -q "
                           "'Seccomp:.[12]' /proc/self/status")
                             .status == 0)
    GTEST_SKIP() << "this kernel forbids single copies";
  EXPECT_EQ(copied, 5000001);
}

TEST(SingleCopy, FallsBackWhereTheKernelRefuses) {
  for (const char* refused : {"read", "write", "later"})
    expect_all_ok(run_job(2, "shm", "copy 5000001 + messages", {{"REFUSE_COPIES", refused}}));
}

TEST(Transports, AutoSharesMemoryWithinHostsAndFindsTheHierarchy) {
  const auto ranks = run_job(4, "mixed", "place + catalogue 10", {{"TUTTI_LOG", "info"}});
  expect_all_ok(ranks);
  EXPECT_THAT(ranks[0].err, HasSubstr("[0] linked to rank 2 on a by shm\n"));
  EXPECT_THAT(ranks[0].err, HasSubstr("[3] linked to rank 0 on a by tcp\n"));
  EXPECT_THAT(ranks[1].out, HasSubstr("rank 1 of 4 in 1/3 1/2\n"));
  EXPECT_THAT(ranks[3].out, HasSubstr("rank 3 of 4 in 2/3 0/2\n"));
}

TEST(Transports, SharedMemoryBetweenHostsIsRefused) {
  for (const Outcome& rank : run_job(2, "mixed", "count", {{"TUTTI_TRANSPORT", "shm"}})) {
    EXPECT_EQ(rank.status, 2);
    EXPECT_THAT(rank.err, HasSubstr("transport shm cannot link rank"));
  }
}

TEST(Transports, ManyRanksStartAndFinishOnOneMachine) {
  const int ranks = sanitized ? 16 : 128;
  expect_all_ok(run_job(ranks, "auto", "count 129", {{"TUTTI_TIMEOUT", "300s"}}));
}

TEST_P(Transport, AWaitingRankLeavesItsCoreAlone) {
  const auto ranks = run_job(2, GetParam(), "dawdle 1.5");
  expect_all_ok(ranks);
  EXPECT_LT(std::stod(ranks[0].out), 0.5) << "seconds of CPU time";
}

class Memory : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (sanitized) GTEST_SKIP() << "a sanitizer's own memory would be counted";
  }

  static void expect_growth_below(long kibibytes, const std::string& script) {
    const auto ranks = run_job(2, GetParam(), script);
    expect_all_ok(ranks);
    for (const Outcome& rank : ranks) EXPECT_LT(std::stol(rank.out), kibibytes);
  }
};

INSTANTIATE_TEST_SUITE_P(Every, Memory, testing::Values("tcp", "shm"),
                         [](const auto& transport) { return transport.param; });

TEST_P(Memory, StaysSmallBesideALargeVector) { expect_growth_below(16 << 10, "large 64"); }
TEST_P(Memory, StaysFlatOverManyCalls) { expect_growth_below(256, "many 20000"); }
TEST_P(Memory, IsBoundedForUnexpectedMessages) { expect_growth_below(8 << 10, "flood"); }

}  // namespace
}  // namespace tutti::test
