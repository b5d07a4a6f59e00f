// What the Selector knows of the machine under a job. It never depends on a measured time.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <tutti/estimate.hpp>
#include <vector>

namespace tutti::selection {

class Network {
 public:
  struct LinkCost {
    double seconds_per_byte = 0;
    Estimate::Level level = Estimate::host;
    bool shared = true;
  };

  struct Hop {
    std::uint32_t link = 0;
    float share = 1;  ///< of the flow
  };
  struct RoutedFlow {
    std::size_t end = 0;  ///< of its hops, which follow those of the route before
    Seconds latency;
    bool through_memory = false;
  };
  struct Routes {
    std::vector<RoutedFlow> routes;
    std::vector<Hop> hops;
  };
  struct FlowOptions {
    bool striped = false;
    bool spread = false;  ///< over all paths
  };

  /// What a host spends on a message.
  struct Costs {
    Seconds overhead;  ///< at each end
    Seconds combine;
    double slowdown = 1;     ///< of its flow
    bool grows = false;      ///< the overhead depends on the length
    bool handshake = false;  ///< it waits for its receiver, and for two more latencies
  };

  /// How the hosts of a group are cabled where they have no hierarchy, as in a torus. Hosts are
  /// named as the domains of level 0.
  struct Wiring {
    std::vector<std::vector<int>> sites;  ///< the hosts of one switch, or one host that forwards
    std::vector<std::pair<int, int>> neighbours;  ///< sites with no other between them
  };

  virtual ~Network() = default;

  /// Appends the routes of flows between job ranks that are under way together.
  virtual void route(std::span<const Flow> flows, FlowOptions options, Routes& routes) const = 0;
  virtual std::size_t links() const = 0;
  virtual LinkCost link(std::uint32_t id) const = 0;

  virtual Costs costs(Bytes message, bool through_memory) const = 0;
  virtual Seconds copy_time(Bytes size) const = 0;
  /// Whether such a message is split over several adapters.
  virtual bool stripes(Bytes /*message*/) const { return false; }

  virtual Wiring wiring(const Group& /*group*/) const { return {}; }
  /// Whether links that should be alike differ in rate, or are missing.
  virtual bool is_uneven() const { return false; }
  /// Whether it is uneven, or has a shape that no fixed algorithm was made for.
  virtual bool is_irregular() const { return is_uneven(); }

  /// Whether, even if it is intact, the fixed algorithms of a collective leave so many of its links
  /// idle that they may take over 1.4 times as long as they must.
  virtual bool has_idle_links(Collective /*collective*/) const { return false; }
  /// Whether any route changes with the adapter numbers of bypass.hpp.
  virtual bool has_links_to_bypass() const { return false; }

  /// Where the model comes from, as in `the cluster`.
  virtual std::string_view source() const = 0;
};

}  // namespace tutti::selection
