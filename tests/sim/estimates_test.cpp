// The bypass, sampling and the grid, beside the simulation of every message in SimGrid.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cereal/types/vector.hpp>
#include <numeric>
#include <random>

#include "sim/formats/job.hpp"
#include "sim/run/predict.hpp"
#include "tests/sim/in_worker.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

struct Figures {
  bool exact = true;
  double seconds = 0;
  double error_estimate = 0;
  double messages = 0;
  double simulated_messages = 0;
  double bytes = 0;
  double on_critical_path = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(exact, seconds, error_estimate, messages, simulated_messages, bytes, on_critical_path);
  }
};

Figures figures_of(const Cluster& cluster, const Job& job, const sim::Step& step,
                   const sim::PredictOptions& options) {
  return in_worker([&] {
    const sim::Result result =
        sim::predict(cluster, topology::place(cluster, job), {step}, options);
    const CriticalPath& path = result.critical_path;
    return Figures{result.exact,
                   result.seconds.value,
                   result.error_estimate,
                   static_cast<double>(result.messages),
                   static_cast<double>(result.simulated_messages),
                   std::reduce(result.link_bytes.begin(), result.link_bytes.end()) +
                       std::reduce(result.host_bytes.begin(), result.host_bytes.end()),
                   (path.latency + path.bandwidth + path.reduction + path.straggling).value};
  });
}

sim::CollectiveStep call_of(const Choice& choice, std::size_t bytes) {
  return {choice, bytes / 4, element_of(Type::float32, Op::sum)};
}

// With these, no case counts as small.
const sim::PredictOptions with_bypass{.expected = {1}, .small_case = 0};
const sim::PredictOptions sampled{.exact = false, .expected = {1}, .small_case = 0};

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
  EXPECT_NEAR(figures_of(cluster, {.stragglers = {{1, {1e-3}}}}, flows, with_bypass).seconds, 6e-3,
              1e-10);
}

// On ideal hosts, the order of events that have one date decides nothing.
TEST(Bypass, ChangesNoTime) {
  const std::vector<std::string> names{"rabenseifner", "circulant", "swing", "recursive-doubling"};
  for (unsigned seed = 0; seed < (sanitized ? 3 : 20); ++seed) {
    const RandomJob random{seed, ",host=ideal,host.copy_rate=12GB/s,host.memory_bandwidth=20GB/s"};
    const Cluster cluster{random.description};
    const auto call = call_of({Collective::allreduce, names[seed % names.size()]}, 1'000'004);
    EXPECT_NEAR(figures_of(cluster, random.job, call, with_bypass).seconds /
                    figures_of(cluster, random.job, call, {}).seconds,
                1, 1e-5)
        << "seed " << seed;
  }
}

TEST(Sampling, StaysNearTheWholeAlgorithmOnRandomJobs) {
  using enum Collective;
  const std::vector<std::pair<Choice, std::size_t>> calls{
      {{allreduce, "ring"}, 8 << 10},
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
    const auto& [choice, bytes] = calls[seed % calls.size()];
    SCOPED_TRACE(fmt::format("seed {}: {} on {}", seed, choice.text(), random.description));
    const Figures whole = figures_of(cluster, random.job, call_of(choice, bytes), with_bypass);
    const Figures estimate = figures_of(cluster, random.job, call_of(choice, bytes), sampled);
    EXPECT_EQ(estimate.messages, whole.messages);
    EXPECT_NEAR(estimate.bytes / whole.bytes, 1, 0.03);
    EXPECT_NEAR(estimate.on_critical_path / estimate.seconds, 1, 1e-6);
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
  const Figures estimate =
      figures_of(cluster, {}, call_of(Choice{algorithm}, 2000), {.exact = false});
  EXPECT_NEAR(estimate.seconds, 999'000 * 3e-6, 1e-6);
  EXPECT_EQ(estimate.messages, 2 * 999'000);
  EXPECT_LT(estimate.simulated_messages, 20'000);
}

TEST(Grid, IsUsedUnderHeavyContentionAndCostsLittleAccuracy) {
  const Cluster cluster{"fat-tree:down=32x32,up=1x8,bandwidth=100Gbps"};
  const auto call = call_of({Collective::allreduce, "recursive-doubling"}, 1 << 20);
  const Job scattered{.placement = "random"};
  const Figures estimate = figures_of(cluster, scattered, call, {.exact = false});
  EXPECT_FALSE(estimate.exact);
  EXPECT_NEAR(estimate.seconds / figures_of(cluster, scattered, call, {}).seconds, 1, 0.03);
  EXPECT_TRUE(figures_of(cluster, {}, call, {.exact = false}).exact);
}

}  // namespace
}  // namespace tutti::test
