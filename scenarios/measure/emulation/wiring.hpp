// What an emulated cluster consists of, as commands for ip and tc. Nothing here touches the kernel.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/network.hpp"

namespace tutti::scenarios {

/// The address of the launcher in an emulated cluster, on the first rail.
inline constexpr std::string_view emulated_launcher = "10.77.255.254";

/// TCP's payload in an Ethernet frame, as the shaper counts it.
inline constexpr double tcp_efficiency = 1448.0 / 1514;

/// Lines for `ip -batch` and for `tc -batch`, in one network namespace.
struct NetworkCommands {
  std::string ip;
  std::string tc;
};

/// The subnet that holds adapter `rail` of every host.
std::string subnet_of_rail(std::size_t rail);

struct EmulatedAdapter {
  std::string name;
  std::string address;
  std::string switch_port;  ///< the other end of its cable
  std::string hardware_address;
};

struct EmulatedHost {
  /// The address by which the launcher reaches this host.
  const std::string& address() const { return adapters.front().address; }
  /// The value of TUTTI_INTERFACE on this host.
  std::string interfaces() const;

  std::string name;
  std::string location;
  std::vector<EmulatedAdapter> adapters{};  ///< by rail
  NetworkCommands commands{};
};

/// Where an emulated network will differ from its cluster.
struct Deviations {
  /// The hosts can send more than this machine carries.
  struct Overload {
    std::size_t hosts = 0;
    Bandwidth load;
    Bandwidth capacity;
  };

  std::optional<Overload> overload;
  std::optional<Seconds> latency;    ///< the longest of the cables', if it is noticeable
  std::optional<double> efficiency;  ///< the cluster's, if it is neither 1 nor TCP's
  /// The adapters per host, if predictions stripe a message over fewer than a real job does.
  std::optional<std::size_t> stripes;
};

struct Wiring {
  /// The largest number of adapters on a host.
  std::size_t rails() const;

  std::map<topology::HostId, EmulatedHost> hosts;  ///< only those with a rank
  NetworkCommands switches;                        ///< they run once the hosts' cables exist
  Deviations deviations;
};

/// Throws InputError if the cluster is not a tree of switches, or far too fast for `cores` cores.
Wiring wiring_of(const Cluster& cluster, const topology::Placement& placement, unsigned cores);

}  // namespace tutti::scenarios
