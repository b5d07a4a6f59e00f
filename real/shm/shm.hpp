// Shared-memory links for ranks that have met by other means. Such ranks must poll: nothing wakes
// them, or tells them of each other's end.
#pragma once

#include <sys/types.h>

#include <memory>
#include <tutti/slice.hpp>

#include "real/wire/link.hpp"

namespace tutti::real {

/// The memory of one link, where `ranks` ranks may each have one to every other.
std::size_t shm_link_size(Rank ranks);

/// Both ranks call it on the same zeroed memory, and `first` is true for one of them. `peer` is the
/// other's process, for single copies, or 0.
std::unique_ptr<Link> open_shm_link(std::byte* memory, bool first, Rank ranks, pid_t peer);

}  // namespace tutti::real
