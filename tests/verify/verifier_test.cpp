#include <gmock/gmock.h>

#include <set>
#include <tutti/registry.hpp>
#include <tutti/verify.hpp>

#include "algorithms/base/sanitizer.hpp"
#include "algorithms/runtime/iteration_clock.hpp"
#include "tests/verify/broken.hpp"
#include "verify/automatic.hpp"
#include "verify/symbolic/execution.hpp"

namespace tutti::test {

void PrintTo(const Broken& broken, std::ostream* out) { *out << broken.algorithm.name; }

namespace {

using namespace verify;
using testing::StartsWith;

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class BrokenAlgorithm : public testing::TestWithParam<Broken> {};

TEST_P(BrokenAlgorithm, IsCaughtInItsSmallestCase) {
  const Broken& broken = GetParam();
  // Starting high leaves the way down to the shrinking, which a crash ends.
  const Scope scope{.ranks = broken.fault == "crash" ? std::vector{2, 3, 4} : std::vector{12, 13}};
  const Report report = check(Choice{broken.algorithm}, scope);
  ASSERT_EQ(report.verdict, Verdict::failed);
  const Counterexample& found = *report.counterexample;
  EXPECT_EQ(found.fault, broken.fault);
  EXPECT_THAT(found.text, StartsWith(broken.text));
  EXPECT_GE(occurrences(found.text, "broken.cpp:"), broken.operations) << found.text;
}

INSTANTIATE_TEST_SUITE_P(, BrokenAlgorithm, testing::ValuesIn(broken_algorithms()),
                         testing::PrintToStringParamName());

void expect_right(const std::vector<Choice>& choices, const Scope& scope) {
  const std::vector<Report> reports = check(choices, scope);
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const Report& report = reports[i];
    SCOPED_TRACE(std::string{name_of(choices[i].algorithm().collective)} + " " + choices[i].text());
    EXPECT_GT(report.cases, 0U);
    EXPECT_EQ(report.counterexample.value_or(Counterexample{}).text, "");
  }
}

TEST(Catalogue, IsRightWithEveryVariant) {
  std::vector<Choice> choices;
  for (const Collective collective : all_collectives) {
    for (const Algorithm* algorithm : algorithms_for(collective)) choices.emplace_back(*algorithm);
    choices.emplace_back(automatic(collective));
  }
  // The longest sweeps of counts are on 2 and 3 ranks, and would take a sanitizer ten minutes.
  const auto ranks =
      detail::under_address_sanitizer ? std::vector{1, 4, 13} : std::vector{1, 2, 3, 4, 13};
  expect_right(choices, {.ranks = ranks, .samples = 3});
}

TEST(Catalogue, IsRightWithSettingsThatNoVariantTries) {
  using enum Collective;
  expect_right({{allreduce, "swing:dims=2x2"},
                {allreduce, "swing:dims=8x2"},
                {allreduce, "swing:dims=2x4x2"},
                {allreduce, "hierarchical:allreduce=double-binary-tree:segment=8B"},
                {broadcast, "hierarchical:broadcast=knomial:radix=3/chain:segment=4B"},
                {broadcast, "knomial:radix=100"}},
               {.ranks = {4, 16}});
}

TEST(Verdict, SaysHowMuchWasCovered) {
  const Choice by_timing{Collective::gather, "arrival-order"};
  EXPECT_EQ(verify::check({Collective::gather, "linear"}, {.ranks = {4}}).verdict, Verdict::proved);
  EXPECT_EQ(verify::check(by_timing, {.ranks = {4}}).verdict, Verdict::exhaustive);
  const Report large = verify::check(by_timing, {.ranks = {3, 20}, .samples = 2});
  EXPECT_EQ(large.verdict, Verdict::sampled);
  EXPECT_EQ(large.sampled_from, 20);
  EXPECT_EQ(verify::check({Collective::allreduce, "swing:dims=4x4"}, {.ranks = {5}}).verdict,
            Verdict::untested);
}

// Runs a protocol that moves no data under many schedules. `start` comes before each.
Coverage explore_protocol(Rank ranks, const Effort& effort, const std::function<void()>& start,
                          const std::function<Task(Channel)>& program) {
  const Group world{Hierarchy{ranks}};
  Terms terms{ranks};
  return explore(effort, [&](TimingSchedule& schedule) {
    start();
    Execution{world, {}, terms, &schedule}.run(program);
  });
}

Task note_arrivals(Channel channel, bool polls, std::set<std::vector<std::size_t>>* orders) {
  if (channel.rank() != 0) co_return co_await channel.send_word(0, 0);
  std::vector<Request> requests;
  for (Rank from = 1; from < channel.size(); ++from) requests.push_back(channel.recv_word(from));
  std::vector<std::size_t> order;
  for (std::size_t i = 0; order.size() < requests.size(); i = (i + 1) % requests.size()) {
    if (!polls) {
      const std::size_t first = co_await wait_any(requests);
      order.push_back(first);
    } else if (requests[i].active() && requests[i].test()) {
      order.push_back(i);
    }
  }
  orders->insert(order);
}

TEST(Exploration, ReachesEveryOrderOfArrival) {
  for (const bool polls : {false, true}) {
    std::set<std::vector<std::size_t>> orders;
    const Coverage coverage = explore_protocol(
        5, {.max_enumerated = 5000}, [] {},
        [&](Channel channel) { return note_arrivals(channel, polls, &orders); });
    EXPECT_TRUE(coverage.exhaustive);
    EXPECT_EQ(orders.size(), 4U * 3 * 2);
  }
}

// Rank 0 hears from rank 1 first only if the send of rank 1 to rank 2 does not wait.
Task overtake_by_buffering(Channel channel, std::set<std::size_t>* firsts) {
  if (channel.rank() == 1) {
    co_await channel.send_word(2, 0);
    co_await channel.send_word(0, 0);
  } else if (channel.rank() == 2) {
    co_await channel.send_word(0, 0);
    co_await channel.recv_word(0);
    co_await channel.recv_word(1);
  } else {
    std::vector<Request> requests;
    for (const Rank from : {1, 2}) requests.push_back(channel.recv_word(from));
    const std::size_t first = co_await wait_any(requests);
    firsts->insert(first);
    co_await channel.send_word(2, 0);
    co_await requests[1 - first];
  }
}

TEST(Exploration, ReachesOrdersThatOnlyBufferingAllows) {
  std::set<std::size_t> firsts;
  explore_protocol(
      3, {.max_enumerated = 100}, [] {},
      [&](Channel channel) { return overtake_by_buffering(channel, &firsts); });
  EXPECT_THAT(firsts, testing::ElementsAre(0, 1));
}

// The steps of Staleness::advance, with the true iterations of all ranks beside them.
struct StaleJob {
  Word bound = 0;
  Word iterations = 0;
  std::vector<Word> truth{};
  Word widest_lead = 0;
};

Task iterate(Channel channel, StaleJob* job) {
  detail::IterationClock clock{channel};
  for (Word iteration = 1; iteration <= job->iterations; ++iteration) {
    job->truth[channel.rank()] = iteration;
    clock.announce(iteration);
    clock.listen();
    co_await clock.wait_for(iteration - job->bound);
    job->widest_lead = std::max(job->widest_lead, iteration - std::ranges::min(job->truth));
  }
  co_await clock.close();
}

Coverage explore_staleness(Rank ranks, StaleJob& job, const Effort& effort) {
  return explore_protocol(
      ranks, effort, [&] { job.truth.assign(ranks, 0); },
      [&](Channel channel) { return iterate(channel, &job); });
}

TEST(Staleness, KeepsItsBoundUnderEverySchedule) {
  for (const Word bound : {0, 1}) {
    StaleJob job{bound, 2};
    EXPECT_TRUE(explore_staleness(2, job, {.max_enumerated = 20000}).exhaustive);
    EXPECT_EQ(job.widest_lead, bound);
  }
}

TEST(Staleness, KeepsItsBoundUnderRandomSchedules) {
  for (const Word bound : {0, 1, 3}) {
    StaleJob job{bound, 6};
    explore_staleness(5, job, {.samples = 100});
    EXPECT_EQ(job.widest_lead, bound);
  }
}

}  // namespace
}  // namespace tutti::test
