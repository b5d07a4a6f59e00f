// `auto` on clusters, in predictions and in real jobs.
#include <fmt/core.h>

#include <tutti/predict.hpp>

#include "algorithms/selection/selector.hpp"
#include "sim/model/network.hpp"
#include "tests/scenarios/folder.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string priced_plugin() {
  return " --plugin " + (library_dir() / "libtest-priced.so").string();
}

TEST(Estimates, AgreeWithTheSimulatorWhereNothingIsInTheWay) {
  const PlacedJob job{Cluster{"switch:hosts=8,bandwidth=10Gbps,latency=5us"}};
  const Group group = job.placement().group();
  for (const Collective collective : all_collectives) {
    for (const SizeResult& at : predict(job, {collective, {"all"}, {{256}, {1 << 20}}})) {
      const Shape shape{collective, &group, at.size.value / 4, {4}};
      for (const AlgorithmResult& result : at.algorithms) {
        const auto estimate =
            selection::estimate_of({collective, result.name}, selection::Teams::of(group), shape);
        // No level divides this job, no switch of it reduces, and the last depends on timing.
        // Nor does it have a fault for `forest`, or rails for the root of a gather.
        ASSERT_EQ(estimate.has_value(),
                  result.name != "hierarchical" && result.name != "forest" &&
                      !(result.name == "rail-aligned" && has_root(collective)) &&
                      result.name != "in-switch" && result.name != "arrival-order")
            << result.name;
        if (!estimate) continue;
        const bool in_plain_rounds =
            Choice{collective, result.name}.algorithm().parameters.empty() || result.name == "ring";
        EXPECT_NEAR(estimate->time / result.prediction->seconds, 1, in_plain_rounds ? 0.2 : 0.5)
            << name_of(collective) << " " << result.name << " " << at.size.value;
      }
    }
  }
}

TEST(AutoOnClusters, IsNearTheBestOnUnlikeOnes) {
  const std::vector<std::pair<std::string, Job>> jobs{
      {"switch:hosts=7,bandwidth=100Mbps,latency=25us", {.ranks_per_host = 2}},
      {"leaf-spine:leaves=3,hosts_per_leaf=4,spines=1,bandwidth=100Gbps",
       {.placement = "scattered"}},
      {"torus:dims=4x4,bandwidth=400Gbps,uplink_bandwidth=100Gbps", {.placement = "random"}},
      {"rails:hosts=2,bandwidth=400Gbps,host=dgx-h100",
       {.ranks_per_host = 0, .placement = "cyclic"}}};
  for (const auto& [description, job] : jobs) {
    const PlacedJob placed{Cluster{description}, job};
    for (const Collective collective : {Collective::allreduce, Collective::broadcast,
                                        Collective::allgather, Collective::alltoall}) {
      for (const SizeResult& at :
           predict(placed, {collective, {"auto", "all"}, {{1 << 10}, {64 << 10}, {4 << 20}}})) {
        const AlgorithmResult& own = at.algorithms.front();
        for (const AlgorithmResult& rival : at.algorithms) {
          // A real job cannot use the switches, so `auto` may not either.
          if (!rival.prediction || rival.name == "in-switch") continue;
          EXPECT_LT(own.prediction->seconds / rival.prediction->seconds, 1.25)
              << description << " " << at.size.value << ": " << own.chosen << " against "
              << rival.name;
        }
      }
    }
  }
}

TEST(AutoOnClusters, SpellsOutACompositionThatTakesTheSameTime) {
  const std::string predict =
      "tutti predict allreduce --cluster "
      "rails:hosts=8,hosts_per_leaf=4,bandwidth=400Gbps,host=dgx-h100 --sizes 16MiB --algorithms ";
  const Json row = rows_of(predict + "auto").at(0);
  ASSERT_EQ(row["chosen"], "hierarchical");
  const std::string reason = row["reason"];
  const std::string whole = reason.substr(reason.find("hierarchical:levels="));
  EXPECT_EQ(rows_of(predict + whole).at(0)["seconds"], row["seconds"]) << whole;
}

TEST(AutoOnClusters, APluginTakesPartIfItStatesItsCost) {
  // With this latency one round beats two, but the root's link carries a long vector 39 times.
  const Json rows = rows_of(
      "tutti predict broadcast --cluster switch:hosts=40,bandwidth=100Gbps,latency=100us "
      "--algorithms auto --sizes 8B,512KiB,1MiB" +
      priced_plugin());
  EXPECT_THAT(
      column_of<std::string>(rows, "chosen"),
      ElementsAre("flat", testing::Not(testing::AnyOf("flat", "silent", "boastful")), "boastful"));
}

class RealJob : public InFolder {
 protected:
  const std::string cluster = "leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=100Mbps";
  const std::string cases = " broadcast --algorithms auto --sizes 8B,64KiB";
  const std::string bench = "tutti bench --iters 1 --warmup 0" + cases;

  std::vector<std::string> chosen_by(const std::string& command) const {
    return column_of<std::string>(rows_of(here(command)), "chosen");
  }
};

TEST_F(RealJob, ChoosesAsAPredictionDoesOnItsCluster) {
  const std::string job = " --cluster " + cluster + " --placement scattered";
  const auto slow = chosen_by("tutti predict" + cases + job);
  const auto fast = chosen_by("tutti predict" + cases + job + " --set bandwidth=400Gbps");
  ASSERT_NE(slow, fast);
  EXPECT_EQ(chosen_by("tutti launch --no-label" + job + " -- " + bench), slow);
  EXPECT_EQ(chosen_by("tutti launch --no-label --set bandwidth=400Gbps" + job + " -- " + bench),
            fast);
}

TEST_F(RealJob, FirstHostsStandInForThoseThatTheClusterDoesNotName) {
  folder.write("c.yaml", "version: 1\ncluster: " + cluster + "\n");
  const std::string launch =
      "TUTTI_CLUSTER=c.yaml tutti launch --no-label -n {} -- bash -c 'TUTTI_LOCATION={}$TUTTI_RANK "
      "exec " +
      bench + " --format json'";
  const auto command = [&](int ranks, const char* prefix) {
    return here(fmt::format(fmt::runtime(launch), ranks, prefix));
  };
  EXPECT_EQ(column_of<std::string>(Json::parse(output_of(command(4, "n"))).at("rows"), "chosen"),
            chosen_by("tutti predict --cluster c.yaml" + cases));
  EXPECT_THAT(shell(command(5, "n")).err,
              HasSubstr("TUTTI_CLUSTER: the job has 5 hosts, but the cluster only 4"));
  EXPECT_THAT(shell(command(5, "host")).err,
              AllOf(HasSubstr("TUTTI_CLUSTER"), HasSubstr("'host4'")));
}

TEST_F(RealJob, ABadOrDifferentClusterIsAnError) {
  EXPECT_THAT(refusal_of("TUTTI_CLUSTER=no/such.yaml " + bench),
              AllOf(HasSubstr("TUTTI_CLUSTER"), HasSubstr("no/such.yaml")));
  const Outcome job = shell(
      "tutti launch -n 2 -- bash -c 'TUTTI_CLUSTER=switch:hosts=2,bandwidth=1${TUTTI_RANK}Gbps "
      "exec " +
      bench + "'");
  EXPECT_NE(job.status, 0);
  EXPECT_THAT(job.err, HasSubstr("ranks disagree on TUTTI_CLUSTER"));
}

TEST_F(RealJob, TheLaunchersClusterNeedNotBeOnEveryHost) {
  const Outcome job = shell(
      "tutti launch --cluster " + cluster +
      " -- bash -c '[[ $TUTTI_RANK == 2 ]] && TUTTI_CLUSTER=/no/such.yaml; exec " + bench + "'");
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_THAT(job.err, HasSubstr("rank 2 on host2 cannot read the cluster file"));
}

TEST_F(RealJob, WithoutAClusterTheTransportDecides) {
  // A message costs some microseconds over TCP, which is worth sending 128 KiB twice over.
  const std::string allreduce = " -- tutti bench allreduce --iters 1 --warmup 0 --sizes 8B,128KiB";
  EXPECT_THAT(chosen_by("tutti launch --no-label -n 2 --transport tcp" + allreduce),
              ElementsAre("recursive-doubling", "recursive-doubling"));
  EXPECT_THAT(chosen_by("tutti launch --no-label -n 2 --transport shm" + allreduce),
              ElementsAre("recursive-doubling", "rabenseifner"));
}

TEST_F(RealJob, TuneAndValidateTakePlugins) {
  const std::string wide = " --cluster switch:hosts=40,bandwidth=100Gbps,latency=100us";
  EXPECT_EQ(rows_of(here("tutti tune broadcast --sizes 8B --output t" + wide + priced_plugin()))
                .at(0)["algorithm"],
            "silent");
  folder.write("m.csv", "collective,algorithm,ranks,bytes,seconds\nbroadcast,flat,40,8,0.0002\n");
  // Two cables' latency, and the root's 39 overheads.
  EXPECT_NEAR(
      rows_of(here("tutti validate --measured m.csv" + wide + priced_plugin())).at(0)["seconds"],
      210e-6, 1e-6);
}

}  // namespace
}  // namespace tutti::test
