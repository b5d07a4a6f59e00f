// All that a message crosses between two ranks: GPU links, a host's memory, and the network.
#pragma once

#include <span>
#include <vector>

#include "sim/model/network.hpp"

namespace tutti::topology {

/// What a route depends on, besides its ends.
struct RouteOptions {
  std::uint16_t adapter = 0;  ///< that both hosts use, as in an Operation; 0 is each rank's own
  bool striped = false;
  bool spread = false;  ///< it stands for many messages, which would take different paths
  friend bool operator==(RouteOptions, RouteOptions) = default;
};

struct Route {
  enum class Medium : std::uint8_t { network, gpu_fabric, memory };
  struct Path {
    std::uint32_t first = 0;  ///< in `links`
    std::uint32_t count = 0;
    double share = 1;  ///< of the message
  };

  std::span<const LinkId> links_of(const Path& path) const {
    return std::span{links}.subspan(path.first, path.count);
  }

  Medium medium = Medium::network;
  std::vector<LinkId> links;
  std::vector<Path> paths;  ///< the first is a shortest one
  /// If this is set, the shares are a Balancer's to choose. It is the goodput of the adapters.
  Bandwidth adaptive_rate;
};

/// Whether the switches of a medium can reduce and multicast.
bool has_reducing_switches(const Topology& topology, Route::Medium medium);

/// Throws InputError if there is none. If the options name a leg of a switch operation that the
/// switches can do, the route has only that leg's links.
void find_route(const Cluster& cluster, RankLocation from, RankLocation to, RouteOptions options,
                Route& route);

}  // namespace tutti::topology
