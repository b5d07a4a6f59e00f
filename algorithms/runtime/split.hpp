#pragma once

#include <tutti/basic_communicator.hpp>

#include "algorithms/runtime/context.hpp"

namespace tutti::detail {

/// What Communicator::split makes. All ranks of `parent` call it.
std::shared_ptr<Context> split(const BasicCommunicator& parent, int colour, int key);

}  // namespace tutti::detail
