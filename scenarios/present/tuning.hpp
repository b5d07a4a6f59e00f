// What `tutti tune` writes and prints.
#pragma once

#include "scenarios/present/format/results.hpp"
#include "scenarios/studies/tuning.hpp"

namespace tutti::scenarios {

struct TuningAnswer {
  std::string file;
  Results results;
  std::vector<std::string> warnings;  ///< the file holds them too
};

/// `output` is where the file goes.
TuningAnswer answer_of(const TuneRequest& request, const TuneResult& result,
                       const std::filesystem::path& output);

}  // namespace tutti::scenarios
