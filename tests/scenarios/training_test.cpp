// Training steps against the formulas of the Megatron-LM (SC 2021), ZeRO (SC 2020) and GShard
// papers.
#include <tutti/training.hpp>

#include "tests/scenarios/command.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

constexpr double layers = 8;
constexpr double hidden = 256;
constexpr double sequence = 128;
constexpr double parameters = 12 * layers * hidden * hidden;
constexpr double activation_bytes = 2 * sequence * hidden;

Training small_gpt() {
  return {.layers = 8, .hidden = 256, .heads = 8, .sequence = 128, .gpu_flops = 1e12};
}

PlacedJob on_a_switch(std::size_t ranks, const std::string& bandwidth = "1000000GB/s") {
  return PlacedJob{Cluster{"switch:latency=0s,host=ideal,bandwidth=" + bandwidth +
                           ",hosts=" + std::to_string(ranks)}};
}

// With algorithms that send no more than they must, as the papers assume.
void use_rings(std::vector<Workload::Step>& steps) {
  for (Workload::Step& step : steps) {
    if (auto* repeat = std::get_if<Workload::Repeat>(&step.action)) use_rings(repeat->steps);
    if (auto* call = std::get_if<Workload::Call>(&step.action))
      call->algorithm = call->collective == Collective::alltoall ? "pairwise" : "ring";
  }
}

JobResult train(const Training& training, const PlacedJob& job) {
  Workload workload = plan_training(training, job).workload;
  use_rings(workload.steps);
  return predict_workload(job, workload).jobs.at(0);
}

double bytes_of_steps(const JobResult& result, std::string_view prefix) {
  double bytes = 0;
  for (const StepResult& step : result.by_step)
    bytes += step.name.starts_with(prefix) ? step.bytes : 0;
  return bytes;
}

TEST(Training, ComputeIsMegatronsFlopsOverTheRate) {
  Training training = small_gpt();
  training.vocabulary = 1000;
  training.microbatches = 3;
  // The paper's equation 3, which counts a second forward pass of the layers that is not made here.
  const double tokens = 3 * sequence;
  const double flops = (72 * tokens * layers * hidden * hidden * (1 + (sequence / (6 * hidden)))) +
                       (6 * tokens * hidden * 1000);
  EXPECT_NEAR(train(training, on_a_switch(1)).seconds.value, flops / 1e12, 1e-12);
}

TEST(Training, CountsTheParametersOfLlama3) {
  const Training llama{.layers = 80,
                       .hidden = 8192,
                       .ffn = 28672,
                       .heads = 64,
                       .kv_heads = 8,
                       .vocabulary = 128256,
                       .sequence = 8192,
                       .gpu_flops = 1e12};
  EXPECT_NEAR(plan_training(llama, on_a_switch(1)).parameters, 70.55e9, 0.01e9);
}

TEST(Training, ThePipelinesBubbleIsItsDepthOverItsMicrobatches) {
  for (const auto& [stages, microbatches] : {std::pair{2, 1}, {4, 2}, {4, 4}, {4, 13}, {8, 32}}) {
    for (const Sharding sharding : {Sharding::none, Sharding::full}) {
      Training training = small_gpt();
      training.pp = stages;
      training.microbatches = microbatches;
      training.sharding = sharding;
      const JobResult result = train(training, on_a_switch(2 * training.pp));
      const double bubble = (stages - 1.0) / microbatches;
      EXPECT_NEAR(result.seconds / result.compute - 1, bubble, 1e-3);
      EXPECT_NEAR(result.waiting / result.compute, bubble, 1e-3);
    }
  }
}

TEST(Training, TensorAndPipelineParallelismMoveMegatronsBytes) {
  Training training = small_gpt();
  training.tp = 4;
  training.pp = 2;
  training.microbatches = 5;
  const JobResult result = train(training, on_a_switch(8));
  // Section 3.2: 8bsh(t-1)/t for each layer, device and microbatch, and bsh each way between
  // stages.
  EXPECT_EQ(bytes_of_steps(result, "tp "), 5 * layers * 4 * (8 * activation_bytes * 3 / 4));
  EXPECT_EQ(bytes_of_steps(result, "pp "), 5 * 2 * activation_bytes);
}

TEST(Training, DataParallelismMovesZerosBytesAndKeepsItsState) {
  struct Stage {
    Sharding sharding;
    double volume;
    double state;
  };
  for (const Stage stage : {Stage{Sharding::none, 2, 16},
                            {Sharding::optimizer, 2, 4 + (12.0 / 4)},
                            {Sharding::full, 3, 16.0 / 4}}) {
    for (const std::size_t bucket_layers : {1, 4, 8}) {
      Training training = small_gpt();
      training.vocabulary = 1000;
      training.sharding = stage.sharding;
      training.bucket_layers = bucket_layers;
      const double all = parameters + (2 * 1000 * hidden);
      // Section 7: 2Ψ or 3Ψ elements for each rank, of which a quarter are its own.
      EXPECT_EQ(bytes_of_steps(train(training, on_a_switch(4)), "dp "),
                4 * stage.volume * 2 * all * 3 / 4);
      EXPECT_EQ(static_cast<double>(plan_training(training, on_a_switch(4)).state_per_gpu.value),
                stage.state * all);
    }
  }
}

TEST(Training, ExpertsTakeFourAlltoallsALayer) {
  Training training = small_gpt();
  training.experts = 8;
  training.top_k = 2;
  training.ep = 4;
  const JobResult result = train(training, on_a_switch(8));
  EXPECT_EQ(bytes_of_steps(result, "ep "), 8 * 4 * layers * 2 * activation_bytes * 3 / 4);
  // Attention has eight copies, and each expert two.
  EXPECT_EQ(bytes_of_steps(result, "dp "), 2 * 7 * 2 * parameters / 3);
  EXPECT_EQ(bytes_of_steps(result, "edp "), 2 * 8 * 2 * parameters * 2 / 3);
}

TEST(Training, OnlyTheLastBucketIsExposed) {
  const JobResult result = train(small_gpt(), on_a_switch(2, "100GB/s"));
  EXPECT_NEAR(result.exposed.value, 2 * parameters / layers / 100e9, 1e-9);
}

TEST(Training, RefusesLayoutsThatDoNotDivide) {
  const auto refusal = [](std::size_t ranks, auto change) {
    Training training = small_gpt();
    change(training);
    return error_of([&] { plan_training(training, on_a_switch(ranks)); });
  };
  EXPECT_EQ(refusal(3, [](Training& t) { t.tp = 3; }), "tp: 3 does not divide heads 8");
  EXPECT_EQ(refusal(3, [](Training& t) { t.pp = 3; }), "pp: 3 does not divide layers 8");
  EXPECT_EQ(refusal(6, [](Training& t) { t.tp = 4; }),
            "tp: tp 4 × pp 1 does not divide the job's 6 ranks");
  EXPECT_EQ(refusal(6, [](Training& t) { t.dp = 4; }),
            "dp: tp 1 × pp 1 × dp 4 makes 4 ranks, but the job has 6");
  EXPECT_EQ(refusal(6, [](Training& t) { t.ep = t.experts = 4; }), "ep: 4 does not divide dp 6");
  EXPECT_EQ(refusal(6, [](Training& t) { t.batch = 8; }),
            "batch: dp 6 × microbatch 1 does not divide 8");
}

}  // namespace
}  // namespace tutti::test
