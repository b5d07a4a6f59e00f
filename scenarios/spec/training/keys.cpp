#include "scenarios/spec/training/keys.hpp"

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/training/hugging_face.hpp"
#include "scenarios/spec/training/layout.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto sharding_names =
    std::to_array<std::string_view>({"none", "optimizer", "gradients", "full"});
constexpr auto recompute_names = std::to_array<std::string_view>({"none", "selective", "full"});
constexpr auto precision_names = std::to_array<std::string_view>({"bf16", "fp8"});
constexpr auto attention_names = std::to_array<std::string_view>({"plain", "flash", "cudnn"});

constexpr auto training_flags = std::to_array<std::pair<std::string_view, bool Training::*>>(
    {{"tied", &Training::tied},
     {"sequence_parallel", &Training::sequence_parallel},
     {"tp_overlap", &Training::tp_overlap},
     {"dp_overlap", &Training::dp_overlap}});

// For these, 0 says that the model has no such part.
constexpr auto optional_parts =
    std::to_array<std::string_view>({"experts", "vocabulary", "shared_ffn", "dense_layers",
                                     "dense_ffn", "q_rank", "kv_rank", "rope_dim", "window"});

yaml::Node with_model(const yaml::Node& map) {
  const yaml::Node* model = map.find("model");
  if (model == nullptr) return map;
  const std::filesystem::path file = model->path();
  const yaml::Node of_model = model->blame([&] { return read_model_config(file); });
  yaml::Node keys = map;
  for (const yaml::Node& entry : of_model.entries()) {
    if (map.find(entry.key()) == nullptr) keys.put(entry.key(), entry);
  }
  return keys;
}

template <class Enum>
void read_choice(const yaml::Node& map, std::string_view key,
                 std::span<const std::string_view> names, Enum& into) {
  if (const yaml::Node* value = map.find(key)) into = static_cast<Enum>(value->choice(key, names));
}

Training read_values(const yaml::Node& map) {
  Training training;
  for (const auto& [key, member, least] : training_counts()) {
    const yaml::Node* value = training.*member < least ? &map.at(key) : map.find(key);
    if (value == nullptr) continue;
    const bool may_be_zero = std::ranges::count(optional_parts, key) > 0;
    training.*member = value->count(may_be_zero ? 0 : 1, max_training_count);
  }
  for (const auto& [key, member] : training_flags) {
    if (const yaml::Node* value = map.find(key)) training.*member = value->flag();
  }
  if (const yaml::Node* rate = map.find("gpu_flops")) {
    training.gpu_flops = rate->as(detail::parse_flops);
    if (training.gpu_flops == 0) rate->fail("give a rate above 0, or leave the key out");
  }
  if (const yaml::Node* gated = map.find("gated")) training.gated = gated->flag();
  if (const yaml::Node* skew = map.find("skew")) training.skew = skew->number();
  read_choice(map, "sharding", sharding_names, training.sharding);
  read_choice(map, "recompute", recompute_names, training.recompute);
  read_choice(map, "precision", precision_names, training.precision);
  read_choice(map, "attention", attention_names, training.attention);
  training.algorithm = map.text_or_nothing("algorithm");
  return training;
}

}  // namespace

std::vector<std::string_view> training_keys() {
  std::vector<std::string_view> keys{"model",     "gpu_flops", "gated",     "sharding", "skew",
                                     "recompute", "precision", "attention", "algorithm"};
  for (const TrainingCount& count : training_counts()) keys.push_back(count.key);
  for (const auto& [key, member] : training_flags) keys.push_back(key);
  return keys;
}

TrainingRequest read_training(const yaml::Node& map) {
  map.allow(training_keys());
  TrainingRequest request{.training{}, .keys = with_model(map)};
  yaml::Node fixed = request.keys;
  for (const std::string_view key : searchable_keys) {
    if (detail::to_lower(map.text_or_nothing(key)) != "auto") continue;
    request.searched.push_back(key);
    fixed.erase(key);
    if (key == "microbatch" && map.find("batch") == nullptr)
      map.at(key).fail(
          "a search for the microbatch needs 'batch', the number of sequences in a step");
  }
  request.training = read_values(fixed);
  return request;
}

std::string layout_value(const Training& layout, std::string_view key) {
  if (key == "recompute")
    return std::string{recompute_names[static_cast<std::size_t>(layout.recompute)]};
  return std::to_string(layout.*training_count(key).member);
}

}  // namespace tutti::scenarios
