// Starts a job's ranks, serves their rendezvous, gathers their output and ends them together.
#pragma once

#include <functional>
#include <string>
#include <tutti/slice.hpp>
#include <tutti/units.hpp>
#include <vector>

namespace tutti::launch {

struct Host {
  std::string name;
  std::vector<Rank> ranks{};
  bool remote = false;  ///< reached through the remote shell
  /// Runs in the new process before its agent does, to enter an emulated host.
  std::function<void()> enter{};
  std::vector<std::string> environment{};  ///< `NAME=value`, for its ranks alone
};

struct LaunchPlan {
  std::vector<std::string> command{};
  /// The command that starts an agent on any host. `command` is appended, for serve_as_agent.
  std::vector<std::string> agent{};
  std::vector<Host> hosts{};               ///< together they hold each rank from 0 up once
  std::vector<std::string> locations{};    ///< TUTTI_LOCATION by rank, or none
  std::vector<std::string> environment{};  ///< `NAME=value`; TUTTI_ variables go along anyway
  /// Gets two more arguments: a host's name, and a command line for the shell there.
  std::vector<std::string> remote_shell{"ssh", "-x", "-o", "BatchMode=yes"};
  /// How the ranks reach this machine. By default that is worked out from the hosts.
  std::string address{};
  Seconds timeout{60};  ///< for an agent to answer
  bool label = true;
  Rank min_ranks = 0;  ///< the job goes on while so many ranks are left; 0 stands for all
};

/// Gives the job's exit status: 0, that of its first failure, or 128 + a signal that ended it.
/// The caller must have no other thread.
int run_job(const LaunchPlan& plan);

}  // namespace tutti::launch
