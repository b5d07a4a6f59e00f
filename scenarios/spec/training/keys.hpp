// The keys of `training`, in a scenario or as the columns of measured steps.
#pragma once

#include <array>
#include <tutti/training.hpp>

#include "algorithms/base/yaml/node.hpp"

namespace tutti::scenarios {

/// The keys that may be `auto`.
inline constexpr auto searchable_keys = std::to_array<std::string_view>(
    {"tp", "pp", "cp", "ep", "virtual_stages", "microbatch", "recompute"});

std::vector<std::string_view> training_keys();

struct TrainingRequest {
  Training training;                         ///< with the default for each key that is `auto`
  std::vector<std::string_view> searched{};  ///< those keys
  yaml::Node keys;                           ///< with those of its `model`, for places in errors
};

/// Checks each value alone. Throws InputError with the line.
TrainingRequest read_training(const yaml::Node& map);

/// The value of one of the searchable keys, as it is written.
std::string layout_value(const Training& layout, std::string_view key);

}  // namespace tutti::scenarios
