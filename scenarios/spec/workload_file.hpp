// The `workload` of a scenario file.
#pragma once

#include <tutti/workload.hpp>

#include "algorithms/base/yaml/node.hpp"
#include "scenarios/spec/workload/fault.hpp"

namespace tutti::scenarios {

/// Throws InputError with the line. Whether it fits a job is for check_workload to say.
Workload read_workload(const yaml::Node& map);

/// The fault's message, with the place of the node that its path leads to, as far as the file has
/// it.
std::string with_place(const yaml::Node& root, const FaultAt& fault);
/// Throws InputError with that.
[[noreturn]] void fail_at(const yaml::Node& root, const FaultAt& fault);

}  // namespace tutti::scenarios
