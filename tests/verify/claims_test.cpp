// Bugs that show only at some sizes, types, settings or rank counts, and claims that are false.
#include <gmock/gmock.h>

#include <csignal>
#include <tutti/error.hpp>
#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/ring.hpp>
#include <tutti/parts/segments.hpp>
#include <tutti/samples.hpp>
#include <tutti/verify_gtest.hpp>

#include "algorithms/base/fork_shared.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;
using verify::Verdict;
using Program = Task (*)(Channel, Arguments);

Algorithm mine(Program run, std::vector<Parameter> parameters = {}) {
  return {.name = "mine", .run = run, .parameters = std::move(parameters)};
}

// An allreduce that leaves out the last element where `is_wrong`.
Task tree_unless(bool is_wrong, Channel c, Slice data) {
  if (is_wrong && data.count > 0) --data.count;
  return parts::tree_allreduce(c, data, parts::in_order_tree(c.rank(), 0, c.size()));
}
Task right_tree(Channel c, Arguments a) { return tree_unless(false, c, a.data); }

verify::Counterexample found_in(const Algorithm& algorithm, const verify::Scope& scope = {}) {
  return verify::check(Choice{algorithm}, scope).counterexample.value_or(verify::Counterexample{});
}

TEST(DefaultCases, LeaveNoGapOverThreeTimesUpToBillions) {
  const Algorithm algorithm = mine(right_tree);
  for (const Rank ranks : {2, 7, 32}) {
    const verify::Report report = verify::check(Choice{algorithm}, {.ranks = {ranks}});
    ASSERT_EQ(report.verdict, Verdict::proved);
    EXPECT_GT(report.counts.back(), std::size_t{1} << 32U);
    for (std::size_t i = 3; i + 1 < report.counts.size(); ++i)
      EXPECT_LE(report.counts[i + 1], 3 * report.counts[i]) << ranks << " ranks";
    EXPECT_THAT(report.element_sizes,
                testing::ElementsAre(Bytes{1}, Bytes{2}, Bytes{4}, Bytes{8}, Bytes{12}));
  }
}

TEST(DefaultCases, FindTheThresholdOfABug) {
  const auto from = [](Program run) { return found_in(mine(run), {.ranks = {2, 3}}).count; };
  EXPECT_EQ(from([](Channel c, Arguments a) {
              return tree_unless(a.data.count > 5000 && a.data.count < 15000, c, a.data);
            }),
            5001U);
  EXPECT_EQ(
      from([](Channel c, Arguments a) { return tree_unless(a.data.count == 65536, c, a.data); }),
      65536U);
  EXPECT_EQ(from([](Channel c, Arguments a) {
              return tree_unless(!std::in_range<int>(a.data.count), c, a.data);
            }),
            1U << 31U);
}

TEST(DefaultCases, HaveElementsOfOtherSizes) {
  const auto run = [](Channel c, Arguments a) {
    return tree_unless(64 % c.element_size().value != 0, c, a.data);
  };
  const verify::Counterexample found = found_in(mine(run));
  EXPECT_THAT(found.text, HasSubstr("2 ranks, 1 element, 12 B an element"));
  EXPECT_THAT(found.replay, HasSubstr("--types 12B"));
}

TEST(DefaultCases, HaveOver128Ranks) {
  const auto run = [](Channel c, Arguments a) { return tree_unless(c.size() > 128, c, a.data); };
  EXPECT_EQ(found_in(mine(run)).ranks, 129);
}

TEST(DefaultCases, HaveEachNumberUpToEight) {
  const auto run = [](Channel c, Arguments a) {
    return tree_unless(a.choice->number("k") == 7, c, a.data);
  };
  EXPECT_THAT(found_in(mine(run, {{.name = "k", .default_value = "1"}}), {.ranks = {2}}).text,
              HasSubstr("k=7, 2 ranks"));
}

TEST(Samples, AreTriedAndMustBeServed) {
  const auto run = [](Channel c, Arguments a) {
    return tree_unless(a.choice->word("dims") == "2x2x2", c, a.data);
  };
  Algorithm algorithm = mine(run, {{"dims", Parameter::Kind::word, "auto"}});
  EXPECT_TRUE(verify::is_correct(algorithm, {.ranks = {2}}));
  EXPECT_FALSE(verify::is_correct(algorithm, "dims=2x2x2", {.ranks = {2}}));
  EXPECT_THAT(found_in(with_samples({.settings = {"dims=2x2x2"}}, algorithm), {.ranks = {2}}).text,
              HasSubstr("dims=2x2x2, 2 ranks"));

  algorithm.refusal = [](const Shape& shape, const Choice& choice) -> std::string {
    return shape.ranks() == (choice.word("dims") == "auto" ? 2 : 40) ? "" : "not for these ranks";
  };
  EXPECT_THAT(verify::is_correct(with_samples({.settings = {"dims=5x8"}}, algorithm)).message(),
              HasSubstr("untested: the sample dims=5x8"));
  EXPECT_TRUE(
      verify::is_correct(with_samples({.settings = {"dims=5x8"}, .ranks = {40}}, algorithm)));
  EXPECT_THROW(with_samples({.settings = {"dim=4"}}, algorithm), InputError);
}

TEST(Vacuity, AnAlgorithmThatMovesNoDataDoesNotPass) {
  Algorithm idle = mine([](Channel, Arguments) { return Task{}; });
  idle.refusal = [](const Shape& shape, const Choice&) -> std::string {
    return shape.ranks() == 1 || shape.count == 0 ? "" : "it would have to work";
  };
  const verify::Report report = verify::check(Choice{idle}, {.ranks = {1, 2, 3}});
  EXPECT_EQ(report.verdict, Verdict::untested);
  EXPECT_GT(report.refused, 0U);
  EXPECT_THAT(verify::is_correct(idle, {.ranks = {1, 2}}).message(),
              HasSubstr("it would have to work"));
  EXPECT_THAT(verify::matches_reference(idle).message(), HasSubstr("untested"));
}

TEST(Trials, ReachLongVectorsOnTheRanksThatAreServed) {
  Algorithm algorithm =
      mine([](Channel c, Arguments a) { return tree_unless(a.data.count > 20000, c, a.data); });
  algorithm.refusal = [](const Shape& shape, const Choice&) -> std::string {
    return shape.ranks() == 4 ? "" : "only 4";
  };
  EXPECT_THAT(verify::matches_reference(algorithm).message(), HasSubstr(" is wrong"));
}

// Rank 0 decides which half goes first, and tells nobody.
Task decided_in_a_variable(Channel c, Arguments a) {
  static std::size_t first = 0;
  if (c.rank() == 0) first = a.data.count % 2;
  co_await tree_unless(false, c, {});
  const std::size_t half = first;
  co_await tree_unless(false, c, a.data.part(half, 2));
  co_await tree_unless(false, c, a.data.part(1 - half, 2));
}

TEST(HiddenState, BetweenRanksIsFound) {
  const verify::Counterexample found = found_in(mine(decided_in_a_variable), {.ranks = {1, 2, 3}});
  EXPECT_EQ(found.fault, "hidden-state");
  EXPECT_THAT(found.text, HasSubstr("in a process of its own"));
}

TEST(HiddenState, BetweenCallsIsFoundAndReplayedWithThoseCalls) {
  const auto run = [](Channel c, Arguments a) {
    static const std::size_t first_count = a.data.count;
    return tree_unless(false, c, a.data.sub(0, std::min(first_count, a.data.count)));
  };
  const verify::Counterexample found = found_in(mine(run), {.ranks = {2}});
  EXPECT_EQ(found.fault, "hidden-state");
  EXPECT_EQ(found.replay, "tutti verify allreduce --algorithms mine --ranks 2");
}

TEST(StatedCost, MustBeTheTraffic) {
  Algorithm algorithm = mine(right_tree);
  const auto fault_with = [&](Cost (*cost)(const Shape&, const Choice&)) {
    algorithm.cost = cost;
    return found_in(algorithm, {.ranks = {2, 5}}).fault;
  };
  // Each of the p - 1 edges carries the vector up and down.
  EXPECT_EQ(fault_with([](const Shape& s, const Choice&) {
              return 2 * parts::traffic(s, s.ranks() - 1, s.ranks() - 1);
            }),
            "");
  EXPECT_EQ(fault_with([](const Shape& s, const Choice&) {
              return 2 * parts::traffic(s, s.ranks(), s.ranks() - 1);
            }),
            "false-cost");
  EXPECT_EQ(fault_with([](const Shape& s, const Choice&) {
              return 2 * parts::traffic(s, s.ranks() - 1, 1);
            }),
            "false-cost");
  EXPECT_EQ(fault_with([](const Shape& s, const Choice&) {
              return 2 * parts::traffic(s, 1.0 * s.count, s.ranks() - 1);
            }),
            "false-cost");
}

// The root sends the vector to every other rank, by adapter 1.
Task star_broadcast(Channel c, Arguments a) {
  if (c.rank() != a.root) co_return co_await c.recv(a.root, a.data);
  for (Rank to = 0; to < c.size(); ++to) {
    if (to != a.root) co_await c.via(1).send(to, a.data);
  }
}

enum Misstatement : std::uint8_t {
  no_mistake,
  as_chain,
  reversed,
  half_share,
  other_adapter,
  twice
};

template <Misstatement mistake>
std::optional<Estimate> estimate_star(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank to = 1; to < group.size(); ++to) {
      flows.push_back({mistake == as_chain ? to - 1 : 0, to, mistake == half_share ? 0.5 : 1, to,
                       mistake == other_adapter ? 0 : 1});
    }
  };
  return (mistake == twice ? 2 : 1) *
         on.rounds({.list = list, .backwards = mistake == reversed}, on.bytes());
}

TEST(StatedPatterns, MustBeTheTraffic) {
  const auto found = [](EstimateFunction estimate) {
    return found_in(with_estimate(estimate, {Collective::broadcast, "mine", star_broadcast}),
                    {.ranks = {2, 5}});
  };
  EXPECT_EQ(found(estimate_star<no_mistake>).text, "");
  for (const EstimateFunction estimate :
       {estimate_star<as_chain>, estimate_star<reversed>, estimate_star<half_share>,
        estimate_star<other_adapter>, estimate_star<twice>})
    EXPECT_EQ(found(estimate).fault, "false-pattern");
  // A chain and a star first differ on 3 ranks.
  EXPECT_THAT(found(estimate_star<as_chain>).text,
              testing::AllOf(testing::StartsWith("3 ranks"),
                             HasSubstr("states 0 bytes from rank 0 to rank 2")));
}

// Right, with a message for each element, and no stated cost to warn of that.
Task element_by_element(Channel c, Arguments a) {
  for (std::size_t i = 0; i < a.data.count; ++i) co_await tree_unless(false, c, a.data.sub(i, 1));
}

Task endless_for_long_vectors(Channel c, Arguments a) {
  while (a.data.count >= 100000) co_await c.copy(a.data.sub(0, 1), a.data.sub(0, 1));
  co_await right_tree(c, a);
}

TEST(LargeCases, AreNoFailureButAnEndlessLoopIs) {
  const Algorithm slow = mine(element_by_element);
  const verify::Report report =
      verify::check(Choice{slow}, {.ranks = {2}, .counts = {5, 600000}, .hosts = {"separate"}});
  EXPECT_EQ(report.verdict, Verdict::proved);
  EXPECT_THAT(report.counts, testing::ElementsAre(5));
  EXPECT_EQ(report.too_large, 2U);  // in place and not

  for (const Rank ranks : {1, 2}) {
    const verify::Report only = verify::check({Collective::broadcast, "chain:segment=8B"},
                                              {.ranks = {ranks}, .counts = {1UL << 34U}});
    EXPECT_EQ(only.verdict, Verdict::untested);
    EXPECT_THAT(only.refusal, HasSubstr("too large"));
  }

  const Algorithm endless = with_samples({.counts = {100000}}, mine(endless_for_long_vectors));
  EXPECT_EQ(found_in(endless, {.ranks = {1}, .hosts = {"separate"}}).fault, "runaway");
}

TEST(LargeCases, ThatTheVerifierChoosesAreShortened) {
  const verify::Report report =
      verify::check({Collective::reduce_scatter, "hierarchical:segment=8B"}, {.ranks = {130}});
  EXPECT_EQ(report.verdict, Verdict::proved);
  EXPECT_EQ(report.too_large, 0U);
}

TEST(KilledWorkers, LoseNothingElseAndAreNoCounterexample) {
  static const detail::ForkShared<int> kills_left;
  const Algorithm killed = mine([](Channel c, Arguments a) {
    if (kills_left.get()-- > 0) std::raise(SIGKILL);
    return right_tree(c, a);
  });
  const std::array choices{Choice{killed}, Choice{Collective::allreduce, "ring"}};
  for (const int kills : {1, 1000}) {
    kills_left.get() = kills;
    const std::vector<verify::Report> reports = verify::check(choices, {.ranks = {2}});
    EXPECT_EQ(reports[0].verdict, kills == 1 ? Verdict::proved : Verdict::untested);
    EXPECT_EQ(reports[0].refusal.empty(), kills == 1);
    EXPECT_FALSE(reports[0].counterexample);
    EXPECT_EQ(reports[1].verdict, Verdict::proved);
  }
}

// A right allgather, whose loop is marked in some way.
Task shifted_blocks(Channel c, Arguments a, Steps::Kind kind, bool carries_distance) {
  Rank carried = 0;
  for (const Rank step : Steps{c, 1, c.size(), kind}) {
    const Rank distance = carries_distance ? ++carried : step;
    const Rank from = parts::around(c.rank(), -distance, c.size());
    const Request out =
        c.send(parts::around(c.rank(), distance, c.size()), a.blocks.of(a.data, c.rank()));
    co_await c.recv(from, a.blocks.of(a.data, from));
    co_await out;
  }
}

TEST(MarkedLoops, MustRepeat) {
  using enum Steps::Kind;
  const auto found = [](Program run) {
    return found_in({.collective = Collective::allgather, .name = "mine", .run = run},
                    {.ranks = {4, 64}});
  };
  EXPECT_EQ(found([](Channel c, Arguments a) { return shifted_blocks(c, a, shifts, false); }).text,
            "");
  EXPECT_THAT(found([](Channel c, Arguments a) { return shifted_blocks(c, a, alike, false); }).text,
              testing::AllOf(HasSubstr("have different peers"), HasSubstr("claims_test.cpp:")));
  EXPECT_THAT(found([](Channel c, Arguments a) { return shifted_blocks(c, a, shifts, true); }).text,
              HasSubstr("depend on the steps that ran before"));
}

TEST(MarkedLoops, MustHaveEqualSegments) {
  // Segment i is elements [i², (i + 1)²) of 256.
  const auto run = [](Channel c, Arguments a) {
    return in_pipeline(c, 16, 2, [=](Channel lane, std::size_t i) {
      const std::size_t first = a.data.count * i * i / 256;
      return tree_unless(false, lane,
                         a.data.sub(first, (a.data.count * (i + 1) * (i + 1) / 256) - first));
    });
  };
  EXPECT_EQ(found_in(mine(run), {.ranks = {2}}).fault, "false-repetition");
}

TEST(Counterexamples, NameTheAuthorsLineInsideBuiltInCode) {
  static const Choice ring{Collective::allgather, "ring"};
  const auto expect_line = [](unsigned line, Program run) {
    EXPECT_THAT(found_in(mine(run), {.ranks = {2}}).text,
                HasSubstr("claims_test.cpp:" + std::to_string(line) + ", in allgather/ring.cpp:"));
  };
  // clang-format off
  expect_line(__LINE__, [](Channel c, Arguments a) { return ring.run(c, {a.data, {a.data.count * c.rank(), c.size()}}); });
  expect_line(__LINE__, [](Channel c, Arguments a) { return parts::ring_allgather(c, parts::Ring{c}, a.data, {9, c.size()}); });
  // clang-format on
}

}  // namespace
}  // namespace tutti::test
