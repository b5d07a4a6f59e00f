#include <cereal/types/optional.hpp>
#include <tutti/simulate.hpp>

#include "scenarios/present/calibration/calibration.hpp"
#include "sim/formats/load.hpp"
#include "sim/model/network.hpp"
#include "tests/scenarios/folder.hpp"

namespace tutti::scenarios {

// NOLINTBEGIN(misc-use-internal-linkage): cereal finds these by their arguments' namespace
template <class Archive>
void serialize(Archive& archive, Sample& sample) {
  archive(sample.size.value, sample.seconds.value);
}
template <class Archive>
void serialize(Archive& archive, TimeLine& line) {
  archive(line.start.value, line.rate.value, line.samples);
}
template <class Archive>
void serialize(Archive& archive, PathProbe& path) {
  archive(path.from, path.to, path.one_way, path.overhead.value, path.burst.value, path.calls);
}
template <class Archive>
void serialize(Archive& archive, Probes& all) {
  archive(all.hosts, all.host_count, all.between_hosts, all.within_host, all.whole_host,
          all.whole_host_ranks, all.reduction, all.copy);
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace tutti::scenarios

namespace tutti::test {
namespace {

using scenarios::Sample;
using scenarios::TimeLine;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Sample> line_of(double start, double rate) {
  std::vector<Sample> samples;
  for (std::uint64_t size = 8; size <= 4 << 20; size *= 2)
    samples.push_back({{size}, {start + (static_cast<double>(size) / rate)}});
  return samples;
}

TEST(ProbeLine, RecoversALine) {
  const TimeLine fit = scenarios::fit_line(line_of(20e-6, 1e7));
  EXPECT_NEAR(fit.rate.value, 1e7, 1);
  EXPECT_NEAR(fit.start.value, 20e-6, 1e-12);
}

TEST(ProbeLine, IsNotMovedByABurstOrOneSlowSample) {
  std::vector<Sample> samples = line_of(20e-6, 1e7);
  for (Sample& sample : samples)
    sample.seconds.value -= std::min<double>(sample.size.value, 8000) / 1e7;
  samples.back().seconds.value *= 2;
  const TimeLine fit = scenarios::fit_line(samples);
  EXPECT_NEAR(fit.rate.value, 1e7, 1);
}

class Calibrate : public InFolder {
 protected:
  // A simulated job has no noise, so calibrating it must give back the cluster that it ran on.
  Cluster calibrated_in_simulation(const Job& job, const topology::DescribedCluster* base) const {
    // A simulation cannot start another, so the probes come back to be fitted.
    const auto run = simulate(truth, job, [&](Communicator& world) {
      return scenarios::probe(world, {{8}, {2 << 20}, {3 << 20}, {4 << 20}});
    });
    scenarios::Probes probes = run.results[0];
    // Only these two time the machine that runs the test.
    probes.reduction = scenarios::fit_line(line_of(0, 5e9));
    probes.copy = scenarios::fit_line(line_of(0, 3e9));
    const auto fitted = scenarios::calibrate(probes, base != nullptr ? &base->cluster : nullptr);
    return Cluster{folder.write(
        "calibrated.yaml",
        answer_of(probes, fitted, base != nullptr ? &base->keys : nullptr, "simulated").file)};
  }

  std::string layout = "leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=1Gbps";
  Cluster truth{
      layout,
      {"efficiency=0.8", "latency=40us", "host.overhead=15us", "host.copy_rate=3GB/s",
       "host.reduce_rate=5GB/s", "host.memory_bandwidth=4GB/s", "host.memory_latency=7us"}};
};

TEST_F(Calibrate, GivesBackTheClusterThatItRanOn) {
  const topology::DescribedCluster plan = topology::load_cluster(layout);
  const Cluster found =
      calibrated_in_simulation({.ranks_per_host = 2, .placement = "scattered"}, &plan);
  EXPECT_EQ(found.switches(), 3);
  EXPECT_NEAR(topology::link(found, 0).goodput.value, 1e8, 1e5);
  EXPECT_NEAR(topology::link(found, 0).latency.value, 40e-6, 1e-6);
  const topology::HostModel& host = topology::host_model(found);
  EXPECT_NEAR(host.overhead.best().value, 15e-6, 0.5e-6);
  EXPECT_NEAR(host.copy_rate.best().value, 3e9, 3e7);
  EXPECT_NEAR(host.memory_bandwidth.value, 4e9, 4e7);
  EXPECT_NEAR(host.memory_latency.value, 7e-6, 1e-6);
}

TEST_F(Calibrate, WithoutADescriptionHostsShareOneSwitch) {
  const Cluster found = calibrated_in_simulation({}, nullptr);
  EXPECT_EQ(found.hosts(), 4);
  EXPECT_EQ(found.switches(), 1);
  EXPECT_NEAR(topology::link(found, 0).goodput.value, 1e8, 1e5);
  EXPECT_THAT(read("calibrated.yaml"), HasSubstr("does not discover"));
}

TEST_F(Calibrate, ARealJobWritesAFileThatPredictionsTake) {
  for (const std::string transport : {"shm", "tcp"}) {
    const Json rows =
        rows_of(here("tutti launch -n 2 --no-label -- tutti calibrate --sizes 8B..128KiB --factor "
                     "16 --output c.yaml --transport " +
                     transport));
    EXPECT_THAT(column_of<std::string>(rows, "probe"),
                ElementsAre("within-host", "whole-host", "reduction", "copy"));
    EXPECT_THAT(read("c.yaml"), HasSubstr("worst error"));
    const Json answer = json_of(here("tutti predict barrier --cluster c.yaml --ranks-per-host 2"));
    EXPECT_FALSE(answer["cluster"]["assumed"].contains("host.overhead"));
    EXPECT_GT(answer["rows"][0]["seconds"], 0);
  }
}

TEST_F(Calibrate, MeasuresTheEmulatedLinkAndNotLoopback) {
  if (!can_emulate()) GTEST_SKIP() << "no shaped network namespaces here, or a sanitizer";
  const Json rows = rows_of(
      "tutti launch --emulate --cluster switch:hosts=2,bandwidth=20Mbps --no-label -- "
      "tutti calibrate --sizes 8B,64KiB,256KiB");
  ASSERT_EQ(rows[0]["probe"], "between-hosts");
  // Load can only slow a sample. benchmarks/accuracy.sh has the exact figure.
  EXPECT_GT(rows[0]["samples"][2]["seconds"], (262144 - 8000) / 2.5e6);
}

TEST_F(Calibrate, Version1FilesStillOpen) {
  const Cluster cluster{sample("calibrated-cluster-1.yaml")};
  EXPECT_EQ(cluster.hosts(), 2);
  EXPECT_NEAR(topology::link(cluster, 0).goodput.value, 12e6, 0.5e6);
}

TEST_F(Calibrate, RefusesWhatCannotBeFitted) {
  EXPECT_THAT(refusal_of("tutti calibrate"), HasSubstr("at least two ranks"));
  EXPECT_THAT(refusal_of("tutti calibrate --sizes 1MiB"), HasSubstr("at least three sizes"));
  EXPECT_THAT(refusal_of("tutti calibrate --output /no/such/c.yaml"), HasSubstr("/no/such"));
}

}  // namespace
}  // namespace tutti::test
