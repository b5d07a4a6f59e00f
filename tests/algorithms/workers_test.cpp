#include "algorithms/base/workers.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>

#include "algorithms/base/fork_shared.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// Squares 0 to 3 in workers. The one for 1 first calls `mishap` with the number of its attempt.
struct Squares {
  explicit Squares(const std::function<void(int)>& mishap) {
    detail::run_in_workers(
        4, 2,
        [&](std::size_t i) {
          if (i == 1) mishap(++attempts.get());
          return i * i;
        },
        [&](std::size_t i, std::size_t square) { results[i] = square; }, {},
        [&](std::size_t i, const detail::WorkerDied& death) { deaths[i] = death.out_of_memory; });
  }

  detail::ForkShared<std::atomic<int>> attempts;
  std::map<std::size_t, std::size_t> results;
  std::map<std::size_t, bool> deaths;
};

TEST(Workers, WorkThatWasKilledIsTriedAgain) {
  const Squares squares{[](int attempt) {
    if (attempt == 1) std::raise(SIGKILL);
  }};
  EXPECT_THAT(squares.results, ElementsAre(Pair(0, 0), Pair(1, 1), Pair(2, 4), Pair(3, 9)));
  EXPECT_THAT(squares.deaths, ElementsAre());
}

TEST(Workers, WorkThatKeepsRunningOutOfMemoryLosesNothingElse) {
  const Squares squares{[](int /*attempt*/) { throw std::bad_alloc{}; }};
  EXPECT_THAT(squares.results, ElementsAre(Pair(0, 0), Pair(2, 4), Pair(3, 9)));
  EXPECT_THAT(squares.deaths, ElementsAre(Pair(1, true)));
  EXPECT_EQ(squares.attempts.get(), 2);
}

TEST(Workers, ACrashIsNotRepeatedAndLosesNothingElse) {
  const Squares squares{[](int /*attempt*/) { std::abort(); }};
  EXPECT_THAT(squares.results, ElementsAre(Pair(0, 0), Pair(2, 4), Pair(3, 9)));
  EXPECT_THAT(squares.deaths, ElementsAre(Pair(1, false)));
  EXPECT_EQ(squares.attempts.get(), 1);
}

TEST(Workers, ADeathThatNobodyHandlesIsAnError) {
  EXPECT_THAT(error_of<Error>([] { detail::run_in_worker([]() -> int { std::abort(); }); }),
              HasSubstr("died: Aborted"));
}

}  // namespace
}  // namespace tutti::test
