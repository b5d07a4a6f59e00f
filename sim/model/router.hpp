// Routes are worked out for each message; there is no table per pair of hosts.
#pragma once

#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "sim/model/pools.hpp"
#include "sim/model/terminals.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// Picks among equally short paths, one step after another.
class Chooser {
 public:
  /// D-mod-k: each choice is the next digit of the destination's address, so that the hosts of one
  /// switch are spread evenly over the paths to it.
  /// Source: Zahavi, "D-Mod-K routing providing non-blocking traffic for shift permutations", 2010.
  static Chooser by_address(std::uint32_t address, std::uint32_t addresses) {
    return {address, addresses, address};
  }
  /// ECMP: each choice is a hash of the flow.
  static Chooser by_hash(std::uint64_t flow) { return {0, 0, flow}; }

  /// One of `count` neighbours.
  std::uint32_t next(std::uint32_t count) {
    const std::uint32_t choice = peek(count);
    digits_ /= count;
    range_ /= count;
    return choice;
  }
  /// One of `count` parallel cables, which does not use up a digit.
  std::uint32_t peek(std::uint32_t count) {
    if (range_ > 1) return digits_ % count;
    state_ = mixed(state_);
    return static_cast<std::uint32_t>(((state_ >> 32U) * count) >> 32U);
  }

  /// SplitMix64's step.
  static std::uint64_t mixed(std::uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
    return x ^ (x >> 31U);
  }

 private:
  Chooser(std::uint32_t digits, std::uint32_t range, std::uint64_t state)
      : digits_(digits), range_(range), state_(state) {}

  std::uint32_t digits_;
  std::uint32_t range_;  // once the digits are used up, hashes take over
  std::uint64_t state_;
};

/// A way of routing. It need not know of failed cables: the Router goes round them.
class Scheme {
 public:
  virtual ~Scheme() = default;
  /// Appends the links from host to host. Throws InputError if it knows no path.
  virtual void route(const Topology& topology, Terminal from, Terminal to, Chooser chooser,
                     std::vector<LinkId>& links) const = 0;
};

/// Fewest working cables, on any graph.
std::unique_ptr<const Scheme> shortest_paths(const Topology& topology);

/// A routing that a cluster offers. Without a scheme, it takes shortest paths.
struct Routing {
  RoutingPolicy policy;
  std::shared_ptr<const Scheme> scheme{};
  bool detours = false;  ///< adaptive routing may also go by way of any switch
};

class Router {
 public:
  Router(const Topology& topology, const Routing& routing, std::uint64_t seed);

  /// What a hash of the traffic between two ranks is made from.
  std::uint64_t flow_of(RankLocation from, RankLocation to) const;

  /// Appends the links from host to host.
  void add_path(const Topology& topology, const Terminals& ends, std::uint64_t flow,
                std::vector<LinkId>& links) const;
  /// The same by way of a switch that `flow` picks, as in Valiant's routing.
  void add_detour(const Topology& topology, const Terminals& ends, std::uint64_t flow,
                  std::vector<LinkId>& links) const;

  bool is_adaptive() const { return adaptive_; }
  bool hashes_flows() const { return hashed_ && !adaptive_; }
  bool takes_detours() const { return takes_detours_; }
  /// They are found on first use.
  const Pools& pools(const Topology& topology) const;

 private:
  std::shared_ptr<const Scheme> scheme_;
  std::unique_ptr<const Scheme> fallback_;  // only if cables have failed
  std::vector<std::uint32_t> addresses_;    // by cable, for adapters
  std::uint32_t address_count_ = 0;
  std::uint64_t seed_;
  bool adaptive_;
  bool takes_detours_;
  bool hashed_;
  mutable std::once_flag pools_found_;
  mutable std::optional<Pools> pools_;
};

}  // namespace tutti::topology
