// The samples in tests/formats/ keep opening, and results keep the fields that their samples have.
#include <fstream>
#include <regex>
#include <set>

#include "sim/model/network.hpp"
#include "sim/model/topology.hpp"
#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

std::string stored(const std::string& name) { return source_dir() / "tests/formats" / name; }

std::string among_samples(const std::string& command) {
  return "cd " + stored("") + " && " + command;
}

// Each is like `/rows/by_step/calls number`, whichever items of the lists have it.
std::set<std::string> typed_fields_of(const Json& document) {
  const std::regex index{"/[0-9]+(?=/|$)"};
  const Json flat = document.flatten();
  std::set<std::string> fields;
  for (const auto& field : flat.items()) {
    if (!field.value().is_null())
      fields.insert(std::regex_replace(field.key(), index, "") + " " + field.value().type_name());
  }
  return fields;
}

TEST(StoredResults, LoseNoFieldAndChangeNoType) {
  const TemporaryFolder folder;
  const std::string cluster = " --cluster switch:hosts=2,bandwidth=1GB/s";
  const std::vector<std::pair<std::string, std::string>> commands{
      // Some fields belong to estimates, and without these flags every case is exact.
      {"gpus", "run scenario-1-gpus.yaml --late 1=1us --max-messages 100000"},
      {"workloads", "run scenario-1-workloads.yaml"},
      {"design", "run scenario-1-design.yaml"},
      {"training", "run scenario-1-training.yaml"},
      {"profile", "profile recording-1"},
      {"steps", "validate --cluster cluster-1-switches.yaml --measured measured-steps-1.csv"},
      {"schedule", "schedule allgather --algorithms ring --sizes 2MB --output " +
                       (folder.path() / "ring.xml").string() + cluster},
      {"cluster", "cluster --cluster cluster-1-gpus.yaml --set sharp=true --set host.nvls=false"},
      {"audit",
       "audit --cluster leaf-spine:leaves=3,hosts_per_leaf=2,spines=1,bandwidth=1GB/s,"
       "host.adapters=2,degrade=host0--leaf0#1:25%,fail=host3--leaf1#2"},
      {"validation", "validate --measured measurements-1.csv" + cluster},
      {"calibration", "calibrate --measured measurements-1.csv" + cluster},
      {"verification", "verify allreduce --algorithms ring --ranks 2 --counts 4"},
      {"tuning", "tune allreduce --algorithms ring --sizes 8B --output " +
                     (folder.path() / "job.tuning").string() + cluster}};
  for (const auto& [name, command] : commands) {
    if (sanitized && name == "calibration") continue;  // a fit takes thousands of simulations
    const Json promised = Json::parse(std::ifstream{stored("results-1-" + name + ".json")});
    const std::set<std::string> given = typed_fields_of(json_of(among_samples("tutti " + command)));
    for (const std::string& field : typed_fields_of(promised))
      EXPECT_TRUE(given.contains(field)) << name << ": " << field;
  }
}

TEST(StoredResults, OfAValidationServeAsItsMeasurements) {
  const auto times_in = [](const std::string& file) {
    return column_of<double>(
        rows_of(among_samples("tutti validate --cluster switch:hosts=2,bandwidth=1GB/s "
                              "--ranks-per-host 2 --measured " +
                              file)),
        "measured_seconds");
  };
  const std::vector times{31e-6, 16e-6, 42e-6, 29e-6, 660e-6, 880e-6, 41e-3, 56e-3};
  EXPECT_THAT(times_in("measurements-1.csv"), Pointwise(DoubleNear(1e-12), times));
  EXPECT_THAT(times_in("results-1-validation.json"), Pointwise(DoubleNear(1e-12), times));
}

TEST(StoredScenario, OfGpusMeansWhatItDid) {
  const Json rows = rows_of(among_samples("tutti run scenario-1-gpus.yaml"));
  ASSERT_EQ(rows.size(), 8);
  // Of the hosts on offer, only these two share a GPU fabric.
  EXPECT_EQ(rows[0].at("hostlist"), "host[2-3]");
  EXPECT_EQ(rows[1].at("protocol"), "ll");
  // 1 MB over one of a GPU's two links, and over a cable between routers.
  EXPECT_THAT(column_of<double>(Json(rows.begin() + 2, rows.begin() + 5), "seconds"),
              Pointwise(DoubleNear(1e-9), std::vector{1e6 / 2e9, 1e6 / 500e6, 1e6 / 250e6}));
  // 511 steps of 1 KB.
  EXPECT_NEAR(rows[5].at("seconds"), 511e-6, 1e-9);
}

TEST(StoredScenario, OfADesignStudyMeansWhatItDid) {
  const Json rows = rows_of(among_samples("tutti run scenario-1-design.yaml"));
  ASSERT_EQ(rows.size(), 8);
  // Four leaves and two spines, eight cables to hosts and eight between switches.
  EXPECT_EQ(rows[0].at("cost"), (6 * 1000) + (16 * 10) + (8 * 100));
  EXPECT_EQ(rows[3].at("failed_cables"), 1);
  EXPECT_EQ(rows[3].at("draws"), 2);
  // A chain of 7 hops passes on 4 segments of 250 KB, or one of 1 MB.
  EXPECT_NEAR(rows[4].at("seconds"), (7 + 3) * 250e-6, 1e-9);
  EXPECT_NEAR(rows[5].at("seconds"), 7e-3, 1e-9);
  // The stored schedule swaps two blocks of 1 MB.
  EXPECT_NEAR(rows[7].at("seconds"), 1e-3, 1e-9);
}

TEST(StoredSteps, KeepTheirTimesAndOutcomes) {
  const Json rows = rows_of(among_samples(
      "tutti validate --cluster calibrated-cluster-1-steps.yaml --measured measured-steps-1.csv"));
  EXPECT_EQ(rows.at(1).at("measured_seconds"), 0.2);
  EXPECT_THAT(column_of<bool>(rows, "measured_fits"), ElementsAre(true, true, false, true));
}

TEST(StoredCluster, WithReducingSwitchesAndFittedComputeKeepsItsValues) {
  const Cluster cluster{stored("calibrated-cluster-1-steps.yaml")};
  // Each of two groups has two leaves and a spine.
  EXPECT_EQ(cluster.switches(), 2 * (2 + 1));
  const topology::GpuModel& gpus = topology::host_model(cluster).gpus;
  EXPECT_TRUE(gpus.reduces_in_switch);
  EXPECT_EQ(gpus.memory.value, std::uint64_t{40} << 30);
  EXPECT_DOUBLE_EQ(gpus.fp8_flops, 1e15);
  EXPECT_DOUBLE_EQ(gpus.compute.memory, 0.7236);
  EXPECT_DOUBLE_EQ(gpus.compute.launch.value, 888.01e-6);
}

TEST(StoredCluster, WithFittedNvlsStillFitsItsLog) {
  const Json answer =
      json_of(among_samples("tutti validate --cluster calibrated-cluster-1-nvls.yaml --measured " +
                            (source_dir() / "examples/logs/small-jobs.log").string()));
  // As the file's own heading says.
  EXPECT_NEAR(answer.at("summary").at("worst_error"), 0.019, 0.01);
}

TEST(StoredCluster, OfGpusKeepsEveryKey) {
  const Cluster cluster{stored("cluster-1-gpus.yaml")};
  EXPECT_EQ(cluster.gpus(), 16);
  // Each of two rails has two leaves, with four cables down and two up, and two spines.
  EXPECT_EQ(cluster.switches(), 2 * (2 + 2));
  EXPECT_EQ(cluster.cables(), 2 * 2 * (4 + 2));
  EXPECT_EQ(cluster.topology().routing, topology::RoutingPolicy::adaptive);

  const topology::HostModel& host = topology::host_model(cluster);
  EXPECT_EQ(host.stripe, 2);
  EXPECT_EQ(host.gpus.domain, 2);
  EXPECT_DOUBLE_EQ(host.gpus.bandwidth.value, 10e9);
  EXPECT_DOUBLE_EQ(host.gpus.latency.value, 2e-6);
  EXPECT_DOUBLE_EQ(host.overhead.time({64 << 10}).value, 3e-6);
  EXPECT_DOUBLE_EQ(host.overhead_of(/*through_memory=*/true).time({8}).value, 100e-9);
  EXPECT_DOUBLE_EQ(host.call_overhead.time({1 << 20}).value, 5e-6);
  EXPECT_DOUBLE_EQ(host.reduce_rate.time({10'000'000}).value, 1e-3);
  EXPECT_DOUBLE_EQ(host.copy_rate.time({30'000'000}).value, 1e-3);
  EXPECT_DOUBLE_EQ(host.nccl.peer.value, 7e-6);
  std::vector<double> efficiencies;
  for (const auto& protocols : host.nccl.costs) {
    for (const topology::nccl::Costs& costs : protocols) {
      // The sample's times rise by a microsecond from one entry to the next.
      const double rise = 1e-6 * static_cast<double>(efficiencies.size());
      EXPECT_THAT(
          (std::vector{costs.base.value, costs.gpu_hop.value, costs.network_hop.value}),
          Pointwise(DoubleNear(1e-12), std::vector{11e-6 + rise, 1e-6 + rise, 2e-6 + rise}));
      efficiencies.push_back(costs.efficiency);
    }
  }
  EXPECT_THAT(efficiencies, ElementsAre(0.4, 0.8, 0.9, 0.3, 0.6, 0.7));
}

TEST(StoredCluster, WithFittedCurvesStillFitsItsMeasurements) {
  const Json answer = json_of(among_samples(
      "tutti validate --cluster calibrated-cluster-1-curves.yaml --measured measurements-1.csv"));
  // As the file's own heading says.
  EXPECT_NEAR(answer.at("summary").at("worst_error"), 0.061, 0.01);
}

TEST(StoredCluster, WithFittedGpusKeepsItsValues) {
  const Cluster cluster{stored("calibrated-cluster-1-gpus.yaml")};
  const topology::HostModel& host = topology::host_model(cluster);
  EXPECT_EQ(cluster.gpus(), 64);
  EXPECT_NEAR(cluster.topology().efficiency, 0.889, 0.001);
  EXPECT_NEAR(host.gpus.bandwidth.value, 346e9, 1e9);
  EXPECT_NEAR(host.nccl.costs[1][2].efficiency, 0.892, 0.001);
}

}  // namespace
}  // namespace tutti::test
