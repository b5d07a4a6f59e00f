// How a rank first reaches the rendezvous, or starts it.
#pragma once

#include "real/common/settings.hpp"
#include "real/rendezvous/server.hpp"

namespace tutti::real {

struct Contact {
  StreamPtr stream;
  Address near_end;
  Address far_end;
  std::shared_ptr<RendezvousServer> served{};  ///< if this process serves it
};

/// Tries to reach the rendezvous until the timeout. If nobody answers at an address of its own
/// host, the rank that may serve it does. Throws CommunicationError, also if an Interruptible says
/// so.
Contact reach_rendezvous(Loop& loop, const Settings& settings);

/// Throws CommunicationError if an Interruptible says so, naming the function that waits.
void throw_if_interrupted(std::string_view function);

}  // namespace tutti::real
