// What only some algorithms promise.
#include <gmock/gmock.h>

#include <deque>

#include "tests/algorithms/variants.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/memory_job.hpp"

namespace tutti::test {
namespace {

using enum Collective;
using testing::AllOf;
using testing::HasSubstr;

std::string refusal_of(const Hierarchy& hierarchy, Collective collective, std::string_view text,
                       std::size_t bytes = 1024) {
  const Group group{hierarchy};
  return Choice{collective, text}.refusal({collective, &group, bytes});
}

// Which ranks finish while `late` has not yet made the call.
std::vector<Rank> finish_without(Rank late, const Hierarchy& hierarchy, const Check& what) {
  const MemoryJob job{hierarchy, late + 1UL};
  std::deque<Trial> trials;
  std::vector<Pending> calls(job.size());
  const auto start = [&](Rank rank) {
    Trial& trial = trials.emplace_back(what, rank, job.size());
    calls[rank] = job[rank].start(trial.call(), trial.options());
  };
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (rank != late) start(rank);
  }
  job.settle();
  std::vector<Rank> finished;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (rank != late && calls[rank].test()) finished.push_back(rank);
  }
  start(late);
  for (Pending& call : calls) call.wait();
  for (const Trial& trial : trials) EXPECT_EQ(trial.verdict(), "");
  return finished;
}

TEST(Barrier, NobodyLeavesBeforeTheLastArrives) {
  for (const Algorithm* algorithm : algorithms_for(barrier)) {
    for (const std::string& text : variants_of(*algorithm)) {
      for (Rank late = 0; late < 11; ++late) {
        EXPECT_THAT(finish_without(late, round_robin(11, {4, 2}), {barrier, text}),
                    testing::IsEmpty());
      }
    }
  }
}

TEST(ArrivalOrder, AllButTheRootFinishWithoutTheStraggler) {
  for (Rank late = 1; late < 9; ++late) {
    EXPECT_THAT(finish_without(late, Hierarchy{9}, {gather, "arrival-order", 3}),
                AllOf(testing::SizeIs(7), testing::Not(testing::Contains(0))));
  }
}

TEST(ArrivalOrder, StaysWithinItsStatedTraffic) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const MemoryJob job{Hierarchy{10}, seed};
    ASSERT_EQ(job.check({gather, "arrival-order", 4, 3, true, true}), "");
    EXPECT_THAT(job.take_traffic().messages, AllOf(testing::Ge(3 * 9), testing::Le(5 * 9)));
  }
}

TEST(Swing, ServesToriOfAnyShape) {
  const std::vector<std::pair<Rank, std::string>> tori{{4, "2x2"},    {16, "4x4"},  {32, "2x16"},
                                                       {64, "8x4x2"}, {8, "1x8x1"}, {1, "1x1"}};
  for (const auto& [ranks, dims] : tori) {
    EXPECT_EQ(MemoryJob{Hierarchy{ranks}}.check({allreduce, "swing:dims=" + dims, 391}), "");
  }
}

TEST(Swing, RefusesATorusThatIsNotTheJob) {
  const Hierarchy ranks{24};
  EXPECT_THAT(refusal_of(ranks, allreduce, "swing:dims=4x4"), HasSubstr("not a torus of 24 ranks"));
  EXPECT_THAT(refusal_of(ranks, allreduce, "swing:dims=4x6"), HasSubstr("6 is not a power of two"));
  EXPECT_THAT(refusal_of(ranks, allreduce, "swing:dims=4by6"), HasSubstr("dims=4by6"));
  EXPECT_THAT(refusal_of(ranks, allreduce, "swing:dims=1x1x1x1x1x1x1x1x1"), HasSubstr("over 8"));
}

TEST(Direct, RefusesWhatWouldFillMemory) {
  EXPECT_EQ(refusal_of(Hierarchy{16}, allreduce, "direct", 1 << 20), "");
  EXPECT_THAT(refusal_of(Hierarchy{17}, allreduce, "direct", 1 << 20), HasSubstr("16 MiB"));
}

TEST(BruckAlltoall, CarriesLengthsThatNeedSeveralWords) {
  EXPECT_EQ(MemoryJob{Hierarchy{21}}.check({alltoall, "bruck", 100, 0, false, true}), "");
}

TEST(Hierarchical, TakesAnyRegisteredAlgorithmForAnyPhase) {
  const MemoryJob job{round_robin(14, {6, 3}), 1};
  for (const Algorithm* outer : whole_catalogue()) {
    for (const Parameter& phase : outer->parameters) {
      if (phase.kind != Parameter::Kind::algorithms) continue;
      for (const Algorithm* inner : algorithms_for(parse_collective(phase.name))) {
        const std::string text = outer->name + ":levels=2," + phase.name + "=" + inner->name;
        EXPECT_EQ(job.check({outer->collective, text, 5, 13, false, true}), "");
      }
    }
  }
}

TEST(Hierarchical, RunsEachLevelsOwnAlgorithm) {
  // 2 leaves of 4 hosts of 2 ranks. A tree over q ranks sends q-1 messages for each segment.
  const MemoryJob job{round_robin(16, {8, 2})};
  const std::string text =
      "hierarchical:levels=2,broadcast=chain:segment=8B:order=topology/chain:segment=16B/binomial";
  ASSERT_EQ(job.check({broadcast, text, 10}), "");
  EXPECT_EQ(job.take_traffic().messages, (8 * 1 * 10) + (2 * 3 * 5) + 1);
}

TEST(Hierarchical, ANamedPhaseIsNotIgnored) {
  // Two hosts of three ranks: ring phases within them, then three pairs that swap.
  const MemoryJob job{round_robin(6, {2})};
  ASSERT_EQ(job.check({allreduce, "hierarchical:reduce-scatter=ring,allgather=ring", 3}), "");
  EXPECT_EQ(job.take_traffic().messages, (2 * 2 * 6) + (3 * 2));
  EXPECT_THAT(refusal_of(round_robin(6, {2}), allreduce, "hierarchical:leaders=one,allgather=ring"),
              HasSubstr("leaders=one"));
}

TEST(Hierarchical, CostFollowsTheDefaultsForLongVectors) {
  const MemoryJob job{round_robin(8, {4, 2})};
  for (const Collective collective : {allreduce, reduce, broadcast, allgather, reduce_scatter}) {
    constexpr std::size_t count = 1 << 15;
    const Choice choice{collective, "hierarchical"};
    ASSERT_EQ(job.check({collective, choice.text(), has_blocks(collective) ? count / 8 : count}),
              "");
    const Cost counted = job.take_traffic();
    const Cost stated = choice.algorithm().cost({collective, &job.group(), count, {8}}, choice);
    EXPECT_DOUBLE_EQ(counted.messages, stated.messages) << name_of(collective);
    EXPECT_DOUBLE_EQ(counted.bytes, stated.bytes) << name_of(collective);
  }
}

TEST(Hierarchical, NamesThePhaseThatCannotRun) {
  EXPECT_THAT(refusal_of(round_robin(12, {6}), allreduce, "hierarchical:allreduce=swing:dims=2x2"),
              AllOf(HasSubstr("allreduce among 6 ranks"), HasSubstr("swing:dims=2x2")));
  EXPECT_THAT(error_of([] { return Choice{allreduce, "hierarchical:allgather=rnig"}; }),
              HasSubstr("did you mean 'ring'"));
  EXPECT_THAT(error_of([] { return Choice{reduce, "hierarchical:reduce=chain:segmnet=1K"}; }),
              HasSubstr("did you mean 'segment'"));
}

}  // namespace
}  // namespace tutti::test
