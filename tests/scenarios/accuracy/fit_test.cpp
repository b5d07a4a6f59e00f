// `tutti calibrate --measured`: times from one cluster must turn the description of another into
// it.
#include <fmt/core.h>

#include "tests/scenarios/folder.hpp"

namespace tutti::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class FitToFiles : public InFolder {
 protected:
  void SetUp() override {
    if (sanitized) GTEST_SKIP() << "a fit takes thousands of simulations";
  }

  /// Each call is the arguments of `tutti predict`.
  void measure(const std::string& file, const std::string& truth,
               const std::vector<std::string>& calls) const {
    std::string text = "collective,algorithm,ranks,bytes,seconds\n";
    for (const std::string& call : calls) {
      for (const Json& row : rows_of(fmt::format("tutti predict {} --cluster {}", call, truth)))
        text += fmt::format("{},{},{},{},{}\n", row["collective"].dump(), row["algorithm"].dump(),
                            row["ranks"].dump(), row["bytes"].dump(), row["seconds"].dump());
    }
    folder.write(file, text);
  }

  Json fit(const std::string& plan, const std::string& file = "fit.csv") const {
    return json_of(here(fmt::format(
        "tutti calibrate --cluster {} --measured {} --output fitted.yaml", plan, file)));
  }
  Json errors_on(const std::string& file) const {
    return json_of(here("tutti validate --cluster fitted.yaml --measured " + file))["summary"];
  }
};

TEST_F(FitToFiles, CarriesOverToOtherRanksAndAlgorithms) {
  const std::string plan = "switch:hosts=24,bandwidth=100Gbps";
  const std::string truth = plan +
                            ",efficiency=0.7,latency=2us,host.overhead=1us,host.call_overhead=9us,"
                            "host.reduce_rate=32KiB:8GB/s,16MiB:2GB/s";
  measure("fit.csv", truth,
          {"allreduce --ranks 8 --algorithms ring,recursive-doubling",
           "allgather --ranks 8 --algorithms ring"});
  measure("check.csv", truth,
          {"allreduce --algorithms rabenseifner", "reduce-scatter --algorithms ring"});
  const Json answer = fit(plan);
  EXPECT_GT(answer["unfitted"]["median_error"], 0.4);
  EXPECT_NEAR(answer["fitted"]["efficiency"], 0.7, 0.02);
  EXPECT_NEAR(answer["fitted"]["host.call_overhead"], 9e-6, 1.5e-6);
  EXPECT_LT(errors_on("check.csv")["mean_error"], 0.05);
  EXPECT_TRUE(answer["cluster"]["assumed"].contains("host.memory_latency"));
}

TEST_F(FitToFiles, SaysWhatTheDataLeaveOpen) {
  const std::string plan = "switch:hosts=4,bandwidth=10Gbps";
  measure("fit.csv", plan + ",efficiency=0.5", {"allgather --algorithms ring --sizes 1MiB..64MiB"});
  const Json answer = fit(plan);
  EXPECT_THAT(answer["undetermined"], Contains("latency"));
  EXPECT_THAT(answer["undetermined"], testing::Not(Contains("efficiency")));
  EXPECT_THAT(read("fitted.yaml"), HasSubstr("Not determined"));
}

TEST_F(FitToFiles, FindsStripesAndNamesCablesThatAreTooSlow) {
  const std::string plan = "switch:hosts=4,bandwidth=10Gbps";
  measure("fit.csv", plan + ",host.adapters=4,host.stripe=2,efficiency=0.9",
          {"allgather --algorithms ring"});
  EXPECT_THAT(fit(plan)["notes"].dump(), HasSubstr("less time than the cables allow"));
  fit(plan + ",host.adapters=4");
  EXPECT_THAT(read("fitted.yaml"), HasSubstr("stripe: 2"));
}

TEST_F(FitToFiles, FitsNcclsCosts) {
  const std::string plan = "rails:hosts=8,bandwidth=200Gbps,host=dgx-a100,host.gpus=2";
  const std::string truth =
      plan + ",efficiency=0.8,host.nccl.ring.ll.network_hop=5us,host.nccl.ring.ll.base=12us";
  const std::string call =
      "allreduce --algorithms nccl:algorithm=ring --sizes 256B..1GiB --factor 8";
  measure("fit.csv", truth, {call + " --ranks 4", call + " --ranks 8"});
  measure("check.csv", truth, {call});
  fit(plan);
  EXPECT_LT(errors_on("check.csv")["mean_error"], 0.04);
}

TEST_F(FitToFiles, FitsNcclsFloorsSwitchesAndAlltoall) {
  const std::string plan = "rails:hosts=6,bandwidth=200Gbps,host=dgx-h100,host.gpus=3";
  const std::string truth = plan +
                            ",host.nccl.ring.simple.floor=60us,host.nccl.nvls.efficiency=0.6,"
                            "host.nccl.alltoall.efficiency=0.5";
  const std::string sizes = " --sizes 4MiB..256MiB --factor 4 --algorithms nccl";
  const std::string ring = "allgather" + sizes + ":protocol=simple";
  const std::string nvls = "allreduce" + sizes + " --ranks 3";
  measure("fit.csv", truth, {ring + " --ranks 9", "alltoall" + sizes + " --ranks 9", nvls});
  measure("check.csv", truth, {ring, "alltoall" + sizes, nvls});
  EXPECT_GT(fit(plan)["unfitted"]["mean_error"], 0.2);
  EXPECT_LT(errors_on("check.csv")["mean_error"], 0.05);
}

TEST_F(FitToFiles, PredictsLargerJobsOnRealMachines) {
  const std::filesystem::path data = source_dir() / "../shared/measurements";
  if (!exists(data)) GTEST_SKIP() << "the published measurements are not beside this checkout";
  for (const auto& [name, plan] :
       {std::pair{"marenostrum5-nccl",
                  "rails:hosts=16,bandwidth=200Gbps,host=dgx-h100,host.gpus=4"},
        {"marenostrum5-mpi", "switch:hosts=60,bandwidth=200Gbps"}}) {
    fit(plan, (data / name).string() + "-fit.csv");
    EXPECT_LE(errors_on((data / name).string() + "-check.csv")["median_error"], 0.15) << name;
  }
}

TEST_F(FitToFiles, RefusesFlagsOfTheOtherWayToCalibrate) {
  EXPECT_THAT(refusal_of("tutti calibrate --measured m.csv"), HasSubstr("needs --cluster"));
  EXPECT_THAT(refusal_of("tutti calibrate --measured m.csv --transport tcp"),
              HasSubstr("without --measured"));
  EXPECT_THAT(refusal_of("tutti calibrate --ranks 4"), HasSubstr("only to --measured"));
}

}  // namespace
}  // namespace tutti::test
