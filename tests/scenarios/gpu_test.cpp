// Predictions for GPUs, rails, stripes and adaptive routing, against arithmetic.
#include <fmt/core.h>

#include <random>
#include <tutti/bisection.hpp>
#include <tutti/predict.hpp>

#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using enum Collective;
using testing::HasSubstr;

constexpr Bytes gibibyte{1 << 30};

SizeResult predicted_on(const std::string& cluster, Collective collective,
                        const std::string& algorithm, Bytes size,
                        const Job& job = {.ranks_per_host = 0}) {
  return predict(PlacedJob{Cluster{cluster}, job}, {collective, {algorithm}, {size}}).at(0);
}

/// In GB/s.
double bus_rate(const std::string& cluster, Collective collective, const std::string& algorithm,
                Bytes size = gibibyte, const Job& job = {.ranks_per_host = 0}) {
  return predicted_on(cluster, collective, algorithm, size, job)
             .algorithms.at(0)
             .prediction.value()
             .busbw.value /
         1e9;
}

BisectionSummary bisection_on(const std::string& cluster, const char* pattern,
                              BisectionMethod method, Rank ranks_per_host = 1) {
  const BisectionStudy study{.patterns = {parse_traffic_pattern(pattern)},
                             .methods = {method},
                             .sizes = {{16 << 20}},
                             .rounds = 5};
  return predict_bisection(PlacedJob{Cluster{cluster}, {.ranks_per_host = ranks_per_host}}, study)
      .at(0)
      .summary;
}

auto near_rate(double expected, double tolerance = 0.01) {
  return testing::DoubleNear(expected, tolerance * expected);
}

TEST(Adapters, MultiRingReachesTheirSum) {
  const std::string rails = "rails:hosts=4,bandwidth=80Gbps,host=ideal,host.adapters=4";
  for (const Collective collective : {allreduce, allgather, reduce_scatter, broadcast, reduce}) {
    for (const Job& job :
         {Job{}, Job{.ranks_per_host = 4}, Job{.ranks_per_host = 3, .placement = "random"}}) {
      EXPECT_THAT(bus_rate(rails, collective, "multi-ring", {256 << 20}, job),
                  near_rate(40, has_root(collective) ? 0.05 : 0.01))
          << name_of(collective) << job.ranks_per_host;
    }
  }
  EXPECT_THAT(bus_rate(rails, allreduce, "ring"), near_rate(10));
  EXPECT_THAT(bus_rate(rails + ",fail=host1--leaf2", allreduce, "multi-ring"), near_rate(30));
}

TEST(Adapters, OneRankStripesOverThem) {
  for (const int stripe : {2, 8}) {
    const std::string cluster = fmt::format(
        "leaf-spine:leaves=1,hosts_per_leaf=4,spines=1,bandwidth=80Gbps,host=ideal,host.adapters=8,"
        "host.stripe={}",
        stripe);
    EXPECT_THAT(bus_rate(cluster, allreduce, "ring"), near_rate(10 * stripe));
    EXPECT_THAT(bisection_on(cluster, "two-way", BisectionMethod::static_load).ebb.value,
                near_rate(10e9 * stripe));
  }
}

TEST(Adapters, AFlowBetweenRailsThatDoNotMeetCrossesItsHost) {
  const std::string rails = "rails:hosts=2,bandwidth=400Gbps,cross_rail=false,host=ideal,";
  for (const char* host :
       {"host.adapters=2,host.memory_bandwidth=1GB/s", "host.gpus=2,host.gpu_bandwidth=1GB/s"}) {
    for (const BisectionMethod method : {BisectionMethod::simulate, BisectionMethod::static_load}) {
      EXPECT_THAT(bisection_on(rails + host, "stride:2", method, 2).ebb.value, near_rate(50e9))
          << host;
      EXPECT_LE(bisection_on(rails + host, "stride:1", method, 2).ebb.value, 1e9) << host;
    }
  }
}

TEST(Adapters, RailAlignedAlltoallSparesTheSpines) {
  const auto on_spines = [](const std::string& algorithm) {
    const SizeResult at = predicted_on("rails:hosts=2,bandwidth=400Gbps,host=dgx-h100", alltoall,
                                       algorithm, {16 << 20});
    return at.algorithms[0].prediction.value().bytes_by_level.at(2).bytes;
  };
  EXPECT_EQ(on_spines("rail-aligned"), 0);
  // Each of 16 ranks sends 1 MiB to 7 on other rails, up and down.
  EXPECT_EQ(on_spines("direct"), 16 * 7 * 2 << 20);
}

TEST(Torus, BucketUsesAllFourPorts) {
  const std::string torus = "torus:dims=8x8,bandwidth=320Gbps,uplink_bandwidth=80Gbps,host=ideal";
  EXPECT_THAT(bus_rate(torus, allreduce, "ring", {64 << 20}), near_rate(10, 0.03));
  for (const Collective collective : {allreduce, allgather, reduce_scatter}) {
    EXPECT_THAT(bus_rate(torus, collective, "bucket", {64 << 20}, {.placement = "random"}),
                near_rate(40, 0.03));
  }
}

TEST(AdaptiveRouting, FillsAFatTreeAndGoesRoundADragonfly) {
  const std::string dragonfly =
      "dragonfly:groups=9,routers_per_group=4,hosts_per_router=2,bandwidth=80Gbps";
  for (const BisectionMethod method : {BisectionMethod::simulate, BisectionMethod::static_load}) {
    EXPECT_GE(bisection_on("fat-tree:k=6,bandwidth=80Gbps,routing=adaptive", "two-way", method)
                  .ebb_fraction,
              0.97);
    // Minimal routes put a group's eight flows on one cable.
    EXPECT_THAT(bisection_on(dragonfly, "stride:8", method).ebb.value, near_rate(10e9 / 8));
    EXPECT_GE(bisection_on(dragonfly + ",routing=adaptive", "stride:8", method).ebb.value,
              2.5 * 10e9 / 8);
  }
}

TEST(AdaptiveRouting, SharesWhatIsLeftOfTheUplinks) {
  const std::string cluster =
      "leaf-spine:leaves=2,hosts_per_leaf=4,spines=4,bandwidth=80Gbps,routing=adaptive,degrade="
      "spine0:50%,fail=spine1";
  EXPECT_THAT(bisection_on(cluster, "stride:4", BisectionMethod::simulate).ebb.value,
              near_rate(25e9 / 4));
}

TEST(Gpus, MultiRingUsesEveryLinkOfAMesh) {
  for (const int gpus : {4, 7, 8}) {
    const std::string mesh = fmt::format(
        "switch:hosts=1,bandwidth=1Gbps,host=ideal,host.gpus={},host.gpu_fabric=mesh,host.gpu_"
        "bandwidth=84GB/s",
        gpus);
    EXPECT_THAT(bus_rate(mesh, allreduce, "ring"), near_rate(84.0 / (gpus - 1)));
    EXPECT_THAT(bus_rate(mesh, allreduce, "multi-ring"), near_rate(84));
  }
}

TEST(Gpus, MultiTreeSendsEachByteOnceBetweenTwoHostsAndTwiceAmongMore) {
  for (const int hosts : {2, 8, 11}) {
    const std::string cluster =
        fmt::format("rails:hosts={},bandwidth=80Gbps,host=ideal,host.gpus=2", hosts);
    const SizeResult at = predicted_on(cluster, allreduce, "multi-tree", {std::uint64_t{4} << 30});
    EXPECT_THAT(at.algorithms[0].prediction.value().algbw.value,
                near_rate(hosts == 2 ? 20e9 : 10e9, 0.05))
        << hosts;
  }
}

TEST(Gpus, NoAlgorithmBeatsTheLowerBound) {
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
  const auto from = [&](unsigned least, unsigned most) {
    return least + (random() % (most - least + 1));
  };
  for (int round = 0; round < (sanitized ? 3 : 24); ++round) {
    const unsigned adapters = from(2, 3);
    std::string keys = fmt::format(
        "rails:hosts_per_leaf=2,bandwidth=80Gbps,host.adapters={},hosts={}", adapters, from(1, 4));
    const unsigned gpus = from(2, 4);
    keys += fmt::format(",host.gpus={},host.gpu_domain={}", gpus, from(1, 2));
    keys += fmt::format(",host.gpu_bandwidth={}GB/s", from(5, 40));
    for (const char* key :
         {",host.gpu_fabric=mesh", ",cross_rail=false", ",routing=adaptive", ",host.stripe=2"})
      keys += from(0, 2) == 0 ? key : "";
    if (round % 8 == 4) keys += ",sharp=true";
    if (round % 12 < 8 && keys.find("mesh") == std::string::npos) keys += ",host.nvls=true";
    keys += std::array{"", ",fail=host0.gpu1", ",fail=host0--leaf1"}[from(0, 2)];
    const PlacedJob job{
        Cluster{keys}, {.ranks_per_host = static_cast<Rank>(from(1, gpus)), .placement = "random"}};
    const Collective collective = std::array{allreduce, alltoall, allgather, broadcast}[round % 4];
    const SizeResult at = predict(job, {collective, {"all", "nccl"}, {{1 << 20}}}).at(0);
    for (const AlgorithmResult& each : at.algorithms) {
      if (!each.prediction) continue;
      EXPECT_GE(each.prediction->seconds.value * (1 + 1e-9), at.lower_bound.value)
          << keys << ' ' << each.name;
    }
  }
}

TEST(Nccl, PaysItsLatenciesForAShortAllreduce) {
  const std::string cluster = "rails:hosts=4,bandwidth=400Gbps,latency=500ns,host=dgx-h100";
  const auto microseconds = [&](const std::string& choice) {
    return 1e6 * predicted_on(cluster, allreduce, choice, {128})
                     .algorithms[0]
                     .prediction.value()
                     .seconds.value;
  };
  EXPECT_THAT(microseconds("nccl:algorithm=ring,protocol=ll"),
              near_rate(6.6 + (6 * 2.7) + (56 * 1.0), 0.05));
  EXPECT_THAT(microseconds("nccl:algorithm=tree,protocol=simple"),
              near_rate(8.4 + (4 * 14) + (14 * 4.0), 0.05));
}

TEST(Nccl, GoesFromATreeWithLlToARingWithSimple) {
  const Json rows = rows_of(
      "tutti predict allreduce --cluster rails:hosts=4,bandwidth=400Gbps,host=dgx-h100 "
      "--algorithms nccl --sizes 1KiB,8GiB");
  EXPECT_THAT(column_of<std::string>(rows, "chosen"),
              testing::ElementsAre("multi-tree:channels=1", "multi-ring:channels=8,adapters=same"));
  EXPECT_THAT(column_of<std::string>(rows, "protocol"), testing::ElementsAre("ll", "simple"));
  EXPECT_EQ(rows[0]["ranks"], 32);
}

// The measurements are those of xxrjun/nccl-tests-cluster and of Oracle's GB200 guide.
TEST(Nccl, IsNearPublishedRunsWithAPresetAlone) {
  if (sanitized) GTEST_SKIP() << "too slow under a sanitizer";
  EXPECT_THAT(bus_rate("rails:hosts=10,bandwidth=400Gbps,host=dgx-h100", allreduce, "nccl"),
              near_rate(347, 0.12));
  const std::string racks = "rails:bandwidth=400Gbps,host=gb200-nvl72,host.gpu_domain=16,hosts=";
  constexpr Bytes size{std::uint64_t{8} << 30};
  const SizeResult at = predicted_on(racks + "32", allreduce, "nccl", size);
  EXPECT_THAT(at.algorithms[0].prediction.value().seconds.value, near_rate(21.3e-3, 0.2));
  for (const auto& [hosts, measured] : {std::pair{"16", 623.0}, {"32", 89.7}, {"48", 62.5}}) {
    EXPECT_THAT(measured / bus_rate(racks + hosts, alltoall, "nccl", size), near_rate(1, 0.25));
  }
}

TEST(Nccl, SaysWhatItCannotDo) {
  const std::string on_gpus =
      " --sizes 1KiB --cluster rails:hosts=1,bandwidth=400Gbps,host=dgx-h100 --algorithms nccl";
  EXPECT_THAT(prose_of("tutti predict scan" + on_gpus), HasSubstr("NCCL has no scan"));
  EXPECT_THAT(prose_of("tutti predict allgather" + on_gpus + ":algorithm=tree"),
              HasSubstr("only for allreduce"));
  EXPECT_THAT(prose_of("tutti predict allreduce" + on_gpus + " --set host=typical"),
              HasSubstr("no GPUs"));
  EXPECT_THAT(refusal_of("tutti predict allreduce" + on_gpus + ":protocol=ll129"),
              HasSubstr("ll128"));
  EXPECT_THAT(refusal_of("tutti verify allreduce --algorithms nccl"),
              HasSubstr("only be predicted"));
}

}  // namespace
}  // namespace tutti::test
