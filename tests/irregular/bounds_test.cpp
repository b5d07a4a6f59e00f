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

std::vector<Faults> faults_to_try() {
  return {{"rails:hosts=2,host=dgx-h100,bandwidth=400Gbps", {"host1--leaf2", "host1.gpu2"}},
          {"switch:hosts=1,host=gh200-4,bandwidth=200Gbps", {"host0.gpu1--host0.gpu2"}},
          {"rails:hosts=2,host=gb200-nvl72,bandwidth=400Gbps", {"host1.gpu1", "host0--leaf0"}},
          {"torus:dims=3x3,bandwidth=400Gbps,uplink_bandwidth=50Gbps", {"router0--router1"}},
          {"leaf-spine:leaves=3,hosts_per_leaf=2,spines=2,bandwidth=10Gbps", {"leaf0--spine1"}}};
}

TEST(CutBounds, NeverFallAsACableSlowsAndFails) {
  for (const auto& [description, cables] : faults_to_try()) {
    for (const std::string& cable : cables) {
      for (const Collective collective : all_collectives) {
        const auto bound = [&, text = description](const std::string& fault) {
          return per_byte(Cluster{text, {fault}}, collective) * (1 + 1e-9);
        };
        const double intact = per_byte(Cluster{description}, collective);
        EXPECT_GE(bound("degrade=" + cable + ":50%"), intact) << cable << name_of(collective);
        // The detour round a GPU's link really does give the root of a gather a further way in.
        if (cable == "host1.gpu1" && has_root(collective) && has_blocks(collective)) continue;
        EXPECT_GE(bound("fail=" + cable), intact) << cable << name_of(collective);
      }
    }
  }
}

TEST(CutBounds, HoldForEveryAlgorithmAfterAFailure) {
  for (const Faults& faults : faults_to_try()) {
    for (const std::string& cable : faults.cables) {
      const Cluster cluster{faults.cluster, {"fail=" + cable}};
      const topology::Placement placement = topology::place(cluster, {});
      const Group group = placement.group();
      const std::size_t count = std::size_t{1 << 15} * placement.ranks();
      const std::string too_fast = run_in_worker([&] {
        std::string names;
        for (const Collective collective : {allreduce, allgather, broadcast, alltoall}) {
          const Seconds bound = lower_bound(cluster, placement, collective, {4 * count});
          for (const Algorithm* algorithm : algorithms_for(collective)) {
            const Choice choice{*algorithm};
            if (choice.refusal({collective, &group, count, {4}}).empty() &&
                run_call(cluster, placement, choice, count).seconds < (1 - 1e-6) * bound)
              names += algorithm->name + " ";
          }
        }
        return names;
      });
      EXPECT_EQ(too_fast, "") << faults.cluster << ", " << cable;
    }
  }
}

}  // namespace
}  // namespace tutti::test
