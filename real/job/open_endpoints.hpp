// Lets a program that calls exit() leave its jobs in good order, which also ends their network
// threads. A forked child has a copy of the endpoints but not their threads, and leaves them alone.
#pragma once

#include "real/job/link_endpoint.hpp"

namespace tutti::real {

/// Returns once all ranks have met.
std::shared_ptr<Membership> join_job(Settings settings);

/// The endpoint for one view of the job. Throws InputError if a rank cannot be reached.
std::shared_ptr<LinkEndpoint> open_endpoint(std::shared_ptr<Membership> membership, View view);

}  // namespace tutti::real
