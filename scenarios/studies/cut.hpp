#pragma once

#include <tutti/study.hpp>

#include "sim/model/cut.hpp"

namespace tutti::scenarios {

/// Runs `search` in a worker, because on a large cluster it needs progress and a way to stop.
/// Nothing is returned after a stop.
std::optional<topology::Cut> find_cut(const std::function<topology::Cut()>& search,
                                      const StudyOptions& options,
                                      const std::vector<std::string>& key = {});

}  // namespace tutti::scenarios
