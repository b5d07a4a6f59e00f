// The bypass, sampling and the grid, beside the simulation of every message in SimGrid.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "sim/formats/job.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

struct FloatCall {
  Choice choice;
  std::size_t bytes;
};

// `simulate` takes a plan.
template <class Simulate>
Prediction simulated(const Cluster& cluster, const Job& job, const FloatCall& call,
                     const Simulate& simulate) {
  const topology::Placement placement = topology::place(cluster, job);
  return run_in_worker([&]() -> Prediction {
    return simulate(plan_of_call(cluster, placement, call.choice, call.bytes / 4));
  });
}

sim::Run in_full(const sim::Plan& plan) { return sim::run(plan); }
sim::Run all_in_simgrid(const sim::Plan& plan) {
  return sim::run(plan, {.simulation = {.bypass = false}});
}
sim::Run by_default(const sim::Plan& plan) { return sim::predict(plan, {.exact = false}); }
sim::Run sampled_even_if_small(sim::Plan plan) {
  plan.stated = {1};
  return sim::predict(plan, {.exact = false, .small_case = 0, .avoids_blind_spots = false});
}

double bytes_of(const Prediction& prediction) {
  double all = 0;
  for (const LevelTraffic& level : prediction.bytes_by_level) all += level.bytes;
  return all;
}

struct RandomJob {
  explicit RandomJob(unsigned seed, std::string_view more = "") {
    // Each has 72 hosts.
    const std::vector<std::string> shapes{
        "switch:hosts=72", "leaf-spine:leaves=9,hosts_per_leaf=8,spines=4", "torus:dims=6x4x3",
        "fat-tree:down=6x4x3,up=1x3x4",
        "dragonfly:groups=6,routers_per_group=4,hosts_per_router=3"};
    const std::vector<std::string> placements{"block", "cyclic", "random"};
    std::mt19937 random{seed};
    description = fmt::format("{},bandwidth=100Gbps{}", shapes[seed % shapes.size()], more);
    if (random() % 3 == 0) description += ",routing=ecmp";
    if (random() % 3 == 0) description += fmt::format(",degrade=host{}:25%", random() % 72);
    job.ranks_per_host = static_cast<Rank>(1 + (random() % 2));
    job.placement = placements[random() % placements.size()];
    if (random() % 3 == 0) job.stragglers = {{static_cast<Rank>(random() % 72), {200e-6}}};
  }

  std::string description;
  Job job;
};

TEST(Bypass, AFlowThatIsJoinedSharesWhatItHasLeft) {
  // Alone for 1 ms, then the uplink is shared for 4 ms, and the late flow has 1 MB to go.
  const Cluster cluster{
      "leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=1GB/s,latency=0us,host=ideal"};
  const sim::FlowStep flows{{{0, 2}, {1, 3}}, {3'000'000}};
  const topology::Placement placement = topology::place(cluster, {.stragglers = {{1, {1e-3}}}});
  EXPECT_NEAR(run_in_worker([&] {
                return sim::run({cluster, {sim::JobPlan{placement, {flows}}}}).seconds.value;
              }),
              6e-3, 1e-10);
}

void expect_bypass_changes_nothing(const RandomJob& random, unsigned seed) {
  const std::vector<std::string> names{"rabenseifner", "circulant", "swing", "recursive-doubling"};
  const Cluster cluster{random.description};
  const FloatCall call{{Collective::allreduce, names[seed % names.size()]}, 1'000'004};
  EXPECT_NEAR(simulated(cluster, random.job, call, in_full).seconds /
                  simulated(cluster, random.job, call, all_in_simgrid).seconds,
              1, 1e-7)
      << "seed " << seed;
}

// On ideal hosts, the order of simultaneous events decides nothing.
TEST(Bypass, ChangesNoTimeOnIdealHosts) {
  for (unsigned seed = 0; seed < (sanitized ? 3 : 20); ++seed) {
    expect_bypass_changes_nothing(
        RandomJob{seed, ",host=ideal,host.copy_rate=12GB/s,host.memory_bandwidth=20GB/s"}, seed);
  }
}

// On other hosts that order decides which message gets a processor first, and the bypass may
// change it. Ranks that start at random times have no simultaneous events.
TEST(Bypass, ChangesNoTimeOnHostsWithOverheadsAndHandshakes) {
  for (unsigned seed = 0; seed < (sanitized ? 3 : 20); ++seed) {
    RandomJob random{seed, seed % 3 == 0 ? ",host.eager_limit=1MiB" : ""};
    std::mt19937 delays{seed};
    for (Rank rank = 0; rank < 72 * random.job.ranks_per_host; ++rank)
      random.job.stragglers.push_back({rank, {1e-5 * std::generate_canonical<double, 32>(delays)}});
    expect_bypass_changes_nothing(random, seed);
  }
}

TEST(Sampling, StaysNearTheWholeAlgorithmOnRandomJobs) {
  using enum Collective;
  const std::vector<FloatCall> calls{{{allreduce, "ring"}, 8 << 10},
                                     {{allreduce, "ring"}, 32 << 20},
                                     {{allreduce, "segmented-ring:segment=128KiB"}, 32 << 20},
                                     {{allreduce, "binary-tree:segment=128KiB"}, 16 << 20},
                                     {{allreduce, "double-binary-tree:segment=128KiB"}, 32 << 20},
                                     {{allreduce, "hierarchical:segment=1MiB"}, 40 << 20},
                                     {{allgather, "ring"}, 9 << 20},
                                     {{alltoall, "pairwise"}, 18 << 20},
                                     {{alltoall, "bruck"}, 144 << 10},
                                     {{broadcast, "chain:segment=32KiB"}, 16 << 20},
                                     {{reduce, "pipelined-tree:segment=64KiB"}, 16 << 20}};
  std::vector<double> errors;
  const unsigned seeds = sanitized ? 2 : 22;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const RandomJob random{seed};
    const Cluster cluster{random.description};
    const FloatCall& call = calls[seed % calls.size()];
    SCOPED_TRACE(fmt::format("seed {}: {} on {}", seed, call.choice.text(), random.description));
    const Prediction whole = simulated(cluster, random.job, call, in_full);
    const Prediction estimate = simulated(cluster, random.job, call, sampled_even_if_small);
    const CriticalPath& path = estimate.critical_path;
    EXPECT_EQ(estimate.messages, whole.messages);
    EXPECT_NEAR(bytes_of(estimate) / bytes_of(whole), 1, 0.03);
    EXPECT_NEAR(
        (path.latency + path.bandwidth + path.reduction + path.straggling) / estimate.seconds, 1,
        1e-6);
    EXPECT_EQ(estimate.error_estimate == 0, estimate.exact);
    EXPECT_NEAR(estimate.seconds / whole.seconds, 1, estimate.exact ? 0.01 : 0.05);
    if (!estimate.exact) errors.push_back(std::abs((estimate.seconds / whole.seconds) - 1));
  }
  ASSERT_GE(errors.size(), seeds / 2);
  EXPECT_LE(std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size()), 0.01);
}

Task pass_on_many_times(Channel channel, Arguments arguments) {
  const Rank peer = 1 - channel.rank();
  for ([[maybe_unused]] const Rank outer : Steps{channel, 0, 1000, Steps::Kind::alike}) {
    for ([[maybe_unused]] const Rank inner : Steps{channel, 0, 999}) {
      const Request out = channel.send(peer, arguments.data.part(channel.rank(), 2));
      co_await channel.recv(peer, arguments.data.part(peer, 2));
      co_await out;
    }
  }
}

TEST(Sampling, NestedLoopsOfAnAlgorithmThatStatesNoCostAreWeighted) {
  const Algorithm algorithm{.name = "mine", .run = pass_on_many_times};
  const Cluster cluster{"switch:hosts=2,bandwidth=1GB/s,latency=1us,host=ideal"};
  const Prediction estimate = simulated(cluster, {}, {Choice{algorithm}, 2000}, by_default);
  EXPECT_NEAR(estimate.seconds.value, 999'000 * 3e-6, 1e-6);
  EXPECT_EQ(estimate.messages, 2 * 999'000);
  EXPECT_LT(estimate.simulated_messages, 20'000);
}

TEST(Sampling, NestedPipelinesAreWeightedAndStayWithinTheirStatedError) {
  if (sanitized) GTEST_SKIP() << "the exact runs are too slow under a sanitizer";
  const Cluster cluster{"leaf-spine:leaves=3,hosts_per_leaf=5,spines=2,bandwidth=100Gbps"};
  for (const std::string inner : {"pipelined-tree", "chain"}) {
    const std::string name = "hierarchical:segment=2MiB,broadcast=" + inner + ":segment=8KiB";
    const FloatCall call{{Collective::broadcast, name}, 96 << 20};
    const Prediction whole = simulated(cluster, {}, call, in_full);
    const Prediction estimate = simulated(cluster, {}, call, [](const sim::Plan& plan) {
      return sim::predict(plan, {.exact = false, .max_messages = 80'000, .small_case = 0});
    });
    EXPECT_NEAR(estimate.seconds / whole.seconds, 1, estimate.error_estimate) << name;
    EXPECT_EQ(estimate.messages, whole.messages) << name;
  }
}

TEST(Sampling, AHierarchicalAllgatherFoldsInASampleToo) {
  const Cluster cluster{"leaf-spine:leaves=8,hosts_per_leaf=4,spines=4,bandwidth=100Gbps"};
  const topology::Placement placement = topology::place(cluster, {});
  const Choice choice{Collective::allgather, "hierarchical:segment=64KiB,allgather=ring"};
  EXPECT_EQ(run_in_worker([&] {
              return sim::run(plan_of_call(cluster, placement, choice, 1 << 16),
                              {.sampling = detail::Sampling{.strata = 2}})
                  .rank_classes;
            }),
            4);
}

// Returns the stated error.
double expect_within_stated_error(const Cluster& cluster, const Job& job, const FloatCall& call) {
  const Prediction estimate = simulated(cluster, job, call, sampled_even_if_small);
  EXPECT_FALSE(estimate.exact);
  EXPECT_NEAR(estimate.seconds / simulated(cluster, job, call, in_full).seconds, 1,
              estimate.error_estimate);
  return estimate.error_estimate;
}

TEST(Sampling, APacedPipelineOverAdaptiveRoutesStatesHowFarOffItMayBe) {
  const Cluster cluster{"torus:dims=3x3x2,bandwidth=25Gbps,routing=adaptive"};
  const Job cyclic{.ranks_per_host = 2, .placement = "cyclic"};
  const FloatCall call{{Collective::allreduce, "multi-tree:segment=28KiB"}, 2 << 20};
  EXPECT_GT(expect_within_stated_error(cluster, cyclic, call), 0.1);
}

TEST(Sampling, TreesBetweenSwitchesKeepThePaceOfTheirBusiestLink) {
  const Cluster cluster{"rails:hosts=7,bandwidth=400Gbps,host=dgx-h100,host.gpus=2"};
  const FloatCall call{{Collective::allreduce, "in-switch:segment=8MiB"}, std::size_t{4} << 30};
  EXPECT_LT(expect_within_stated_error(cluster, {}, call), 0.05);
}

TEST(Sampling, ARingThatCanFallOutOfStepStatesHowFar) {
  const Cluster cluster{"torus:dims=4x3x3,bandwidth=400Gbps"};
  const Job scattered{.ranks_per_host = 2, .placement = "random"};
  const FloatCall call{{Collective::allreduce, "ring"}, 8 << 20};
  EXPECT_GT(expect_within_stated_error(cluster, scattered, call), 0.05);
}

TEST(Grid, IsUsedOnlyWhereLinksAreCrowdedAndCostsLittleAccuracy) {
  const Job scattered{.placement = "random"};
  const Cluster crowded{"leaf-spine:leaves=10,hosts_per_leaf=8,spines=4,bandwidth=100Gbps"};
  const FloatCall alltoall{{Collective::alltoall, "direct"}, 80 << 16};
  const Prediction estimate = simulated(crowded, scattered, alltoall, by_default);
  EXPECT_FALSE(estimate.exact);
  EXPECT_NEAR(estimate.seconds / simulated(crowded, scattered, alltoall, in_full).seconds, 1, 0.03);

  const Cluster tree{"fat-tree:down=32x32,up=1x8,bandwidth=100Gbps"};
  const FloatCall doubling{{Collective::allreduce, "recursive-doubling"}, 1 << 20};
  EXPECT_TRUE(simulated(tree, scattered, doubling, by_default).exact);
}

}  // namespace
}  // namespace tutti::test
