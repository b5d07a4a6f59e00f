// Where the ranks of a job go, and how they find the launcher.
#pragma once

#include "real/launch/launcher.hpp"

namespace tutti::launch {

/// Groups ranks by the name of their host. Every host but this machine is remote.
std::vector<Host> hosts_from_names(const std::vector<std::string>& name_by_rank);

struct MeetingPoint {
  std::string listen;  ///< `host:0`
  std::string host;    ///< what ranks are told
};
MeetingPoint meeting_point_of(const LaunchPlan& plan);

std::string quoted_for_shell(std::string_view word);

/// What starts the agent of `host`.
std::vector<std::string> agent_command(const LaunchPlan& plan, const Host& host);

/// Throws InputError unless `program` is a file that can be run here, or one on the PATH.
void require_runnable(const std::string& program);

}  // namespace tutti::launch
