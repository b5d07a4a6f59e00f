// `forest`, rate-weighted channels and `auto` on damaged fabrics, against formulas.
#include <tutti/trial.hpp>

#include "algorithms/selection/selector.hpp"
#include "sim/model/wiring.hpp"
#include "tests/irregular/networks.hpp"

namespace tutti::test {
namespace {

using enum Collective;
using testing::AllOf;
using testing::Ge;
using testing::Le;

auto within(double optimum, double factor) { return AllOf(Ge(optimum), Le(factor * optimum)); }

TEST(Forest, MatchesTheSerialReferenceOnRandomGraphs) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const int hosts = 3 + static_cast<int>(seed);
    verify::Trial trial{{random_graph(hosts, seed), {.ranks_per_host = 2, .placement = "random"}}};
    // Some hosts have two ranks, and some only pass messages on.
    trial.setting.members = detail::shuffled<Rank>(std::size_t{2} * hosts, seed);
    trial.setting.members.resize(hosts + 1);
    trial.count = 1001;
    trial.root = hosts / 2;
    trial.per_rank_counts = seed % 2 == 1;
    trial.out_of_place = seed % 3 == 1;
    for (const Collective collective : {allreduce, reduce, broadcast, allgather, reduce_scatter}) {
      const std::vector<Choice> choices{{collective, "forest"},
                                        {collective, "forest:segment=1KiB"}};
      EXPECT_EQ(verify::run_trial(choices, trial), "") << to_string(trial);
    }
  }
}

TEST(Forest, FillsTheCablesOfTheWorstHostOfADamagedTorus) {
  const double others = long_vector * 15 / 16;
  for (const auto& [fault, rate] :
       {std::pair{"fail=h5--h6", 3e9}, {"degrade=h5--h6:25%", 3.25e9}}) {
    const Cluster cluster = from_yaml(torus_graph({4, 4}), {fault});
    for (const Collective collective : {allgather, reduce_scatter}) {
      const Timed result = timed(cluster, collective, "auto");
      EXPECT_EQ(result.chosen, "forest");
      EXPECT_THAT(result.seconds, within(others / rate, 1.1)) << fault;
    }
    EXPECT_THAT(timed(cluster, allreduce, "auto").seconds, Le(2 * others / rate)) << fault;
    for (const Collective collective : {broadcast, reduce})
      EXPECT_THAT(timed(cluster, collective, "auto").seconds, within(long_vector / rate, 1.2));
  }
}

TEST(Forest, LetsASlowHostSendAndReceiveTheVectorOnce) {
  for (const int host : {0, 5, 11}) {
    const Cluster cluster = generated(fmt::format(
        "leaf-spine:leaves=3,hosts_per_leaf=4,spines=4,host=ideal,degrade=host{}:25%", host));
    EXPECT_THAT(timed(cluster, allreduce, "auto").seconds, within(long_vector / 0.25e9, 1.1));
  }
}

TEST(Forest, MakesASlowGpuLinkNoCostlierThanAFailedOne) {
  for (const auto& [description, cable] :
       {std::pair{"switch:hosts=1,host=dgx-h100", "host0.gpu2"},
        {"rails:hosts=2,host=gb200-nvl72", "host1.gpu1"},
        {"switch:hosts=1,host=mi300x", "host0.gpu2--host0.gpu5"}}) {
    for (const Collective collective : {allreduce, allgather}) {
      const auto time = [&, text = description](const std::string& fault) {
        return timed(Cluster{text, {"bandwidth=400Gbps", fault}}, collective, "auto").seconds;
      };
      const double dead = time(fmt::format("fail={}", cable));
      for (const int percent : {25, 2})
        EXPECT_LE(time(fmt::format("degrade={}:{}%", cable, percent)), 1.05 * dead) << description;
    }
  }
}

bool is_planned(const Cluster& cluster, Collective collective, Rank ranks_per_host = 0) {
  const Group group = topology::place(cluster, {.ranks_per_host = ranks_per_host}).group();
  const Shape shape{collective, &group, 1 << 24, {4}};
  return selection::estimate_of({collective, "forest"}, selection::Teams::of(group), shape)
      .has_value();
}

TEST(Forest, IsPlannedForAnIntactFabricOnlyIfLinksWouldStayIdle) {
  for (const char* description :
       {"fat-tree:k=4", "rails:hosts=5,hosts_per_leaf=4,host=dgx-h100", "torus:dims=3x4",
        "dragonfly:groups=3,routers_per_group=2,hosts_per_router=2"}) {
    for (const Collective collective : {allreduce, allgather, broadcast, reduce})
      EXPECT_FALSE(is_planned(generated(description), collective)) << description;
  }
  const Cluster direct = from_yaml(torus_graph({6, 6}));
  EXPECT_TRUE(is_planned(direct, broadcast));
  EXPECT_FALSE(is_planned(direct, allreduce));
  const Cluster fast{"switch:hosts=4,bandwidth=800Gbps"};
  EXPECT_TRUE(is_planned(fast, broadcast, 3));
  EXPECT_FALSE(is_planned(fast, broadcast, 1));
  EXPECT_FALSE(is_planned(fast, allreduce, 3));
  EXPECT_TRUE(is_planned(Cluster{"switch:hosts=4,bandwidth=3200Gbps"}, allreduce, 8));
  EXPECT_FALSE(is_planned(Cluster{"switch:hosts=4,bandwidth=100Gbps"}, broadcast, 3));
}

TEST(Forest, IsAmongAllAlgorithmsOnlyWhereAutoConsidersIt) {
  const auto is_predicted = [](const char* cluster, const std::vector<std::string>& algorithms) {
    const CollectiveStudy study{.algorithms = algorithms, .sizes = {Bytes{1 << 16}}};
    const SizeResult result = predict(PlacedJob{generated(cluster)}, study).front();
    return std::ranges::count(result.algorithms, "forest", &AlgorithmResult::name) > 0;
  };
  EXPECT_FALSE(is_predicted("switch:hosts=33", {"all"}));
  EXPECT_TRUE(is_predicted("switch:hosts=33", {"all", "forest"}));
  EXPECT_TRUE(is_predicted("switch:hosts=32", {"all"}));
  EXPECT_TRUE(is_predicted("switch:hosts=33,degrade=host1:50%", {"all"}));
}

TEST(Forest, RefusesMoreRanksThanItCanPlanFor) {
  const Group group{Hierarchy{1025}};
  EXPECT_THAT(Choice(allgather, "forest").refusal({allgather, &group}),
              testing::HasSubstr("at most 1024 ranks"));
  const Choice choice{allreduce, "forest"};
  EXPECT_THAT(choice.refusal({allreduce, &group}), testing::HasSubstr("only for a damaged"));
  const Group damaged =
      topology::place(generated("switch:hosts=1025,degrade=host1:50%"), {}).group();
  EXPECT_EQ(choice.refusal({allreduce, &damaged}), "");
}

TEST(Channels, GetSharesThatFollowTheirAdapters) {
  const Cluster cluster =
      generated("rails:hosts=4,host=ideal,host.adapters=4,degrade=host1--leaf2:25%");
  const double sent = long_vector * 3 / 4;
  EXPECT_THAT(timed(cluster, allgather, "multi-ring").seconds, within(sent / 3.25e9, 1.01));
  EXPECT_THAT(timed(cluster, allgather, "multi-ring:shares=equal").seconds,
              within(sent / 1e9, 1.01));
  EXPECT_THAT(timed(cluster, allreduce, "multi-tree").seconds, Le(1.2 * 2 * long_vector / 3.25e9));
}

TEST(Channels, OfBucketFollowTheRatesOfTheirDimensions) {
  const Cluster cluster = from_yaml(torus_graph({5, 5}), {"degrade=h0--h1:25%"});
  // With equal shares, each half of an allreduce takes 6/25 of the vector over the slow cable.
  const double with_equal_shares = 2 * long_vector * 6 / 25 / 0.25e9;
  EXPECT_THAT(timed(cluster, allreduce, "bucket:shares=equal").seconds,
              within(0.999 * with_equal_shares, 1.05));
  EXPECT_LE(timed(cluster, allreduce, "bucket").seconds, 0.8 * with_equal_shares);
  EXPECT_LT(timed(cluster, allgather, "bucket").seconds, 0.95 * with_equal_shares / 2);
  std::string keys = torus_graph({3, 5});
  keys.insert(1, "degrade: 'h0--h1:25%', ");
  verify::Trial trial{{keys, {}, detail::shuffled<Rank>(15, 1)}};
  trial.count = 1001;
  for (const Collective collective : {allreduce, allgather, reduce_scatter})
    EXPECT_EQ(verify::run_trial(std::vector<Choice>{{collective, "bucket"}}, trial), "");
}

TEST(Channels, OnOneAdapterHideTheHandshakesOfARing) {
  // A block takes as long as its handshake and latency, so a plain ring idles half of the time.
  const Cluster cluster{
      "leaf-spine:leaves=4,hosts_per_leaf=4,spines=1,bandwidth=1GB/s,latency=350us"};
  EXPECT_THAT(timed(cluster, allgather, "auto").seconds, within(long_vector * 15 / 16 / 1e9, 1.4));
}

TEST(Channels, OfNcclKeepEqualShares) {
  const Cluster cluster = generated("rails:hosts=2,host=dgx-a100,degrade=host1--leaf2:25%");
  EXPECT_THAT(timed(cluster, allgather, "nccl").chosen, testing::HasSubstr("shares=equal"));
}

TEST(TorusInAGraph, IsFoundHoweverItIsNumbered) {
  const auto sides_of = [](const std::string& description) {
    std::vector<int> sides = topology::find_torus(from_yaml(description).topology()).sides;
    std::ranges::sort(sides);
    return sides;
  };
  using Sides = std::vector<int>;
  for (const Sides& sides : {Sides{7}, {3, 3}, {2, 3, 5}, {5, 6}, {2, 2, 2}})
    EXPECT_EQ(sides_of(torus_graph(sides, 3)), sides);
  EXPECT_EQ(sides_of(torus_graph({4, 5}, 1)), (Sides{2, 2, 5}));
  for (unsigned seed = 0; seed < 5; ++seed) EXPECT_EQ(sides_of(random_graph(12, seed)), Sides{});
  EXPECT_EQ(sides_of("{kind: graph, hosts: 'h[0-3]', bandwidth: 1GB/s, links: [[h0, 'h[1-3]'], "
                     "[h1, 'h[2-3]'], [h2, h3]]}"),
            Sides{});
}

TEST(TorusInAGraph, IsServedByBucketWithNoCopy) {
  const Cluster cluster = from_yaml(torus_graph({5, 5}, 2), {"host.copy_rate=1MB/s"});
  for (const Collective collective : {allgather, reduce_scatter}) {
    const Timed result = timed(cluster, collective, "auto");
    EXPECT_EQ(result.chosen, "bucket");
    EXPECT_THAT(result.seconds, within(0.999 * long_vector * 24 / 25 / 4e9, 1.01));
  }
}

}  // namespace
}  // namespace tutti::test
