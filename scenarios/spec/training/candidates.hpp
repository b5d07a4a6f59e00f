// The layouts that keys set to `auto` stand for.
#pragma once

#include "scenarios/spec/training/keys.hpp"

namespace tutti::scenarios {

struct LayoutSpace {
  std::vector<std::string_view> keys;  ///< that are searched
  std::size_t possible = 0;            ///< the layouts that divide the model and the job
  /// Those that fit in memory, completed. If none does, the one that needs least.
  std::vector<Training> candidates{};
  bool fits = true;
};

/// Throws FaultAt if no layout is possible, or if there are more than the limit.
LayoutSpace layouts_for(const TrainingRequest& request, const PlacedJob& job);

}  // namespace tutti::scenarios
