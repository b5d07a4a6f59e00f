// The values of a cluster that a fit may change, and the measurements that it uses.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/topology.hpp"

namespace tutti::scenarios {

struct Observation {
  /// Called in a worker process. A rough prediction may be off by a few per cent.
  std::function<Seconds(const Cluster&, bool rough)> predict;
  Seconds measured;
  Bytes size;           ///< of its vector
  Bytes least_message;  ///< roughly
  bool crosses_hosts = false;
  bool shares_host = false;
  bool reduces = false;
  bool copies = false;  ///< it is a local copy and nothing else
  bool is_collective = false;
  /// What `nccl` chose: an algorithm of the catalogue, and a protocol. Empty for other calls.
  std::string nccl_stand_in{};
  std::string nccl_protocol{};
  bool is_transfer = false;  ///< as for nccl::Call
  double weight = 1;

  bool is_of_nccl() const { return !nccl_protocol.empty(); }
};

/// A cost: a time or, for a rate or an efficiency, its inverse. Predictions are linear in costs for
/// as long as their critical path stays the same.
struct Unknown {
  enum class Unit : std::uint8_t { time, rate, fraction };

  double value() const { return unit == Unit::time ? cost : 1 / cost; }

  std::string key;  ///< of the cluster
  Unit unit = Unit::time;
  double cost = 0;
  /// The standard deviation of the prior on log(cost), around the starting value. For a knot after
  /// the first of its curve, the prior is on the step from the knot before.
  double spread = 0;
  std::function<void(topology::Topology&, double value)> set;
  std::function<bool(const Observation&)> may_affect;
  std::optional<Bytes> knot{};
  double least_cost = 0;
  /// Reads the key back, where what is set depends on other unknowns too.
  std::function<double(const topology::Topology&)> get{};
};

struct FitScope {
  /// The cables' rate is only a guess, so their efficiency may be above 1.
  bool any_bandwidth = false;
};

/// The unknowns that may affect some observation, at the cluster's values.
std::vector<Unknown> unknowns_of(const topology::Topology& topology,
                                 const std::vector<Observation>& observations, FitScope scope);

Cluster with_values(const topology::Topology& topology, const std::vector<Unknown>& unknowns);

}  // namespace tutti::scenarios
