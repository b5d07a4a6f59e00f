// Which user a connection within this host leads to.
#pragma once

#include <sys/types.h>

#include <optional>

namespace tutti::real {

/// The user who owns the other end of a connected socket, as the kernel knows it. Returns nothing
/// if that end is on another host or closed, or has yet to be accepted.
std::optional<uid_t> owner_of_far_end(int socket);

}  // namespace tutti::real
