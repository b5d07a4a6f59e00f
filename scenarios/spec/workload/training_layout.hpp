// A transformer's sizes, and whether a layout divides them.
#pragma once

#include <span>
#include <tutti/training.hpp>

namespace tutti::scenarios {

/// A whole number of Training, under its name in a file.
struct TrainingCount {
  std::string_view key;
  std::size_t Training::* member;
  std::size_t least;  ///< 0 where that stands for a default
};

std::span<const TrainingCount> training_counts();

/// With every default filled in. Throws FaultAt, with the key.
Training completed(Training training, const PlacedJob& job);

}  // namespace tutti::scenarios
