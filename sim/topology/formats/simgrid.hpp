// SimGrid reads its own XML. This library does not link it: tutti::sim supplies the reader when it
// is loaded.
#pragma once

#include "sim/topology/formats/format.hpp"

namespace tutti::topology {

/// A platform keeps a route for each pair of hosts.
inline constexpr std::size_t most_platform_hosts = 2048;

struct Platform {
  struct Link {
    std::string name;
    double bandwidth = 0;
    double latency = 0;
    Cable::Sharing sharing = Cable::Sharing::each_way;
    std::string from{};  ///< its ends, if tutti wrote the file
    std::string to{};
  };

  std::vector<std::string> hosts;
  std::vector<Link> links;
  /// The route from a to b is steps[starts[a * hosts + b]] up to the next start. A step is 2 *
  /// link, plus 1 for the way down a split-duplex link.
  std::vector<std::uint32_t> starts;
  std::vector<LinkId> steps;
};

/// Throws InputError.
using PlatformReader = Platform (*)(const Source& source);
void set_platform_reader(PlatformReader reader) noexcept;

}  // namespace tutti::topology
