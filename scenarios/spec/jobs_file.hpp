// The jobs of a `workload`, `training` or `jobs` study in a scenario file.
#pragma once

#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// Which of the three keys a study has, if any. Throws InputError if it has several.
std::optional<WorkloadStudy> workload_study_in(const yaml::Node& study);

/// The one job of a study with `workload` or `training`, placed by the job's `keys`.
JobSpec read_lone_job(const yaml::Node& study, const Setting& setting, yaml::Node keys);

/// The jobs of a list. Each overrides single keys of `common`. Throws InputError with the line.
Setting read_neighbours(const yaml::Node& list, const yaml::Node& common, const Cluster& cluster,
                        const std::filesystem::path& folder);

}  // namespace tutti::scenarios
