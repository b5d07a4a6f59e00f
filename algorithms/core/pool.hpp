// Memory that calls reuse, so that a steady run of calls asks the system for none.
#pragma once

#include <cstddef>

namespace tutti::detail {

/// For scratch of any size. Large blocks are kept up to a bound, to spare their page faults.
void* scratch_allocate(std::size_t bytes);
void scratch_release(void* memory, std::size_t bytes) noexcept;

}  // namespace tutti::detail
