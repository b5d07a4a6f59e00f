// A platform file's hosts, links and routes, as SimGrid reads them.
#pragma once

#include <fmt/core.h>

#include <tutti/error.hpp>

#include "sim/model/topology.hpp"

namespace tutti::topology {

/// A platform keeps a route for each pair of hosts.
inline constexpr std::size_t max_platform_hosts = 2048;

struct PlatformLink {
  std::string name;
  double bandwidth = 0;
  double latency = 0;
  Cable::Sharing sharing = Cable::Sharing::each_way;
  std::string from{};  ///< its ends, if tutti wrote the file
  std::string to{};
};

struct Platform {
  std::vector<std::string> hosts;
  std::vector<PlatformLink> links;
  /// The route from a to b is steps[starts[a * hosts + b]] up to the next start. A step is 2 *
  /// link, plus 1 for the way down a split-duplex link.
  std::vector<std::uint32_t> starts;
  std::vector<LinkId> steps;
  /// The links on the routes from hosts to themselves, where the file gives any.
  std::vector<PlatformLink> loopbacks;
  std::vector<std::string> notes;
};

inline void check_platform_hosts(std::size_t hosts) {
  if (hosts > max_platform_hosts) {
    throw InputError(fmt::format(
        "the platform has more hosts than the limit of {}, since a route is kept for each pair; "
        "describe it as a fat-tree, torus or graph",
        max_platform_hosts));
  }
}

/// Loads the file at `path`. It starts SimGrid, which may abort, so call it in a worker. It is in a
/// module that is loaded on demand: programs that only describe clusters never load SimGrid.
extern "C" void tutti_load_platform(const char* path, Platform* platform);

}  // namespace tutti::topology
