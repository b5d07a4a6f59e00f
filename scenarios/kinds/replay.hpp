// The study `replay`, for the command and for Python.
#pragma once

#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// A study with a setting for each placement. A job that states no ranks gets the recording's.
/// Throws InputError.
Study replay_study(const Recording& recording, const ReplayOptions& options, const Cluster& cluster,
                   JobOptions job, const std::filesystem::path& folder = {});

}  // namespace tutti::scenarios
