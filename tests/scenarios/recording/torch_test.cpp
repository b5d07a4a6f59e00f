// Replays of PyTorch profiler traces.
#include <fmt/core.h>

#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

// Times are milliseconds. A ring's allreduce of 4 MB takes 4 ms on 2 ranks, and 7 ms on 8.
class MadeUpTrace {
 public:
  explicit MadeUpTrace(int ranks = 2) {
    document["distributedInfo"] = {{"rank", 0}, {"world_size", ranks}};
  }

  void add(const char* category, const std::string& name, double start, double end,
           const Json& arguments = Json::object()) {
    document["traceEvents"].push_back({{"ph", "X"},
                                       {"cat", category},
                                       {"name", name},
                                       {"ts", 1e3 * start},
                                       {"dur", 1e3 * (end - start)},
                                       {"args", arguments}});
  }

  void add_kernel(const std::string& name, double launch, double start, double end,
                  Json arguments) {
    arguments["correlation"] = ++correlation_;
    add("cuda_runtime", "cudaLaunchKernel", launch, launch, {{"correlation", correlation_}});
    add("kernel", name, start, end, arguments);
  }

  void add_compute(double launch, double start, double end) {
    add_kernel("gemm", launch, start, end, {{"stream", 7}});
  }

  void add_nccl(double launch, double start, double end, const Json& changes = Json::object()) {
    Json arguments = metadata();
    arguments.merge_patch(changes);
    add_kernel("ncclDevKernel_Generic(x)", launch, start, end, arguments);
  }

  static Json metadata() {
    return {{"stream", 20},
            {"Collective name", "allreduce"},
            {"dtype", "Float"},
            {"In msg nelems", 1'000'000},
            {"Out msg nelems", 1'000'000},
            {"Group size", 2},
            {"Process Group Ranks", "[0, 1]"}};
  }

  std::string command() const {
    return "tutti replay " + folder.write("trace.json", document.dump()) +
           " --cluster switch:hosts=8,bandwidth=1GB/s,latency=0s,efficiency=1,host=ideal"
           " --algorithm ring";
  }

  double seconds(const std::string& flags = "") const {
    return rows_of(command() + " " + flags).at(0).at("seconds");
  }

  Json document;
  TemporaryFolder folder;

 private:
  int correlation_ = 0;
};

TEST(TorchTrace, ACallThatHeldTheGpuUpBlocks) {
  MadeUpTrace trace;
  trace.add_compute(0, 0, 10);
  trace.add_nccl(0.1, 10, 19);
  trace.add_compute(0.2, 19, 25);
  const Json row = rows_of(trace.command()).at(0);
  EXPECT_NEAR(row.at("recorded_seconds"), 25e-3, 1e-9);
  EXPECT_NEAR(row.at("seconds"), (10 + 4 + 6) * 1e-3, 1e-7);
  EXPECT_THAT(row.at("notes").at(0).get<std::string>(), HasSubstr("stands for all ranks"));
  EXPECT_NEAR(trace.seconds("--ranks 8 --compute-scale 0.5"), (5 + 7 + 3) * 1e-3, 1e-7);
}

TEST(TorchTrace, HiddenGradientsAreNeededByTheOptimiserOfTheMedianStep) {
  MadeUpTrace trace;
  double start = 0;
  for (const double update : {9, 2, 1}) {
    trace.add("user_annotation", fmt::format("ProfilerStep#{}", update), start, start + 6 + update);
    trace.add_compute(start, start, start + 6);
    trace.add_nccl(start + 1, start + 1, start + 2);
    trace.add("user_annotation", "Optimizer.step#SGD.step", start + 5, start + 6);
    trace.add_compute(start + 5.5, start + 6, start + 6 + update);
    start += 6 + update;
  }
  EXPECT_NEAR(trace.seconds(), (6 + 2) * 1e-3, 1e-7);
  EXPECT_NEAR(trace.seconds("--ranks 8"), (1 + 7 + 2) * 1e-3, 1e-7);
}

TEST(TorchTrace, MetadataMayBeOnTheHostsOperatorAndTheFileCompressed) {
  MadeUpTrace trace;
  trace.add("cpu_op", "record_param_comms", 0, 0.2, MadeUpTrace::metadata());
  trace.add_kernel("ncclKernel_AllReduce", 0.1, 1, 2, {{"stream", 7}});
  trace.add_compute(0.3, 2, 3);
  const std::string command = trace.command();
  const std::string file = trace.folder.path() / "trace.json";
  const Json rows = rows_of(fmt::format("gzip {0} && mv {0}.gz {0} && {1}", file, command));
  EXPECT_NEAR(rows.at(0).at("seconds"), (0.9 + 4 + 1) * 1e-3, 1e-7);
}

TEST(TorchTrace, MoreRanksGoToTheOutermostGroups) {
  MadeUpTrace trace{4};
  trace.add_nccl(0, 0, 1);
  trace.add_compute(0, 1, 2);
  EXPECT_THAT(refusal_of(trace.command() + " --ranks 8"), HasSubstr("only a data-parallel job"));
  trace.add_nccl(0, 2, 3, {{"Process Group Ranks", "[0, 2]"}});
  EXPECT_NEAR(trace.seconds(), (4 + 1 + 4) * 1e-3, 1e-7);
  EXPECT_NEAR(trace.seconds("--ranks 8"), (4 + 1 + 6) * 1e-3, 1e-7);
  EXPECT_THAT(refusal_of(trace.command() + " --ranks 7"), HasSubstr("do not divide 7"));
}

TEST(TorchTrace, IsRefusedWithWhatItLacks) {
  for (const auto& [changes, message] : std::vector<std::pair<Json, std::string>>{
           {{{"Collective name", nullptr}}, "lacks sizes"},
           {{{"In msg nelems", nullptr}, {"Out msg nelems", nullptr}}, "lacks sizes"},
           {{{"dtype", "Quaternion"}}, "unknown dtype"},
           {{{"Collective name", "send"}}, "cannot stand for all ranks"},
           {{{"Group size", 3}}, "does not match up"}}) {
    MadeUpTrace trace;
    trace.add_nccl(0, 0, 1, changes);
    EXPECT_THAT(refusal_of(trace.command()), HasSubstr(message));
  }
  MadeUpTrace trace;
  trace.add_compute(0, 0, 1);
  EXPECT_THAT(refusal_of(trace.command()), HasSubstr("no NCCL kernel"));
  trace.add_nccl(0, 1, 2);
  const std::string file = trace.folder.path() / "trace.json";
  EXPECT_THAT(refusal_of(trace.command() + " --trace " + file), HasSubstr("input"));
  EXPECT_THAT(refusal_of("truncate -s -20 " + file + "; " + trace.command()),
              HasSubstr("cut short"));
  EXPECT_THAT(refusal_of("echo text > " + file + "; " + trace.command()), HasSubstr("neither"));
}

TEST(TorchTrace, APublishedOneReplaysNearItsMeasuredStep) {
  const std::filesystem::path file = samples_dir().parent_path() / "traces/pytorch-2-a100.json.gz";
  if (!exists(file)) GTEST_SKIP() << file << " is missing";
  const Json row = rows_of("tutti replay " + file.string() +
                           " --cluster rails:hosts=8,bandwidth=200Gbps,host=dgx-a100")
                       .at(0);
  EXPECT_NEAR(row.at("recorded_seconds"), 0.2224, 1e-3);
  EXPECT_NEAR(row.at("seconds"), 0.2224, 0.1 * 0.2224);
}

}  // namespace
}  // namespace tutti::test
