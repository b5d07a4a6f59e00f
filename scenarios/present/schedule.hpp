#pragma once

#include <tutti/schedule.hpp>

#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

Results results_of(const ScheduleRequest& request, Rank ranks, const ExportedSchedule& schedule);

/// What a user should know before taking the file to GPUs.
std::vector<std::string> warnings_about(const ExportedSchedule& schedule);

}  // namespace tutti::scenarios
