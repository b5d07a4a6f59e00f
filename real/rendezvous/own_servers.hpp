// The rendezvous servers that ranks of this process have started, for jobs without a launcher.
//
// A server outlives its job: other ranks may join a second run while rank 0 still leaves the first.
#pragma once

#include <span>

#include "real/common/settings.hpp"
#include "real/rendezvous/server.hpp"

namespace tutti::real {

/// How a rank that serves the rendezvous shows the job's log: on its standard error.
void print_event(const JobEvent& event);

/// The server at `place`, or null if there is none and `start` is false. Throws InputError if it
/// cannot start.
std::shared_ptr<RendezvousServer> served_at(const std::string& place, const Settings& settings,
                                            bool start);

/// Frees the threads and sockets of servers that nobody is connected to, except at these places.
void stop_unused_servers(std::span<const std::string> except);

/// For a process that exits. If it serves a rendezvous, that stays until its jobs are over, and
/// then stops. With another status than 0 they fail at once.
void finish_serving(int status);

}  // namespace tutti::real
