// Reads the XML that MSCCL runs, and that msccl-tools, TACCL and others write.
#pragma once

#include "algorithms/collectives/msccl/schedule.hpp"

namespace tutti::scenarios {

inline constexpr std::size_t max_schedule_size = std::size_t{64} << 20U;

/// Throws InputError with `file` and the line.
msccl::Schedule read_schedule(std::string_view text, const std::string& file);

}  // namespace tutti::scenarios
