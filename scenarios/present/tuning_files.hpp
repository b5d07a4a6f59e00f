// The files that tell a library which algorithms to use.
#pragma once

#include "scenarios/studies/tuning.hpp"

namespace tutti::scenarios {

/// `origin` is a comment that says what the file was made for.
std::string tuning_file(TuneTarget target, const TuneResult& result, const std::string& origin);

/// A command line that uses the file, whose path is quoted for a shell.
std::string tuning_usage(TuneTarget target, const std::string& path, Rank ranks);

}  // namespace tutti::scenarios
