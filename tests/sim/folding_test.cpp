// One rank for each class, beside the simulation of every rank.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <tutti/registry.hpp>

#include "sim/formats/job.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

struct Figures {
  std::size_t classes = 0;
  std::string bottleneck;
  std::vector<double> values;

  void serialize(auto& archive) { archive(classes, bottleneck, values); }
};

Figures figures_of(const sim::Run& run) {
  Figures figures{run.rank_classes,
                  run.bottleneck.name,
                  {static_cast<double>(run.messages), run.bottleneck.busy.value}};
  std::vector<double>& values = figures.values;
  for (const Seconds finish : run.rank_seconds) values.push_back(finish.value);
  std::ranges::copy(run.carried.link_bytes, std::back_inserter(values));
  std::ranges::copy(run.carried.host_bytes, std::back_inserter(values));
  for (const JobResult& job : run.jobs) {
    for (const StepResult& step : job.by_step)
      values.insert(values.end(), {step.bytes, step.calls, step.bottleneck.busy.value});
    values.push_back(static_cast<double>(job.timeline.size()));
  }
  return figures;
}

struct Comparison {
  std::size_t classes = 0;  ///< 0 if nothing folded
  double change = 0;        ///< the largest of any figure, as a fraction
};

Comparison compare_with_every_rank(const sim::Plan& plan) {
  const auto [folded, whole] = run_in_worker([&] {
    const Figures first = figures_of(sim::run(plan));
    return std::array{first,
                      first.classes > 0 ? figures_of(sim::run(plan, {.folds = false})) : first};
  });
  EXPECT_EQ(folded.bottleneck, whole.bottleneck);
  EXPECT_EQ(folded.values.size(), whole.values.size());
  // SimGrid joins events that are closer than its precision, which shows with a few bytes.
  constexpr double resolution = 10 * sim::Engine::precision.value;
  Comparison comparison{folded.classes};
  for (std::size_t i = 0; i < whole.values.size(); ++i) {
    const double distance = std::abs(folded.values.at(i) - whole.values[i]);
    if (distance > resolution)
      comparison.change = std::max(comparison.change, distance / whole.values[i]);
  }
  return comparison;
}

std::size_t expect_folding_changes_nothing(const sim::Plan& plan) {
  const Comparison comparison = compare_with_every_rank(plan);
  EXPECT_LE(comparison.change, 1e-9);
  return comparison.classes;
}

std::size_t classes_of_call(const std::string& description, const Choice& choice,
                            std::size_t count = 1 << 16, const Job& job = {}) {
  const Cluster cluster{description};
  const topology::Placement placement = topology::place(cluster, job);
  return expect_folding_changes_nothing(plan_of_call(cluster, placement, choice, count));
}

// Draws calls of every algorithm that has no root, and returns the changes of those that fold.
std::vector<double> changes_of_random_calls(const std::string& keys, double max_change) {
  const std::vector<std::string> shapes{
      "switch:hosts=16",
      "leaf-spine:leaves=4,hosts_per_leaf=4,spines=1",
      "leaf-spine:leaves=8,hosts_per_leaf=2,spines=2,routing=adaptive",
      "fat-tree:down=2x2x4,up=1x2x1",
      "torus:dims=4x4",
      "rails:hosts=4,host=dgx-h100",
      "rails:hosts=4,hosts_per_leaf=2,oversubscription=2,host=dgx-a100"};
  std::mt19937 random{1};
  std::size_t cases = 0;
  std::vector<double> changes;
  for (const Collective collective : all_collectives) {
    if (has_root(collective)) continue;
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      for (int draw = 0; draw < (sanitized ? 1 : 16); ++draw) {
        const std::string description =
            shapes[random() % shapes.size()] + ",bandwidth=100Gbps" + keys;
        Job job{.placement = random() % 3 == 0 ? "cyclic" : "block"};
        if (!description.starts_with("rails")) job.ranks_per_host = 1 << (random() % 3);
        const Cluster cluster{description};
        const topology::Placement placement = topology::place(cluster, job);
        const Group group = placement.group();
        std::size_t count = collective == Collective::barrier ? 0 : 1U << (random() % 19);
        if (collective == Collective::alltoall) count = std::max<std::size_t>(count, group.size());
        const Choice choice{*algorithm};
        if (!choice
                 .refusal({.collective = collective,
                           .group = &group,
                           .count = count,
                           .element_size = {4}})
                 .empty())
          continue;
        SCOPED_TRACE(fmt::format("{} {} of {} on {}, {} ranks, {}", name_of(collective),
                                 choice.text(), count, description, placement.ranks(),
                                 job.placement));
        ++cases;
        const auto [classes, change] =
            compare_with_every_rank(plan_of_call(cluster, placement, choice, count));
        EXPECT_LE(change, max_change);
        if (classes > 0) changes.push_back(change);
      }
    }
  }
  EXPECT_GT(changes.size(), cases / 4);
  return changes;
}

TEST(Folding, ChangesNoFigureWhereProcessorsAreFree) {
  changes_of_random_calls(",host.overhead=0s,host.reduce_rate=unlimited,host.copy_rate=unlimited",
                          1e-9);
}

// Work that reaches a processor at the same time is done in an arbitrary order. That order may
// differ between ranks that are alike, and docs/simulation.md says how much it can matter.
TEST(Folding, ChangesFewFiguresWhereWorkMeetsOnAProcessor) {
  const std::vector<double> changes = changes_of_random_calls("", 0.13);
  EXPECT_LE(std::ranges::count_if(changes, [](double change) { return change > 1e-9; }),
            changes.size() / 20);
}

TEST(Folding, FindsTheClassesOfARing) {
  const Choice ring{Collective::allreduce, "ring"};
  const std::string leaves = "leaf-spine:leaves=8,hosts_per_leaf=4,spines=2,bandwidth=1GB/s";
  EXPECT_EQ(classes_of_call("switch:hosts=32,bandwidth=1GB/s", ring), 1);
  EXPECT_EQ(classes_of_call(leaves, ring), 4);
  EXPECT_EQ(classes_of_call(leaves + ",degrade=host9:50%", ring), 0);
  EXPECT_EQ(classes_of_call(leaves, ring, (1 << 16) + 1), 0);
  EXPECT_EQ(classes_of_call(leaves, ring, 1 << 16, {.stragglers = {{3, {1e-3}}}}), 0);
}

TEST(Folding, KeepsUnlikeRanksApartThatAreEachOthersFirstPeer) {
  const Choice choice{Collective::allreduce,
                      "hierarchical:leaders=one,reduce=binomial,broadcast=knomial"};
  EXPECT_EQ(classes_of_call("switch:hosts=8,bandwidth=1GB/s", choice, 2, {.ranks_per_host = 4}), 4);
}

// All ranks post the same operations, but one of them waits earlier than the others.
Task exchange_twice(Channel channel, Arguments arguments) {
  const Rank peer = channel.rank() ^ 1;
  const Request out = channel.send(peer, arguments.data.part(0, 3));
  const Request in = channel.recv(peer, arguments.data.part(1, 3));
  if (channel.rank() == 5) co_await in;
  const Request more = channel.copy(arguments.data.part(2, 3), arguments.data.part(0, 3));
  if (channel.rank() != 5) co_await in;
  co_await out;
  co_await more;
}

Task exchange_after_a_look_at_the_clock(Channel channel, Arguments arguments) {
  if (channel.now().value > 1) co_return;
  const Request out = channel.send(channel.rank() ^ 1, arguments.data.part(0, 3));
  co_await channel.recv(channel.rank() ^ 1, arguments.data.part(1, 3));
  co_await out;
}

TEST(Folding, RanksDifferIfTheyWaitDifferentlyOrReadTheClock) {
  for (const auto run : {exchange_twice, exchange_after_a_look_at_the_clock}) {
    const Algorithm algorithm{.name = "mine", .run = run};
    EXPECT_EQ(classes_of_call("switch:hosts=16,bandwidth=1GB/s", Choice{algorithm}, 3000), 0);
  }
}

TEST(Folding, KeepsTheStagesOfAPipelineApart) {
  const Cluster cluster{"leaf-spine:leaves=4,hosts_per_leaf=8,spines=2,bandwidth=1GB/s"};
  const topology::Placement placement = topology::place(cluster, {});
  const sim::TransferStep receive{.from = -8, .size = {200'000}};
  const sim::TransferStep send{.to = 8, .size = {200'000}, .handle = 0};
  sim::JobPlan job{
      placement,
      {sim::RepeatStep{.counts = {3}, .steps = {receive, sim::ComputeStep{{1e-4}, 1}, send}}}};
  job.labels = {{"transfer"}, {"compute", true}};
  job.watched = {0, 13, 14};
  EXPECT_EQ(expect_folding_changes_nothing({cluster, {job}}), 4);
}

// Each host allreduces again and again, and meanwhile its ranks send to their neighbours or to the
// next host.
void expect_lone_calls(const std::string& host, bool to_neighbours, bool are_lone) {
  SCOPED_TRACE(fmt::format("{}, to neighbours: {}", host, to_neighbours));
  const Rank distance = to_neighbours ? 1 : 8;
  const Cluster cluster{"rails:hosts=4,bandwidth=400Gbps,host=dgx-h100"};
  const topology::Placement placement = topology::place(cluster, {});
  const sim::TransferStep shift{.split = to_neighbours ? 1U : 0U,
                                .to = distance,
                                .from = -distance,
                                .size = {3 << 20},
                                .handle = 0,
                                .periodic = true};
  const sim::RepeatStep calls{.counts = {40},
                              .steps = {sim::CallStep{0, 1}, sim::ComputeStep{{1e-5}, 2}}};
  sim::JobPlan job{placement, {sim::RepeatStep{.counts = {2}, .steps = {shift, calls}}}};
  job.labels = {{"shift"}, {"call"}, {"compute", true}};
  job.watched = {0, 13};
  sim::Split& hosts = job.splits.emplace_back();
  job.calls = {{.split = 1}};
  const topology::CostModel costs = host == "kernels"
                                        ? topology::CostModel{cluster.topology(), {{5e-6}}}
                                        : topology::CostModel{cluster.topology()};
  for (Rank first = 0; first < 32; first += 8) {
    std::vector<Rank> ranks(8);
    std::iota(ranks.begin(), ranks.end(), first);
    hosts.groups.push_back(&job.world->subset(ranks));
    for (Rank rank = 0; rank < 8; ++rank)
      hosts.members.push_back({static_cast<std::uint32_t>(first / 8), rank});
    job.calls[0].by_group.push_back({Choice{Collective::allreduce, "ring"}, costs, 1 << 18,
                                     element_of(Type::float32, Op::sum)});
  }
  const sim::Plan plan{cluster, {job}};
  EXPECT_GT(expect_folding_changes_nothing(plan), 0);
  const auto [messages, classes] = run_in_worker([&] {
    const sim::Run run = sim::run(plan);
    return std::array<std::uint64_t, 2>{run.simulated_messages, run.rank_classes};
  });
  EXPECT_EQ(messages, classes * (2 + (14 * (are_lone ? 1 : 80))));
}

TEST(Folding, SimulatesACallOnceOnlyIfItSharesNoLinkAndNoProcessor) {
  expect_lone_calls("kernels", /*to_neighbours=*/false, /*are_lone=*/true);
  expect_lone_calls("kernels", /*to_neighbours=*/true, /*are_lone=*/false);
  expect_lone_calls("processors", /*to_neighbours=*/false, /*are_lone=*/false);
}

}  // namespace
}  // namespace tutti::test
