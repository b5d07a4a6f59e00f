#pragma once

#include "sim/model/network.hpp"

namespace tutti::topology {

/// Whether a placement is like `node[01-16]`, and so stands for Job::hosts.
bool is_hostlist(const std::string& placement);

/// Places a job by the policy or the hostfile that it names. Throws InputError if the job does not
/// fit, or spans hosts that cannot reach each other.
Placement place(const Cluster& cluster, Job job);

}  // namespace tutti::topology
