// `model: config.json`, against the parameter counts that the models' makers published.
#include <fmt/core.h>

#include "scenarios/spec/training/keys.hpp"
#include "tests/scenarios/command.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

constexpr const char* mistral_keys =
    R"("num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
       "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 32000)";
constexpr const char* deepseek_v3_keys =
    R"("model_type": "deepseek_v3", "num_hidden_layers": 61, "hidden_size": 7168,
       "intermediate_size": 18432, "moe_intermediate_size": 2048, "num_attention_heads": 128,
       "num_key_value_heads": 128, "vocab_size": 129280, "n_routed_experts": 256,
       "n_shared_experts": 1, "num_experts_per_tok": 8, "first_k_dense_replace": 3,
       "moe_layer_freq": 1, "q_lora_rank": 1536, "kv_lora_rank": 512, "qk_nope_head_dim": 128,
       "qk_rope_head_dim": 64, "v_head_dim": 128, "num_nextn_predict_layers": 1, "ep_size": 1,
       "quantization_config": {"weight_block_size": [128, 128]}, "rms_norm_eps": 1e-06)";

Training training_from(const std::string& config, const std::string& keys = "") {
  const TemporaryFolder folder;
  folder.write("config.json", config);
  const std::string text = "{model: config.json, sequence: 4096, " + keys + "}";
  return scenarios::read_training(yaml::parse(text, folder.path() / "step.yaml")).training;
}

double billions_in(const std::string& config_keys) {
  const PlacedJob job{Cluster{"switch:hosts=1,bandwidth=1GB/s,host=dgx-h100"}};
  return plan_training(training_from("{" + config_keys + "}"), job).parameters / 1e9;
}

TEST(ModelConfig, GivesThePublishedParameterCounts) {
  EXPECT_NEAR(billions_in(deepseek_v3_keys), 671, 0.5);
  EXPECT_NEAR(billions_in(R"("model_type": "llama", "num_hidden_layers": 126, "hidden_size": 16384,
      "intermediate_size": 53248, "num_attention_heads": 128, "num_key_value_heads": 8,
      "vocab_size": 128256, "rope_scaling": null, "tie_word_embeddings": false)"),
              405.85, 0.01);
  EXPECT_NEAR(billions_in(fmt::format(R"("model_type": "mistral", {})", mistral_keys)), 7.24, 0.01);
  EXPECT_NEAR(billions_in(fmt::format(R"("model_type": "mixtral", {}, "num_local_experts": 8,
      "num_experts_per_tok": 2, "sliding_window": null)",
                                      mistral_keys)),
              46.7, 0.05);
  EXPECT_NEAR(
      billions_in(R"("model_type": "qwen3_moe", "num_hidden_layers": 94, "hidden_size": 4096,
      "head_dim": 128, "intermediate_size": 12288, "moe_intermediate_size": 1536,
      "num_attention_heads": 64, "num_key_value_heads": 4, "num_experts": 128,
      "num_experts_per_tok": 8, "decoder_sparse_step": 1, "mlp_only_layers": [],
      "vocab_size": 151936, "use_sliding_window": false, "max_window_layers": 94)"),
      235, 0.5);
  EXPECT_NEAR(billions_in(R"("model_type": "gpt2", "n_layer": 48, "n_embd": 1600, "n_head": 25,
      "n_inner": null, "vocab_size": 50257)"),
              1.558, 0.005);
}

TEST(ModelConfig, OtherKeysOverrideIt) {
  const std::string config =
      fmt::format(R"({{"model_type": "mistral", {}, "sliding_window": 1024}})", mistral_keys);
  const Training training = training_from(config, "layers: 2");
  EXPECT_EQ(training.layers, 2);
  EXPECT_EQ(training.hidden, 4096);
  EXPECT_EQ(training.window, 1024);
}

TEST(ModelConfig, OpensAsWindowsSavesIt) {
  const Training training = training_from(
      "\xEF\xBB\xBF{\r\n\t\"model_type\":\"gpt2\",\r\n\t\"n_layer\":2,\r\n\t\"n_embd\":64,\r\n"
      "\t\"n_head\":4,\r\n\t\"vocab_size\":100\r\n}");
  EXPECT_EQ(training.hidden, 64);
  EXPECT_TRUE(training.tied);
}

TEST(ModelConfig, RefusesByNameWhatItDoesNotUnderstand) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {R"("model_type": "jamba")", "config.json:1: model_type: unknown model_type 'jamba'"},
           {R"("model_type": "llama", "vision_config": {"depth": 2})", "vision_config: tutti does"},
           {R"("model_type": "llama", "moe_num_experts": 4)", "moe_num_experts: tutti does not"},
           {R"("model_type": "qwen2", "use_sliding_window": true)", "use_sliding_window: tutti"},
           {R"("model_type": "mixtral", "num_local_experts": 8)", "'num_experts_per_tok' is miss"},
           {R"("model_type": "qwen2_moe", "num_experts": 8, "num_experts_per_tok": 2,
               "decoder_sparse_step": 2)",
            "config.json:2: decoder_sparse_step: tutti does not"}}) {
    const std::string config = fmt::format("{{{}, {}}}", keys, mistral_keys);
    EXPECT_THAT(error_of([&] { training_from(config); }), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace tutti::test
