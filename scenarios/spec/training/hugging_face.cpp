#include "scenarios/spec/training/hugging_face.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/training/layout.hpp"

namespace tutti::scenarios {
namespace {

struct ModelFamily {
  std::string_view model_type;
  bool gated = true;
  bool tied = false;  ///< unless the file says
};

constexpr auto model_families = std::to_array<ModelFamily>({{"llama"},
                                                            {"mistral"},
                                                            {"mixtral"},
                                                            {"qwen2"},
                                                            {"qwen2_moe"},
                                                            {"qwen3"},
                                                            {"qwen3_moe"},
                                                            {"deepseek"},
                                                            {"deepseek_v2"},
                                                            {"deepseek_v3"},
                                                            {"gpt2", false, true},
                                                            {"gpt_bigcode", false, true},
                                                            {"gpt_neox", false},
                                                            {"gptj", false},
                                                            {"opt", false, true}});

// A file has dozens of keys that do not change a step, so only those with such a word are refused.
constexpr auto structural_words = std::to_array<std::string_view>(
    {"expert", "moe", "window", "lora_rank", "head_dim", "mamba", "ssm", "vision", "audio",
     "text_config", "cross_attention", "encoder"});

class ConfigReader {
 public:
  explicit ConfigReader(const std::filesystem::path& file) : config_(yaml::load(file)) {}

  yaml::Node read() {
    std::vector<std::string_view> types;
    for (const ModelFamily& each : model_families) types.push_back(each.model_type);
    const yaml::Node& type = config_.at("model_type");
    const ModelFamily& family = model_families[type.choice("model_type", types)];
    keys_.put("gated", type.with_text(family.gated ? "true" : "false"));
    const yaml::Node* tied = find("tie_word_embeddings");
    keys_.put("tied",
              type.with_text((tied != nullptr ? tied->flag() : family.tied) ? "true" : "false"));
    require("layers", {"num_hidden_layers", "n_layer"});
    require("hidden", {"hidden_size", "n_embd"});
    require("heads", {"num_attention_heads", "n_head"});
    require("vocabulary", {"vocab_size"});
    if (family.gated) require("ffn", {"intermediate_size"});
    copy("ffn", {"intermediate_size", "n_inner", "ffn_dim"});
    require_equal("word_embed_proj_dim", keys_.at("hidden").count(), "a narrower embedding");
    read_attention(family);
    read_experts();
    refuse_unread();
    return keys_;
  }

 private:
  using Names = std::initializer_list<std::string_view>;

  static bool is_null(const yaml::Node& value) {
    return value.is_scalar() && (value.text_or_empty().empty() || value.text() == "null");
  }

  // Null if the key is absent or null.
  const yaml::Node* find(std::string_view name) {
    const yaml::Node* value = config_.find(name);
    understood_.push_back(value);
    return value == nullptr || is_null(*value) ? nullptr : value;
  }

  bool is_true(std::string_view name) {
    const yaml::Node* value = find(name);
    return value != nullptr && value->flag();
  }

  // Takes the first of the names that the file has, and gives its value or 0.
  std::size_t copy(std::string_view key, Names names) {
    const yaml::Node* first = nullptr;
    for (const std::string_view name : names) {
      const yaml::Node* value = find(name);
      if (first == nullptr) first = value;
    }
    const std::size_t count = first != nullptr ? first->count(0, max_training_count) : 0;
    if (count > 0) keys_.put(key, *first);
    return count;
  }

  std::size_t require(std::string_view key, Names names) {
    const std::size_t count = copy(key, names);
    if (count == 0) config_.fail(fmt::format("the key '{}' is missing or 0", *names.begin()));
    return count;
  }

  void require_equal(std::string_view name, std::size_t expected, std::string_view otherwise) {
    const yaml::Node* value = find(name);
    if (value != nullptr && value->count() != expected) refuse(*value, otherwise);
  }

  [[noreturn]] static void refuse(const yaml::Node& value, std::string_view what) {
    value.fail(fmt::format(
        "tutti does not model {}; give the nearest model by the keys of 'training'", what));
  }

  void read_attention(const ModelFamily& family) {
    copy("kv_heads", {"num_key_value_heads"});
    const yaml::Node* multi_query = find("multi_query");
    if (multi_query != nullptr ? multi_query->flag() : family.model_type == "gpt_bigcode")
      keys_.put("kv_heads", keys_.at("heads").with_text("1"));
    copy("head_dim", {"head_dim"});
    if (copy("kv_rank", {"kv_lora_rank"}) > 0) {
      copy("q_rank", {"q_lora_rank"});
      const std::size_t head = require("head_dim", {"qk_nope_head_dim"});
      const std::size_t rope = require("rope_dim", {"qk_rope_head_dim"});
      require_equal("qk_head_dim", head + rope,
                    "a query width other than qk_nope_head_dim + qk_rope_head_dim");
      require_equal("v_head_dim", head, "values of another width than qk_nope_head_dim");
    }
    // Qwen's files state a window even where it is not used, and use it only in some layers.
    find("max_window_layers");
    if (is_true("use_sliding_window"))
      refuse(*find("use_sliding_window"), "a window in only some layers");
    if (family.model_type.starts_with("qwen")) {
      find("sliding_window");
    } else {
      copy("window", {"sliding_window"});
    }
    const yaml::Node* kinds = find("layer_types");
    for (const yaml::Node& kind : kinds != nullptr ? kinds->items() : std::span<yaml::Node>{}) {
      if (kind.text() != "full_attention") refuse(kind, fmt::format("layers of '{}'", kind.text()));
    }
  }

  void read_experts() {
    const std::size_t experts =
        copy("experts", {"num_local_experts", "num_experts", "n_routed_experts"});
    if (experts == 0) return;
    require("top_k", {"num_experts_per_tok"});
    constexpr std::string_view mixed = "dense layers between those with experts";
    require_equal("moe_layer_freq", 1, mixed);
    require_equal("decoder_sparse_step", 1, mixed);
    std::size_t dense = copy("dense_layers", {"first_k_dense_replace"});
    if (const yaml::Node* list = find("mlp_only_layers")) {
      for (const yaml::Node& layer : list->items()) {
        if (layer.count() != dense++) refuse(layer, mixed);
        keys_.put("dense_layers", layer.with_text(std::to_string(dense)));
      }
    }
    if (dense > 0) require("dense_ffn", {"intermediate_size"});
    const std::size_t width = require("ffn", {"moe_intermediate_size", "intermediate_size"});
    copy("shared_ffn", {"shared_expert_intermediate_size"});
    if (const yaml::Node* shared = find("n_shared_experts")) {
      keys_.put("shared_ffn",
                shared->with_text(std::to_string(width * shared->count(0, max_training_count))));
    }
  }

  void refuse_unread() const {
    for (const yaml::Node& entry : config_.entries()) {
      if (std::ranges::count(understood_, &entry) > 0 || is_null(entry) ||
          entry.text_or_empty() == "false")
        continue;
      const std::string name = yaml::plain_key(entry.key());
      const auto is_in_name = [&](std::string_view word) {
        return name.starts_with(word) || name.find(fmt::format("_{}", word)) != std::string::npos;
      };
      if (std::ranges::any_of(structural_words, is_in_name)) refuse(entry, "what this key sets");
    }
  }

  yaml::Node config_;
  yaml::Node keys_;
  std::vector<const yaml::Node*> understood_;
};

}  // namespace

yaml::Node read_model_config(const std::filesystem::path& file) {
  std::error_code ignored;
  return ConfigReader{is_directory(file, ignored) ? file / "config.json" : file}.read();
}

}  // namespace tutti::scenarios
