// Whether a layout divides a transformer and its job, and the defaults of both.
#pragma once

#include <span>
#include <tutti/training.hpp>

namespace tutti::scenarios {

/// The product of any three counts fits 64 bits.
inline constexpr std::size_t max_training_count = std::size_t{1} << 21U;

/// A whole number of Training, under its name in a file.
struct TrainingCount {
  std::string_view key;
  std::size_t Training::* member;
  std::size_t least;  ///< 0 where that stands for a default
};

std::span<const TrainingCount> training_counts();
/// `key` must be one of those.
const TrainingCount& training_count(std::string_view key);

/// With every default filled in. Throws FaultAt, with the key.
Training completed(Training training, const PlacedJob& job);

/// The layers that have no experts.
std::size_t dense_layers_of(const Training& model);

/// The ranks that hold copies of one weight, of a completed layout.
std::size_t dense_replicas(const Training& layout);
std::size_t expert_replicas(const Training& layout);

}  // namespace tutti::scenarios
