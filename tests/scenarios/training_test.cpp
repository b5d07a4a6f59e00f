// Training steps against the formulas of the Megatron-LM (SC 2021), ZeRO (SC 2020) and GShard
// papers, and of Korthikanti et al. (MLSys 2023).
#include <tutti/training.hpp>

#include "scenarios/spec/training/closed_form.hpp"
#include "sim/model/network.hpp"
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

TEST(Training, InterleavingDividesTheBubbleByTheVirtualStages) {
  for (const auto& [stages, chunks, microbatches] :
       {std::tuple{2, 2, 2}, {2, 4, 6}, {4, 2, 4}, {4, 3, 24}, {4, 6, 8}, {3, 2, 10}}) {
    Training training = small_gpt();
    training.layers = 24;
    training.pp = stages;
    training.virtual_stages = chunks;
    training.microbatches = microbatches;
    const JobResult result = train(training, on_a_switch(training.pp));
    // Section 2.2.2, with as many times the traffic between stages.
    EXPECT_NEAR(result.seconds / result.compute - 1, (stages - 1.0) / microbatches / chunks, 1e-3);
    EXPECT_EQ(bytes_of_steps(result, "pp "),
              2 * microbatches * ((stages * chunks) - 1) * activation_bytes);
  }
}

TEST(Training, UnevenStagesRunEveryLayerOnceForEachMicrobatch) {
  for (const auto& [stages, chunks, microbatches] :
       {std::tuple{3, 1, 7}, {5, 1, 2}, {5, 2, 10}, {2, 3, 7}, {3, 3, 2}, {4, 2, 20}}) {
    for (const Sharding sharding : {Sharding::none, Sharding::optimizer}) {
      Training training = small_gpt();
      training.tp = 2;
      training.pp = stages;
      training.virtual_stages = chunks;
      training.microbatches = microbatches;
      training.sharding = sharding;
      training.bucket_layers = 2;
      const JobResult result = train(training, on_a_switch(4 * training.pp));
      EXPECT_EQ(bytes_of_steps(result, "tp "), microbatches * layers * 4 * 4 * activation_bytes);
      EXPECT_EQ(bytes_of_steps(result, "dp "), 2 * 2 * parameters);
    }
  }
}

TEST(Training, TheFirstAndLastOfSixteenStagesHaveALayerLess) {
  Training training = small_gpt();
  training.layers = 126;
  training.pp = 16;
  std::vector<double> layers_by_stage;
  for (const StageMemory& stage : plan_training(training, on_a_switch(16)).memory)
    layers_by_stage.push_back(static_cast<double>(stage.state.value) / (16 * parameters / layers));
  std::vector<double> published(16, 8);
  published.front() = published.back() = 7;
  EXPECT_EQ(layers_by_stage, published);
}

TEST(Training, ActivationsAreKorthikantis) {
  constexpr double t = 4;
  constexpr double sbh = sequence * hidden;
  constexpr double scores = 5 * 8 * sequence / hidden;
  Training training = small_gpt();
  training.tp = 4;
  training.attention = Attention::plain;
  // The difference of two depths leaves out the one layer that is being recomputed.
  const auto for_each_layer = [&](bool sequence_parallel, Recompute recompute) {
    Training shallow = training;
    shallow.sequence_parallel = sequence_parallel;
    shallow.recompute = recompute;
    Training deep = shallow;
    ++deep.layers;
    return static_cast<double>(plan_training(deep, on_a_switch(4)).memory[0].activations.value -
                               plan_training(shallow, on_a_switch(4)).memory[0].activations.value);
  };
  // Table 2.
  EXPECT_EQ(for_each_layer(false, Recompute::none), sbh * (10 + (24 / t) + (scores / t)));
  EXPECT_EQ(for_each_layer(true, Recompute::none), sbh * (34 + scores) / t);
  EXPECT_EQ(for_each_layer(false, Recompute::selective), sbh * (10 + (24 / t)));
  EXPECT_EQ(for_each_layer(true, Recompute::selective), sbh * 34 / t);
  EXPECT_EQ(for_each_layer(false, Recompute::full), sbh * 2);

  // Section 4.2.3: the first stage keeps as much as all layers do, and more if it is interleaved.
  training.pp = 4;
  training.microbatches = 16;
  const auto on_first_stage = [&] {
    return static_cast<double>(
        plan_training(training, on_a_switch(16)).memory[0].activations.value);
  };
  EXPECT_EQ(on_first_stage(), layers * sbh * (34 + scores) / t);
  training.virtual_stages = 2;
  EXPECT_EQ(on_first_stage(), layers * sbh * (34 + scores) / t * (1 + (3.0 / (4 * 2))));
}

TEST(Training, FullRecomputationRepeatsTheForwardPassWithItsTraffic) {
  Training training = small_gpt();
  training.tp = 2;
  const JobResult once = train(training, on_a_switch(2));
  training.recompute = Recompute::full;
  const JobResult twice = train(training, on_a_switch(2));
  EXPECT_NEAR(twice.compute / once.compute, 96.0 / 72, 1e-9);
  EXPECT_EQ(bytes_of_steps(twice, "tp "), 1.5 * bytes_of_steps(once, "tp "));
  training.recompute = Recompute::selective;
  EXPECT_NEAR((train(training, on_a_switch(2)).compute - once.compute).value,
              layers * 4 * sequence * sequence * hidden / 2 / 1e12, 1e-12);
}

TEST(Training, SequenceParallelismAndOverlapKeepTheBytes) {
  Training training = small_gpt();
  training.tp = 2;
  for (const bool sequence_parallel : {false, true}) {
    for (const bool overlap : {false, true}) {
      training.sequence_parallel = sequence_parallel;
      training.tp_overlap = overlap;
      const JobResult result = train(training, on_a_switch(2, "10GB/s"));
      EXPECT_EQ(bytes_of_steps(result, "tp "), 2 * layers * 4 * activation_bytes);
      EXPECT_EQ(bytes_of_steps(result, "tp allreduce") == 0, sequence_parallel);
      EXPECT_NEAR(result.exposed.value, overlap ? 0 : layers * 4 * activation_bytes / 10e9, 1e-9);
    }
  }
}

TEST(Training, ContextParallelismPassesKeysAndValuesAroundARing) {
  Training training = small_gpt();
  training.kv_heads = 2;
  const JobResult alone = train(training, on_a_switch(1));
  training.cp = 4;
  const JobResult result = train(training, on_a_switch(4));
  EXPECT_NEAR(alone.compute / result.compute, 4, 1e-9);
  // Each rank gets the other three blocks in both passes, and sends their gradients back.
  const double block = 2 * (activation_bytes / 4) / 4;
  EXPECT_EQ(bytes_of_steps(result, "cp "), 4 * layers * 3 * (3 * block));
  EXPECT_EQ(bytes_of_steps(result, "dp "), 2 * 3 * 2 * layers * 10.5 * hidden * hidden);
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
                            {Sharding::gradients, 2, 2 + (14.0 / 4)},
                            {Sharding::full, 3, 16.0 / 4}}) {
    for (const std::size_t bucket_layers : {1, 3, 8}) {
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

TEST(Training, ShardedGradientsAreReducedForEveryMicrobatch) {
  Training training = small_gpt();
  training.sharding = Sharding::gradients;
  training.microbatches = 3;
  const JobResult result = train(training, on_a_switch(2));
  EXPECT_EQ(bytes_of_steps(result, "dp reduce-scatter"), 3 * 2 * parameters);
  EXPECT_EQ(bytes_of_steps(result, "dp allgather"), 2 * parameters);
}

TEST(Training, ExpertsMaySpanTheTensorRanks) {
  Training training = small_gpt();
  training.experts = 8;
  training.top_k = 2;
  training.tp = 2;
  training.ep = 8;
  const JobResult result = train(training, on_a_switch(8));
  EXPECT_EQ(bytes_of_steps(result, "ep "), 8 * 4 * layers * 2 * (activation_bytes / 2) * 7 / 8);
  EXPECT_EQ(bytes_of_steps(result, "edp "), 0);
  // Half of the attention, and one whole expert.
  EXPECT_EQ(static_cast<double>(plan_training(training, on_a_switch(8)).state_per_gpu.value),
            16 * layers * (2 + 8) * hidden * hidden);
}

TEST(Training, TheBusiestExpertSetsThePace) {
  Training training = small_gpt();
  training.experts = training.ep = 4;
  const JobResult even = train(training, on_a_switch(4));
  training.skew = 3;
  const double experts_once = 6 * sequence * layers * 8 * hidden * hidden / 1e12;
  EXPECT_NEAR((train(training, on_a_switch(4)).seconds - even.seconds).value, 2 * experts_once,
              1e-3 * experts_once);
}

TEST(Training, WideHeadsWidenTheProjectionsAndTheScores) {
  Training training = small_gpt();
  training.head_dim = 64;
  const double for_each_token = (2 * (8 + 8) * hidden * hidden) + (4 * sequence * 2 * hidden);
  EXPECT_NEAR(train(training, on_a_switch(1)).seconds.value,
              3 * layers * sequence * for_each_token / 1e12, 1e-12);
}

TEST(Training, OperatorsRunAtTheirSharesOfThePeak) {
  const auto time_of = [](const Training& training, const std::vector<std::string>& changes) {
    std::vector<std::string> keys{"host.gpu_flops=1TFLOPS",
                                  "host.gpu_fp8_flops=2TFLOPS",
                                  "host.gpu_memory_bandwidth=1000000000GB/s",
                                  "host.gpu_compute.matmul=0.5",
                                  "host.gpu_compute.fp8=0.4",
                                  "host.gpu_compute.flash=0.25",
                                  "host.gpu_compute.memory=0.5",
                                  "host.gpu_compute.launch=1ns"};
    keys.insert(keys.end(), changes.begin(), changes.end());
    const Cluster cluster{"switch:hosts=1,bandwidth=1GB/s,host.gpus=1", keys};
    return train(training, PlacedJob{cluster}).seconds.value;
  };
  Training training = small_gpt();
  training.gpu_flops = 0;
  const double products = 6 * parameters * sequence;
  // Seven products for the forward pass's two, over half of the keys and 256 more.
  const double attention = 3.5 * layers * 4 * sequence * hidden * ((sequence / 2) + 256) / 0.25e12;
  EXPECT_NEAR(time_of(training, {}), (products / 0.5e12) + attention, 1e-8);
  const double with_slow_host = time_of(training, {"host.gpu_compute.launch=1s"});
  EXPECT_NEAR(with_slow_host, 3 * layers, 1e-8);
  // Under that floor, memory shows only in the optimiser's 32 bytes for each parameter.
  EXPECT_NEAR(time_of(training, {"host.gpu_compute.launch=1s", "host.gpu_memory_bandwidth=1GB/s"}) -
                  with_slow_host,
              32 * parameters / 0.5e9, 1e-8);
  training.precision = Precision::fp8;
  EXPECT_NEAR(time_of(training, {}), (products / 0.8e12) + attention, 1e-8);
}

TEST(Training, TheClosedFormBoundsTheSimulationAndComesNearIt) {
  const PlacedJob job{Cluster{"rails:hosts=2,bandwidth=400Gbps,host=dgx-a100"}};
  const topology::GpuModel& gpu = topology::host_model(job.cluster()).gpus;
  for (const auto& [tp, pp, chunks, sharding] : {std::tuple{4, 1, 1, Sharding::none},
                                                 {1, 1, 1, Sharding::full},
                                                 {2, 4, 1, Sharding::optimizer},
                                                 {4, 2, 3, Sharding::gradients}}) {
    Training training{.layers = 10, .hidden = 4096, .vocabulary = 32000, .sequence = 4096};
    training.tp = tp;
    training.pp = pp;
    training.virtual_stages = chunks;
    training.batch = 64;
    training.sharding = sharding;
    const TrainingStep step = plan_training(training, job);
    const Seconds simulated = predict_workload(job, step.workload).jobs.at(0).seconds;
    using scenarios::Outlook;
    EXPECT_LE(closed_form_time(step.training, job, gpu, Outlook::best) / simulated, 1);
    EXPECT_NEAR(closed_form_time(step.training, job, gpu, Outlook::likely) / simulated, 1, 0.05);
  }
}

TEST(Training, WithoutOverlapAllGradientsAreExposed) {
  Training training = small_gpt();
  training.dp_overlap = false;
  EXPECT_NEAR(train(training, on_a_switch(2, "100GB/s")).exposed.value, 2 * parameters / 100e9,
              1e-9);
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
  EXPECT_THAT(refusal(11, [](Training& t) { t.pp = 11; }),
              testing::StartsWith("pp: 11 stages are too many for 8 layers"));
  EXPECT_THAT(refusal(1, [](Training& t) { t.virtual_stages = 2; }),
              testing::StartsWith("virtual_stages: interleaving needs a pipeline"));
  EXPECT_EQ(refusal(3, [](Training& t) { t.cp = 3; }), "cp: 3 does not divide sequence 128");
  EXPECT_THAT(refusal(1, [](Training& t) { t.gpu_flops = 0; }),
              testing::StartsWith("gpu_flops: the hosts state no peak rate"));
  EXPECT_EQ(refusal(6, [](Training& t) { t.tp = 4; }),
            "tp: tp 4 × pp 1 does not divide the job's 6 ranks");
  EXPECT_EQ(refusal(6, [](Training& t) { t.dp = 4; }),
            "dp: tp 1 × pp 1 × dp 4 makes 4 ranks, but the job has 6");
  EXPECT_EQ(refusal(6, [](Training& t) { t.ep = t.experts = 4; }), "ep: 4 does not divide dp 6");
  EXPECT_EQ(refusal(6, [](Training& t) { t.batch = 8; }),
            "batch: dp 6 × microbatch 1 does not divide 8");
}

TEST(Training, RefusesWhatTheGpuCannotDo) {
  const auto refusal = [](const std::string& host, double rate, Precision precision) {
    Training training = small_gpt();
    training.gpu_flops = rate;
    training.precision = precision;
    const Cluster cluster{"switch:hosts=1,bandwidth=1GB/s,host=" + host};
    return error_of([&] { plan_training(training, PlacedJob{cluster}); });
  };
  EXPECT_THAT(refusal("dgx-a100", 500e12, Precision::bf16), testing::HasSubstr("peak of 312"));
  EXPECT_THAT(refusal("dgx-a100", 0, Precision::fp8), testing::HasSubstr("have no FP8"));
  EXPECT_THAT(refusal("dgx-h100", 2000e12, Precision::fp8), testing::HasSubstr("peak of 1979"));
}

}  // namespace
}  // namespace tutti::test
