// Real jobs that go on without ranks that were killed or frozen.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <deque>
#include <future>
#include <numeric>
#include <random>

#include "algorithms/base/text.hpp"
#include "real/rendezvous/server.hpp"
#include "tests/real/ranks.hpp"

namespace tutti::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

/// What follows `word` and a space, on each line that starts so.
Lines told(const Outcome& rank, const std::string& word) {
  Lines lines;
  for (const std::string_view line : detail::split(rank.out, '\n')) {
    if (line.starts_with(word)) lines.emplace_back(detail::trim(line.substr(word.size())));
  }
  return lines;
}

/// One to three of eight ranks are killed. Returns the seconds from the last kill until all
/// survivors have finished a call.
double run_trial(const std::string& transport, unsigned seed) {
  constexpr int ranks = 8;
  std::mt19937 random{seed};
  const int victims = 1 + static_cast<int>(random() % 3);
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  // The lowest ranks serve the rendezvous in turn, so their losses are the hardest.
  std::shuffle(order.begin(), order.begin() + (random() % 2 == 0 ? 3 : ranks), random);
  std::vector<std::string> scripts(ranks, fmt::format("survive {}", ranks - victims));
  for (int i = 0; i < victims; ++i) {
    // The empty text stands for the first line, whatever it is.
    const char* line = std::array{"", "lost", "lost", "view"}.at(i == 0 ? 0 : random() % 4);
    scripts[order[i]] += fmt::format(",{},{},{}", line, SIGKILL, random() % (50 << random() % 9));
  }
  const real::RendezvousServer standing{{}};
  Environment job = job_of(ranks, {{"TUTTI_TIMEOUT", "3600s"}});
  if (random() % 4 == 0) job["TUTTI_RENDEZVOUS"] = standing.address();
  if (random() % 4 == 0) job["TUTTI_PROGRESS"] = "thread";
  if (random() % 4 == 0) job["TUTTI_INTERFACE"] = "lo,lo";
  SCOPED_TRACE(fmt::format("seed {}: {}", seed, fmt::join(scripts, "; ")));

  std::deque<RankProcess> processes;
  for (int rank = 0; rank < ranks; ++rank)
    processes.emplace_back(scripts[rank], with(job, rank_over(transport, rank)));
  std::vector<Outcome> outcomes;
  for (const int rank : order) outcomes.push_back(processes[rank].wait());
  std::sort(order.begin() + victims, order.end());
  const std::span<const int> killed = std::span{order}.first(victims);

  const Lines views = told(outcomes.back(), "view");
  EXPECT_THAT(views, testing::Contains(
                         fmt::format("{}", fmt::join(std::span{order}.subspan(victims), " "))));
  double last_kill = 0;
  double last_recovery = 0;
  for (int i = 0; i < ranks; ++i) {
    const Outcome& rank = outcomes[i];
    EXPECT_EQ(rank.status, i < victims ? 128 + SIGKILL : 0) << rank.out << rank.err;
    double& last = i < victims ? last_kill : last_recovery;
    for (const std::string& time : told(rank, "at")) last = std::max(last, std::stod(time));
    if (i < victims) continue;
    EXPECT_EQ(told(rank, "view"), views);
    for (const std::string& line : told(rank, "lost")) {
      for (const std::string_view lost : detail::split(line, ' '))
        EXPECT_THAT(killed, testing::Contains(lost.empty() ? -1 : lost[0] - '0')) << rank.out;
    }
  }
  return last_recovery - last_kill;
}

class Shrink : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Every, Shrink, testing::Values("tcp", "shm"),
                         [](const auto& transport) { return transport.param; });

TEST_P(Shrink, SurvivorsOfRandomKillsAgreeAndGoOn) {
  const int trials = std::stoi(detail::variable("TRIALS").value_or("10"));
  const unsigned first_seed = GetParam() == "tcp" ? 0 : 1'000'000;
  std::vector<double> times;
  for (int trial = 0; trial < trials && !HasFailure(); ++trial)
    times.push_back(run_trial(GetParam(), first_seed + trial));
  std::ranges::sort(times);
  fmt::print("{} trials over {}: recovery took {:.0f} ms in the median, and {:.0f} ms at worst\n",
             times.size(), GetParam(), 1e3 * times[times.size() / 2], 1e3 * times.back());
}

TEST_P(Shrink, NeedsNoFailure) {
  expect_all_ok(run_job(3, GetParam(), "unharmed"));
  expect_all_ok(run_job(3, GetParam() + "_thread", "unharmed"));
}

TEST(Shrinking, AJobOfOneStaysAsItIs) { expect_all_ok({RankProcess("unharmed", {}).wait()}); }

TEST(Shrinking, TheLastRankMayGoOnAlone) {
  const Environment job = job_of(2, {{"TUTTI_TIMEOUT", "3600s"}});
  const RankProcess server{"survive 1,running,9,0", with(job, rank_over("tcp", 0))};
  EXPECT_THAT(told(RankProcess("survive 1", with(job, rank_over("tcp", 1))).wait(), "view"),
              ElementsAre("1"));
}

/// Freezes one of four ranks, and wakes it only once the others have finished.
void expect_frozen_rank_to_be_out(int victim, const std::string& view) {
  const Environment job = job_of(4, {{"TUTTI_TIMEOUT", "3s"}});
  std::deque<RankProcess> ranks;
  for (int rank = 0; rank < 4; ++rank) {
    ranks.emplace_back(
        rank == victim ? fmt::format("survive 3,running,{},100", SIGSTOP) : "survive 3",
        with(job, rank_over("mixed", rank)));
  }
  for (int rank = 0; rank < 4; ++rank) {
    if (rank == victim) continue;
    const Outcome survivor = ranks[rank].wait();
    EXPECT_EQ(survivor.status, 0) << survivor.err;
    EXPECT_THAT(told(survivor, "lost"), ElementsAre(std::to_string(victim)));
    EXPECT_THAT(told(survivor, "view"), ElementsAre(view));
  }
  kill(ranks[victim].id(), SIGCONT);
  const Outcome woken = ranks[victim].wait();
  EXPECT_THAT(woken.err, HasSubstr("this rank is out of the job"));
  EXPECT_THAT(told(woken, "view"), ElementsAre());
}

TEST(Shrinking, AFrozenRankThatWakesUpIsToldThatItIsOut) {
  auto server = std::async(std::launch::async, expect_frozen_rank_to_be_out, 0, "1 2 3");
  expect_frozen_rank_to_be_out(2, "0 1 3");
  server.get();
}

}  // namespace
}  // namespace tutti::test
