// What an emulated cluster consists of, as commands for ip and tc. Nothing here touches the kernel.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/topology/network.hpp"

namespace tutti::scenarios {

/// The address of the launcher in an emulated cluster, and the network of all its addresses.
inline constexpr std::string_view emulated_launcher = "10.77.255.254";
inline constexpr std::string_view emulated_subnet = "10.77.0.0/16";

/// Lines for `ip -batch` and for `tc -batch`, in one network namespace.
struct NetworkCommands {
  std::string ip;
  std::string tc;
};

struct EmulatedHost {
  std::string name;
  std::string location;
  std::string address;
  std::string switch_port;  ///< the other end of the host's `eth0`
  std::string hardware_address;
  NetworkCommands commands{};
};

struct Wiring {
  std::map<topology::HostId, EmulatedHost> hosts;  ///< only those with a rank
  NetworkCommands switches;                        ///< they run once the hosts' cables exist
  std::vector<std::string> warnings;  ///< where the network will differ from the cluster
};

/// Throws InputError if the cluster is no tree of switches, or far too fast for `cores` cores.
Wiring wiring_of(const Cluster& cluster, const topology::Placement& placement, int cores);

}  // namespace tutti::scenarios
