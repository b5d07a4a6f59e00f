#pragma once

#include <tutti/communicator.hpp>

namespace tutti::test {

/// What point-to-point messages promise, on a ring of any number of ranks. Throws if it is not so.
void check_messages(const Communicator& world);

}  // namespace tutti::test
