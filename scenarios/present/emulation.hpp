#pragma once

#include "scenarios/measure/emulation/wiring.hpp"

namespace tutti::scenarios {

/// A line for each way in which an emulated network will differ from its cluster.
std::vector<std::string> warnings_of(const Deviations& deviations);

}  // namespace tutti::scenarios
