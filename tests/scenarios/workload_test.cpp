// Workloads and jobs through the typed interface, against arithmetic and against tutti::simulate.
#include <tutti/simulate.hpp>
#include <tutti/workload.hpp>

#include "tests/scenarios/command.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using Call = Workload::Call;
using Compute = Workload::Compute;
using Repeat = Workload::Repeat;
using Transfer = Workload::Transfer;
using Wait = Workload::Wait;

// A link moves this in a millisecond.
constexpr Bytes megabyte{1'000'000};

Cluster bare_cluster(const std::string& shape) {
  return Cluster{shape + ",bandwidth=1GB/s,latency=0s,host=ideal"};
}

Cluster behind_one_spine(int hosts_per_leaf) {
  return bare_cluster("leaf-spine:leaves=2,spines=1,hosts_per_leaf=" +
                      std::to_string(hosts_per_leaf));
}

JobResult job_result(const PlacedJob& job, const Workload& workload,
                     const StudyOptions& options = {}) {
  return predict_workload(job, workload, options).jobs.at(0);
}

// Between two ranks, it sends `size` each way.
Call exchange(Bytes size, Workload::Dimensions group = {}, std::string async = "") {
  return {Collective::allreduce, size, std::move(group), "recursive-doubling", std::move(async)};
}

TEST(Workload, GroupsThatShareAnUplinkTakeAsManyTimesAsLong) {
  for (const int groups : {1, 2, 5}) {
    const PlacedJob job{behind_one_spine(groups)};
    const JobResult across =
        job_result(job, {{{"near", groups}, {"far", 2}}, {{exchange(megabyte, {"far"})}}});
    EXPECT_NEAR(across.seconds.value, groups * 1e-3, 1e-9);
    EXPECT_NEAR(across.by_step.at(0).bottleneck.busy.value, groups * 1e-3, 1e-9);
    EXPECT_EQ(across.by_step.at(0).bytes, 2 * groups * 1e6);
  }
  const JobResult within =
      job_result(PlacedJob{behind_one_spine(2)},
                 {{{"near", 2}, {"far", 2}}, {{exchange(megabyte, {"near"})}}});
  EXPECT_NEAR(within.seconds.value, 1e-3, 1e-9);
}

TEST(Workload, ABackgroundCallHidesBehindEnoughCompute) {
  for (const double compute : {0.25e-3, 1e-3, 3e-3}) {
    const JobResult result = job_result(
        PlacedJob{behind_one_spine(1)},
        {.steps = {{exchange(megabyte, {}, "sum")}, {Compute{{compute}}}, {Wait{"sum"}}}});
    EXPECT_NEAR(result.seconds.value, std::max(compute, 1e-3), 1e-9);
    EXPECT_NEAR(result.compute.value, compute, 1e-9);
    EXPECT_NEAR(result.exposed.value, std::max(1e-3 - compute, 0.0), 1e-9);
    EXPECT_NEAR(result.by_step.at(0).seconds.value, 1e-3, 1e-9);
  }
}

TEST(Workload, EndsOnlyWhenItsBackgroundCallsDo) {
  const Workload many{.steps = {{Repeat{{100}, {{exchange(megabyte, {}, "sum")}}}}}};
  EXPECT_NEAR(job_result(PlacedJob{behind_one_spine(1)}, many).seconds.value, 0.1, 1e-9);
}

TEST(Workload, AShiftDoesNotWrap) {
  const JobResult result = job_result(PlacedJob{bare_cluster("switch:hosts=4")},
                                      {.steps = {{Transfer{1, -1, megabyte}}}});
  EXPECT_EQ(result.alone.messages, 3);
  EXPECT_NEAR(result.seconds.value, 1e-3, 1e-9);
}

TEST(Workload, AllWaitForASlowRank) {
  const PlacedJob job{behind_one_spine(1), {.stragglers = {{.rank = 1, .slowdown = 3}}}};
  const JobResult result =
      job_result(job, {.steps = {{Repeat{{4}, {{Compute{{1e-3}}}, {exchange(megabyte)}}}}}});
  EXPECT_NEAR(result.seconds.value, 4 * (3e-3 + 1e-3), 1e-9);
  EXPECT_EQ(result.last_rank, 1);
  EXPECT_NEAR(result.compute.value, 12e-3, 1e-9);
}

TEST(Workload, AnUnevenAlltoallTakesAsLongAsItsBusiestLink) {
  const PlacedJob job{bare_cluster("switch:hosts=4")};
  Call call{
      .collective = Collective::alltoall, .size = {4'000'000}, .algorithm = "direct", .skew = 2.5};
  EXPECT_NEAR(job_result(job, {.steps = {{call}}}).seconds.value, 3 * 2.5e-3, 1e-9);

  call.size = {};
  call.skew = 1;
  call.matrix.assign(4, std::vector<Bytes>(4));
  call.matrix[2] = {megabyte, {2'000'000}, {}, {4'000'000}};
  const JobResult result = job_result(job, {.steps = {{call}}});
  EXPECT_NEAR(result.seconds.value, 7e-3, 1e-9);
  EXPECT_THAT(result.by_step.at(0).bottleneck.name, testing::StartsWith("host2->"));
}

TEST(Workload, TwoJobsHalveEachOtherOnASharedLinkAndNotOtherwise) {
  const Cluster cluster = behind_one_spine(2);
  const auto run = [&](const std::string& mine, const std::string& theirs, Seconds start) {
    const Workload workload{.steps = {{exchange(megabyte)}}};
    return predict_jobs({{PlacedJob{cluster, {.hosts = mine}}, workload, "mine"},
                         {PlacedJob{cluster, {.hosts = theirs}}, workload, "theirs", start}});
  };
  const WorkloadResult sharing = run("host[0,2]", "host[1,3]", {});
  const WorkloadResult apart = run("host[0-1]", "host[2-3]", {});
  const WorkloadResult in_turn = run("host[0,2]", "host[1,3]", {1e-3});
  for (const std::size_t job : {0, 1}) {
    EXPECT_NEAR(sharing.jobs.at(job).seconds.value, 2e-3, 1e-9);
    EXPECT_NEAR(sharing.jobs.at(job).alone.seconds.value, 1e-3, 1e-9);
    EXPECT_NEAR(apart.jobs.at(job).seconds.value, 1e-3, 1e-9);
    EXPECT_NEAR(in_turn.jobs.at(job).seconds.value, 1e-3, 1e-9);
    EXPECT_NEAR(in_turn.jobs.at(job).alone.seconds.value, 1e-3, 1e-9);
  }
  EXPECT_EQ(sharing.shared_links.size(), 4);
  EXPECT_THAT(sharing.shared_links.at(0).name, testing::HasSubstr("spine0"));
  EXPECT_THAT(apart.shared_links, testing::IsEmpty());
}

TEST(Workload, TakesAsLongAsTheSameProgramInSimulate) {
  const Cluster cluster{"leaf-spine:leaves=2,hosts_per_leaf=3,spines=1,bandwidth=10Gbps"};
  const Job job{.ranks_per_host = 2, .stragglers = {{.rank = 5, .slowdown = 1.5}}};
  constexpr std::size_t count = 120'000;
  constexpr Bytes size{count * sizeof(float)};
  const auto program = [](Communicator& world) {
    const Communicator row = world.split(world.rank() / 4, world.rank());
    const Communicator column = world.split(world.rank() % 4, world.rank());
    std::vector<float> one(count);
    std::vector<float> other(count);
    world.barrier();
    const Seconds start = world.now();
    for (int i = 0; i < 3; ++i) {
      world.compute({200e-6});
      Pending sum_of_column = column.iallreduce(other, sum, {.algorithm = "ring"});
      row.allreduce(one, sum);
      sum_of_column.wait();
      world.alltoall(one, other);
    }
    world.broadcast(one, 2);
    return (world.now() - start).value;
  };
  const double expected = std::ranges::max(simulate(cluster, job, program).results);

  const Repeat loop{{3},
                    {{Compute{{200e-6}}},
                     {Call{Collective::allreduce, size, {"column"}, "ring", "sum"}},
                     {Call{Collective::allreduce, size, {"row"}}},
                     {Wait{"sum"}},
                     {Call{Collective::alltoall, size}}}};
  const Workload workload{
      {{"row", 4}, {"column", 3}},
      {{loop}, {Call{.collective = Collective::broadcast, .size = size, .root = 2}}}};
  EXPECT_NEAR(job_result(PlacedJob{cluster, job}, workload).seconds.value, expected,
              0.01 * expected);
}

TEST(Workload, OneCallTakesAsLongAsItsPrediction) {
  const PlacedJob job{Cluster{"rails:hosts=2,bandwidth=400Gbps,host=dgx-h100"},
                      {.ranks_per_host = 0}};
  for (const Collective collective : all_collectives) {
    for (const std::string algorithm : {"auto", "nccl"}) {
      const std::optional<Prediction> expected =
          predict(job, {collective, {algorithm}, {{1 << 16}}}).at(0).algorithms.at(0).prediction;
      if (!expected) continue;
      const Workload workload{.steps = {{Call{collective, {1 << 16}, {}, algorithm}}}};
      EXPECT_NEAR(job_result(job, workload).seconds / expected->seconds, 1, 1e-9)
          << name_of(collective);
    }
  }
}

TEST(Workload, ABillionIterationsAreSampled) {
  const WorkloadResult result = predict_workload(
      PlacedJob{behind_one_spine(1)},
      {.steps = {{Repeat{{1'000'000'000}, {{Compute{{1e-6}}}, {exchange({1000})}}}}}});
  EXPECT_FALSE(result.together.exact);
  EXPECT_NEAR(result.jobs.at(0).seconds.value, 2000, 1e-3);
  EXPECT_EQ(result.together.messages, 2'000'000'000);
  EXPECT_LT(result.together.simulated_messages, 100);
}

TEST(Workload, SamplesAgreeWithEveryMessage) {
  if (sanitized) GTEST_SKIP() << "the exact runs are too slow under a sanitizer";
  const PlacedJob job{
      Cluster{"leaf-spine:leaves=4,hosts_per_leaf=8,spines=2,bandwidth=100Gbps,host=ideal"}};
  const Call tree{Collective::allreduce, {64 << 20}, {"far"}, "binary-tree:segment=64KiB", "tree"};
  const Call ring{Collective::allreduce, {4 << 20}, {}, "ring"};
  const Call chain{Collective::broadcast, {1 << 20}, {}, "binomial"};
  const std::vector<std::vector<Workload::Step>> bodies{
      {{tree}, {Compute{{1}}}, {Wait{"tree"}}},
      {{tree}, {Repeat{{6}, {{ring}}}}, {Wait{"tree"}}},
      {{Repeat{{2000}, {{chain}}}}}};
  for (const std::vector<Workload::Step>& body : bodies) {
    const Workload workload{{{"near", 2}, {"far", 16}}, {{Repeat{{3}, body}}}};
    // Without a limit, a workload with background calls would run in full.
    const WorkloadResult sampled = predict_workload(job, workload, {.max_messages = 180'000});
    const WorkloadResult exact = predict_workload(job, workload, {.exact = true});
    EXPECT_NEAR(sampled.together.seconds / exact.together.seconds, 1, 0.03)
        << &body - bodies.data();
    EXPECT_EQ(sampled.together.messages, exact.together.messages);
    EXPECT_LT(sampled.together.simulated_messages, exact.together.messages);
  }
}

TEST(Workload, TooManyStepsThatCannotBeSampledAreSkipped) {
  const Workload workload{.steps = {{Repeat{{1'000'000'000}, {{exchange({8}, {}, "sum")}}}}}};
  const WorkloadResult result = predict_workload(PlacedJob{behind_one_spine(1)}, workload);
  EXPECT_THAT(result.jobs, testing::IsEmpty());
  EXPECT_EQ(result.skip.value().cause, Skip::Cause::too_many_messages);
}

TEST(Workload, ErrorsNameTheStep) {
  const PlacedJob job{behind_one_spine(1)};
  EXPECT_THAT(error_of([&] { job_result(job, {.steps = {{Compute{}}, {Wait{"sum"}}}}); }),
              testing::StartsWith("steps.1.wait: no earlier step has 'async: sum'"));
  const Workload both_receive_first{.steps = {{Transfer{0, 1, megabyte}, "from the next"},
                                              {Transfer{0, -1, megabyte}},
                                              {Transfer{1, 0, megabyte}},
                                              {Transfer{-1, 0, megabyte}}}};
  EXPECT_THAT(error_of<CommunicationError>([&] { job_result(job, both_receive_first); }),
              testing::HasSubstr("rank 0 waits for ever in the step 'from the next'"));
}

}  // namespace
}  // namespace tutti::test
