// Predicted times against formulas and against sharing worked out by hand.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "sim/engine/engine.hpp"
#include "sim/formats/job.hpp"
#include "sim/predict/flow_times.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/plans.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

constexpr double B = 1e9;   // bytes per second on a link
constexpr double L = 2e-6;  // two links of 1 µs
constexpr double MiB = 1 << 20;

Cluster one_switch(int hosts, const std::vector<std::string>& host = {"host=ideal"}) {
  return Cluster{fmt::format("switch:hosts={},bandwidth=1GB/s,latency=1us", hosts), host};
}

sim::Run predict(const Cluster& cluster, const Job& job, const Choice& choice, double bytes,
                 Rank root = 0) {
  return run_call(cluster, topology::place(cluster, job), choice,
                  static_cast<std::size_t>(bytes / 4), root);
}

double seconds(const Cluster& cluster, const Choice& choice, double bytes, const Job& job = {},
               Rank root = 0) {
  return run_in_worker([&] { return predict(cluster, job, choice, bytes, root).seconds.value; });
}

Choice allreduce_by(std::string_view name) { return {Collective::allreduce, name}; }

auto within_a_thousandth(double expected) { return DoubleNear(expected, expected * 1e-3); }

TEST(Formulas, Ring) {
  for (const double p : {2, 5, 16}) {
    for (const double n : {4 * p, 4096 * p, MiB * p}) {
      EXPECT_THAT(seconds(one_switch(p), allreduce_by("ring"), n),
                  within_a_thousandth(2 * (p - 1) * (L + n / (p * B))));
    }
  }
}

TEST(Formulas, RecursiveDoubling) {
  for (const double p : {2, 8, 64}) {
    for (const double n : {8.0, 4096.0, 64 * MiB}) {
      EXPECT_THAT(seconds(one_switch(p), allreduce_by("recursive-doubling"), n),
                  within_a_thousandth(std::log2(p) * (L + n / B)));
    }
  }
}

TEST(Formulas, PairwiseAlltoall) {
  EXPECT_THAT(seconds(one_switch(6), {Collective::alltoall, "pairwise"}, 6 * MiB),
              within_a_thousandth(5 * (L + MiB / B)));
}

// Between two ranks, k segments of s bytes go up and come back: the last leaves after k s/B.
TEST(Formulas, PipeliningOverlapsTheWayUpAndTheWayDown) {
  for (const double k : {1, 4, 64}) {
    const double s = 64 * MiB / k;
    EXPECT_THAT(seconds(one_switch(2), allreduce_by(fmt::format("binary-tree:segment={:.0f}", s)),
                        64 * MiB),
                within_a_thousandth(2 * L + (k + 1) * s / B));
  }
}

// A parent's link carries each segment twice, and the last then passes d - 1 more parents.
TEST(Formulas, APipelinedTreeTakesItsDepthOnlyOnce) {
  const Rank middle = 15;  // with this root, 31 ranks make a complete tree
  const double depth = 4;
  for (const double k : {1, 8, 64}) {
    const double s = 16 * MiB / k;
    const Choice tree{Collective::broadcast, fmt::format("pipelined-tree:segment={:.0f}", s)};
    EXPECT_THAT(seconds(one_switch(31), tree, 16 * MiB, {}, middle),
                within_a_thousandth(depth * L + (k + depth - 1) * 2 * s / B));
  }
}

TEST(Formulas, TimesFollowTheBandwidth) {
  const Cluster slow{"switch:hosts=4,bandwidth=1MB/s,latency=0us,host=ideal"};
  const Cluster fast{"switch:hosts=4,bandwidth=1GB/s,latency=0us,host=ideal"};
  EXPECT_THAT(seconds(slow, allreduce_by("ring"), MiB) / seconds(fast, allreduce_by("ring"), MiB),
              within_a_thousandth(1000));
}

const std::vector<std::string> slow_host{
    "host.overhead=3us",     "host.reduce_rate=2GB/s",      "host.copy_rate=4GB/s",
    "host.eager_limit=4KiB", "host.memory_bandwidth=6GB/s", "host.memory_latency=0.5us"};

TEST(HostModel, AnEagerMessageCostsOverheadAtBothEndsAndItsReduction) {
  EXPECT_THAT(seconds(one_switch(2, slow_host), allreduce_by("recursive-doubling"), 4096),
              within_a_thousandth(3e-6 + 4096 / B + L + 3e-6 + 4096 / 2e9));
}

TEST(HostModel, ALargerMessageAlsoCostsAHandshake) {
  EXPECT_THAT(seconds(one_switch(2, slow_host), allreduce_by("recursive-doubling"), 8192),
              within_a_thousandth(3e-6 + 2 * L + 8192 / B + L + 3e-6 + 8192 / 2e9));
}

TEST(HostModel, MessagesInsideAHostShareItsMemoryAndLeaveTheNetworkAlone) {
  const Cluster cluster = one_switch(2, slow_host);
  const Job two{.ranks = 2, .ranks_per_host = 2};
  const double fixed = 6e-6 + 3 * 0.5e-6;
  EXPECT_THAT(seconds(cluster, allreduce_by("recursive-doubling"), MiB, two),
              within_a_thousandth(fixed + MiB / 3e9 + MiB / 2e9));
  EXPECT_THAT(seconds(cluster, {Collective::broadcast, "binomial"}, MiB, two),
              within_a_thousandth(fixed + MiB / 4e9));
  const auto links = run_in_worker(
      [&] { return predict(cluster, two, allreduce_by("ring"), MiB).carried.link_bytes; });
  EXPECT_THAT(links, testing::Each(0));
}

TEST(Prediction, TheCriticalPathAddsUpAndCountsAStraggler) {
  const auto parts = run_in_worker([] {
    const CriticalPath path = predict(one_switch(2, slow_host), {.stragglers = {{1, {1e-3}}}},
                                      allreduce_by("recursive-doubling"), 4096)
                                  .critical_path;
    return std::vector{path.latency.value, path.bandwidth.value, path.reduction.value,
                       path.straggling.value};
  });
  EXPECT_THAT(parts, Pointwise(DoubleNear(1e-10), {6e-6 + L, 4096 / B, 4096 / 2e9, 1e-3}));
}

std::vector<double> flow_seconds(const Cluster& cluster, const std::vector<bisection::Flow>& flows,
                                 const Job& job = {},
                                 Seconds sim::FlowTime::* which = &sim::FlowTime::together) {
  return run_in_worker([&] {
    std::vector<double> times;
    for (const sim::FlowTime& time :
         sim::predict_flows(cluster, topology::place(cluster, job), {flows, {1000000}}).flows) {
      times.push_back((time.*which).value);
    }
    return times;
  });
}

const char* const two_leaves =
    "leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,bandwidth=1GB/s,latency=0us,host=ideal";

TEST(Sharing, FlowsSplitAnUplinkEquallyAndEachDirectionIsItsOwn) {
  const std::vector<bisection::Flow> flows{{0, 4}, {1, 5}, {2, 6}, {7, 3}};
  EXPECT_THAT(flow_seconds(Cluster{two_leaves}, flows),
              Pointwise(DoubleNear(1e-9), {3e-3, 3e-3, 3e-3, 1e-3}));
  EXPECT_THAT(flow_seconds(Cluster{two_leaves}, flows, {}, &sim::FlowTime::alone),
              testing::Each(DoubleNear(1e-3, 1e-9)));
}

// With three ranks per host, host 0's link gives three flows 1/3 each. One of them shares the
// uplink with a fourth flow, which gets the other 2/3, ends at 1.5 ms, and frees nothing for the
// others.
TEST(Sharing, AFlowTakesWhatAFlowBottleneckedElsewhereLeaves) {
  const auto times =
      flow_seconds(Cluster{two_leaves}, {{0, 6}, {1, 9}, {2, 12}, {3, 15}}, {.ranks_per_host = 3});
  EXPECT_THAT(times, Pointwise(DoubleNear(1e-9), {3e-3, 3e-3, 3e-3, 1.5e-3}));
}

TEST(Sharing, DoesNotDependOnLatency) {
  // Rank 0's flow crosses four links and rank 10's two; both end on host 4's link.
  const Cluster cluster{two_leaves, {"latency=100us"}};
  const auto times = flow_seconds(cluster, {{0, 8}, {10, 9}}, {.ranks_per_host = 2});
  EXPECT_THAT(times, Pointwise(DoubleNear(1e-9), {2.4e-3, 2.2e-3}));
}

TEST(Workload, StepsFollowEachOther) {
  const double time = run_in_worker([] {
    const Cluster cluster = one_switch(2);
    const topology::Placement placement = topology::place(cluster, {});
    sim::Plan plan = plan_of_call(cluster, placement, allreduce_by("recursive-doubling"), 500);
    plan.jobs[0].steps = {sim::FlowStep{{{0, 1}, {1, 0}}, {1000}}, sim::CallStep{}};
    return sim::run(plan).seconds.value;
  });
  EXPECT_NEAR(time, (L + (1000 / B)) + (L + (2000 / B)), 1e-12);
}

// Contended flows on typical hosts tie so often that another rounding changes the digits.
TEST(Engine, ARunDoesNotDependOnTheRunsBeforeIt) {
  const Cluster cluster{"leaf-spine:leaves=6,hosts_per_leaf=7,spines=2,bandwidth=100Gbps"};
  const auto pairwise = [&] {
    return predict(cluster, {}, {Collective::alltoall, "pairwise"}, 42 * 8192).rank_seconds;
  };
  EXPECT_EQ(run_in_worker(pairwise), run_in_worker([&] {
              predict(cluster, {.placement = "random"}, allreduce_by("ring"), 777 * MiB);
              return pairwise();
            }));
}

Task receive_then_send(Channel channel, Arguments arguments) {
  co_await channel.recv((channel.rank() + 1) % channel.size(), arguments.data);
  co_await channel.send((channel.rank() + channel.size() - 1) % channel.size(), arguments.data);
}

Task poll_for_neighbour(Channel channel, Arguments arguments) {
  Request message =
      channel.rank() == 0 ? channel.send(1, arguments.data) : channel.recv(0, arguments.data);
  while (!message.test()) continue;
  co_return;
}

Task poll_in_vain(Channel channel, Arguments arguments) {
  Request message = channel.recv(1 - channel.rank(), arguments.data);
  while (!message.test()) continue;
  co_return;
}

TEST(Polling, LetsTimePassAndEndsInADeadlock) {
  const Algorithm polling{.name = "polling", .run = poll_for_neighbour};
  EXPECT_NEAR(seconds(one_switch(2), Choice{polling}, 1e9), L + (1e9 / B), 1e-9);
  const Algorithm stuck{.name = "stuck", .run = poll_in_vain};
  EXPECT_THAT(error_of<CommunicationError>([&] { seconds(one_switch(2), Choice{stuck}, 8); }),
              HasSubstr("deadlock"));
}

TEST(Failures, ADeadlockNamesWhoWaitsForWhom) {
  const Algorithm stuck{.name = "stuck", .run = receive_then_send};
  EXPECT_THAT(
      error_of<CommunicationError>([&] { seconds(one_switch(3), Choice{stuck}, 8); }),
      AllOf(HasSubstr("deadlock"), HasSubstr("rank 0 waits for a message from rank 1"),
            HasSubstr("rank 2 waits for a message from rank 0"), HasSubstr("timing_test.cpp:")));
}

}  // namespace
}  // namespace tutti::test
