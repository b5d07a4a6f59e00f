#pragma once

#include "sim/engine/platform.hpp"
#include "sim/formats/importers/source.hpp"

namespace tutti::topology {

/// Has SimGrid read its own XML, in a worker with limits on time and memory. Throws InputError.
Platform read_platform(const Source& source);

}  // namespace tutti::topology
