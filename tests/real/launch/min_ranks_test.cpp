// Jobs that `tutti launch` lets go on with fewer ranks.
#include <fmt/core.h>

#include <csignal>

#include "tests/real/launch/jobs.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

/// Four ranks, of which the first and the last get `signal`. Survivors then run `afterwards`.
Outcome lose_two_ranks(std::string_view flags, int signal, std::string_view afterwards = "true") {
  return shell(fmt::format(R"(tutti launch -n 4 {} -- sh -c '
    [ $((TUTTI_RANK % 3)) = 0 ] && exec test-rank survive 2,,{},0
    test-rank survive 2 && {}')",
                           flags, signal, afterwards));
}

TEST(MinRanks, TheJobGoesOnAndHasTheStatusOfTheSurvivors) {
  const Outcome job = lose_two_ranks("--min-ranks 2", SIGKILL);
  EXPECT_THAT(job, Prints("[2] view 1 2\n"));
  EXPECT_THAT(job.err, testing::AllOf(HasSubstr("warning: rank 3 on localhost was killed"),
                                      HasSubstr("the job goes on with 2 of its 4 ranks")));
  for (const char* flags : {"--min-ranks 2", "--min-ranks 1"}) {
    EXPECT_THAT(lose_two_ranks(flags, SIGKILL, "exit $((TUTTI_RANK == 2 ? 5 : 0))"),
                FailsWith(5, "tutti: rank 2 on localhost exited with status 5"));
  }
}

TEST(MinRanks, TheLauncherDoesNotWaitForFrozenRanks) {
  EXPECT_THAT(lose_two_ranks("--min-ranks 2 --timeout 3s", SIGSTOP), Prints("[2] ok"));
}

TEST(MinRanks, TooFewSurvivorsFailTheJob) {
  for (const char* flags : {"", "--min-ranks 3"})
    EXPECT_THAT(lose_two_ranks(flags, SIGKILL), FailsWith(128 + SIGKILL, "see --min-ranks"));
  EXPECT_THAT(shell("tutti launch -n 2 --min-ranks 3 -- true"),
              FailsWith(2, "--min-ranks: 3 is more than the job's 2 ranks"));
}

}  // namespace
}  // namespace tutti::test
