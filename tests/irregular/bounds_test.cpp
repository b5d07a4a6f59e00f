// Lower bounds from cuts, against enumeration, formulas and the simulator.
#include <bit>
#include <tutti/registry.hpp>

#include "sim/model/bound.hpp"
#include "sim/model/graph_algorithms.hpp"
#include "tests/irregular/networks.hpp"
#include "tests/support/plans.hpp"

namespace tutti::test {
namespace {

using enum Collective;

double per_byte(const Cluster& cluster, Collective collective) {
  const topology::LowerBound bound{cluster, topology::place(cluster, {}), collective};
  constexpr std::uint64_t huge = std::uint64_t{1} << 50U;
  return bound.at({huge}).value / huge;
}

TEST(CutBounds, AreTheWorstOfAllCuts) {
  constexpr int hosts = 9;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Cluster cluster = from_yaml(random_graph(hosts, seed));
    double gathering = 0;
    double gathering_at_root = 0;
    double spreading = 0;
    for (unsigned inside = 1; inside + 1 < 1U << hosts; ++inside) {
      double capacity = 0;
      for (const topology::Cable& cable : cluster.topology().cables) {
        if (((inside >> cable.a) & 1U) != ((inside >> cable.b) & 1U))
          capacity += cable.bandwidth.value;
      }
      const double time = std::popcount(inside) / capacity / hosts;
      gathering = std::max(gathering, time);
      if (inside % 2 == 0) gathering_at_root = std::max(gathering_at_root, time);
      spreading = std::max(spreading, 1 / capacity);
    }
    EXPECT_NEAR(per_byte(cluster, allgather) / gathering, 1, 1e-6) << seed;
    EXPECT_NEAR(per_byte(cluster, gather) / gathering_at_root, 1, 1e-6) << seed;
    EXPECT_NEAR(per_byte(cluster, broadcast) / spreading, 1, 1e-6) << seed;
  }
}

TEST(CutBounds, SeeTheCablesBetweenTheRoutersOfATorus) {
  const Cluster torus{"torus:dims=4x4,bandwidth=100GB/s,uplink_bandwidth=1GB/s,host=ideal"};
  EXPECT_NEAR(per_byte(torus, allgather) * 1e9, 15.0 / 16 / 4, 1e-6);
  EXPECT_NEAR(per_byte(torus, allreduce) * 1e9, 2 * 15.0 / 16 / 4, 1e-6);
  EXPECT_NEAR(per_byte(torus, alltoall) * 1e9, 8.0 * 8 / 16 / 8, 1e-6);
}

struct Faults {
  std::string cluster;
  std::vector<std::string> cables;
};

// Some have GPU links that are slower than the host's memory, or than an adapter.
std::vector<Faults> faults_to_try() {
  return {{"rails:hosts=2,host=dgx-h100,bandwidth=400Gbps", {"host1--leaf2", "host1.gpu2"}},
          {"switch:hosts=1,host=gh200-4,bandwidth=200Gbps", {"host0.gpu1--host0.gpu2"}},
          {"switch:hosts=1,host=mi300x,bandwidth=200Gbps", {"host0.gpu0--host0.gpu2"}},
          {"switch:hosts=1,host.gpus=4,bandwidth=200Gbps", {"host0.gpu0", "host0.gpu3"}},
          {"rails:hosts=2,host=gb200-nvl72,bandwidth=400Gbps", {"host1.gpu1", "host0--leaf0"}},
          {"torus:dims=3x3,bandwidth=400Gbps,uplink_bandwidth=50Gbps", {"router0--router1"}},
          {"leaf-spine:leaves=3,hosts_per_leaf=2,spines=2,bandwidth=10Gbps", {"leaf0--spine1"}}};
}

// Here a detour would be faster than the link that it replaces.
std::vector<Faults> faults_of_weak_gpu_links() {
  const std::string weak = "rails:bandwidth=400Gbps,host.gpus=2,host.gpu_bandwidth=10GB/s,";
  return {{weak + "hosts=1", {"host0.gpu1"}},
          {weak + "hosts=1,host.gpu_fabric=mesh", {"host0.gpu1"}},
          {weak + "hosts=2,host.gpu_domain=2,latency=50ns", {"host1.gpu0", "gpu-switch0"}},
          {"switch:hosts=1,host=a100-4,bandwidth=200Gbps", {"host0.gpu1"}}};
}

// Each fault in turn must leave the bounds of all collectives at least as high as the one before.
void expect_rising_bounds(const std::string& description, const std::vector<std::string>& faults) {
  Cluster before{description};
  for (const std::string& fault : faults) {
    const Cluster after{description, {fault}};
    for (const Collective collective : all_collectives) {
      for (const Bytes size : {Bytes{64}, Bytes{64 << 10}, Bytes{1 << 30}}) {
        const auto bound = [&](const Cluster& cluster) {
          return lower_bound(cluster, topology::place(cluster, {}), collective, size).value;
        };
        EXPECT_GE(bound(after) * (1 + 1e-9), bound(before))
            << description << ", " << fault << ", " << name_of(collective) << " " << size.value;
      }
    }
    before = after;
  }
}

TEST(CutBounds, NeverFallAsACableSlowsAndFails) {
  for (const auto& [description, cables] : faults_to_try()) {
    for (const std::string& cable : cables) {
      const std::string slow = "degrade=" + cable;
      expect_rising_bounds(description,
                           {slow + ":50%", slow + ":25%", slow + ":1%", "fail=" + cable});
    }
  }
  for (const auto& [description, cables] : faults_of_weak_gpu_links()) {
    for (const std::string& cable : cables) {
      expect_rising_bounds(description, {"degrade=" + cable + ":50%"});
      expect_rising_bounds(description, {"fail=" + cable});
    }
  }
}

// The names of the algorithms that beat the bound.
std::string too_fast_on(const Cluster& cluster) {
  const topology::Placement placement = topology::place(cluster, {});
  const Group group = placement.group();
  return run_in_worker([&] {
    std::string names;
    for (const Collective collective : {allreduce, allgather, broadcast, gather, alltoall}) {
      for (const std::size_t block : {1, 1 << 15}) {
        const std::size_t count = block * placement.ranks();
        const Seconds bound = lower_bound(cluster, placement, collective, {4 * count});
        for (const Algorithm* algorithm : algorithms_for(collective)) {
          const Choice choice{*algorithm};
          if (choice.refusal({collective, &group, count, {4}}).empty() &&
              run_call(cluster, placement, choice, count).seconds < (1 - 1e-6) * bound)
            names += fmt::format("{} {} of {}; ", name_of(collective), algorithm->name, count);
        }
      }
    }
    return names;
  });
}

TEST(CutBounds, HoldForEveryAlgorithmAfterAFault) {
  for (const std::vector<Faults>& list : {faults_to_try(), faults_of_weak_gpu_links()}) {
    for (const auto& [description, cables] : list) {
      for (const std::string& cable : cables) {
        for (const std::string& fault : {"fail=" + cable, "degrade=" + cable + ":5%"})
          EXPECT_EQ(too_fast_on(Cluster{description, {fault}}), "") << description << ", " << fault;
      }
    }
  }
}

}  // namespace
}  // namespace tutti::test
