#pragma once

#include "algorithms/collectives/msccl/schedule.hpp"

namespace tutti::scenarios {

/// The XML that read_schedule reads, for the protocol Simple and for every size.
std::string write_schedule(const msccl::Schedule& schedule, std::string_view name);

}  // namespace tutti::scenarios
