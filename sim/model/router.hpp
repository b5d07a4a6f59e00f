// Routes are worked out for each message; there is no table per pair of hosts.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "sim/model/topology.hpp"

namespace tutti::topology {

inline constexpr LinkId no_link = std::numeric_limits<LinkId>::max();

/// Where a message joins or leaves the fabric.
struct Terminal {
  HostId host = 0;
  LinkId adapter = no_link;  ///< from the host to `node`; none for a host that forwards
  NodeId node = 0;
};

/// Picks among equally short ways, one step after another.
class Chooser {
 public:
  /// D-mod-k: each choice is the next digit of the destination's address, so that the hosts of one
  /// switch are spread evenly over the ways to it.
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
  /// Appends the links from host to host. Throws InputError if it knows no way.
  virtual void route(const Topology& topology, Terminal from, Terminal to, Chooser chooser,
                     std::vector<LinkId>& links) const = 0;
};

/// Fewest working cables, on any graph.
std::unique_ptr<const Scheme> shortest_paths(const Topology& topology);

class Router {
 public:
  /// Without a scheme it takes shortest paths.
  Router(const Topology& topology, std::shared_ptr<const Scheme> scheme, std::uint64_t seed);

  void route(const Topology& topology, RankLocation from, RankLocation to,
             std::vector<LinkId>& links) const;

  /// Whether a rank only ever uses the adapter of its slot.
  bool keeps_to_slots() const { return keeps_to_slots_; }

 private:
  std::shared_ptr<const Scheme> scheme_;
  std::unique_ptr<const Scheme> detours_;  // only if cables have failed
  std::vector<std::uint32_t> addresses_;   // by cable, for adapters
  std::uint32_t address_count_ = 0;
  std::uint64_t seed_;
  bool hashed_;
  bool keeps_to_slots_ = true;
};

/// The parts of the fabric (Topology::parts) that a host is attached to, in ascending order.
std::vector<NodeId> parts_of(const Topology& topology, HostId host);

}  // namespace tutti::topology
