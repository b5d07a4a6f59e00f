#pragma once

namespace tutti::real {

/// A child that this process forks from now on does not get this socket. It would keep the
/// connection open, and so hide this process's death from the other end.
void keep_from_children(int socket);

}  // namespace tutti::real
