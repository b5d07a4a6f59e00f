// The `workload` and `training` of a scenario file.
#pragma once

#include <tutti/training.hpp>

#include "algorithms/base/yaml/node.hpp"
#include "scenarios/spec/workload/fault.hpp"

namespace tutti::scenarios {

/// These throw InputError with the line, also for what does not fit the job.
Workload read_workload(const yaml::Node& map, const PlacedJob& job);
TrainingStep read_training(const yaml::Node& map, const PlacedJob& job);

std::vector<std::string_view> training_keys();

/// Throws the fault as that of the node which its path leads to, as far as the file has it.
[[noreturn]] void fail_at(const yaml::Node& root, const FaultAt& fault);

}  // namespace tutti::scenarios
