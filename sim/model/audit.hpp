// What is wrong with a fabric, judged by its own pattern.
#pragma once

#include <optional>
#include <vector>

#include "sim/model/topology.hpp"

namespace tutti::topology {

struct Finding {
  enum class Kind : std::uint8_t {
    slow_cable,
    missing_cable,
    missing_adapter,
    oversubscribed,
    single_point_of_failure
  };

  Kind kind = Kind::slow_cable;
  /// The host or switch that loses capacity; of a cable, the lower end. None for a cable between
  /// GPUs.
  std::optional<NodeId> node{};
  std::optional<NodeId> other{};       ///< the other end of missing cables, where that is known
  std::optional<std::size_t> cable{};  ///< one that is slow, has failed, or must not fail
  /// What is there, and what should be: rates, or counts of cables. For a single point of failure,
  /// the hosts that would stay together, and those that are now.
  double actual = 0;
  double expected = 0;
  /// The share that it takes of the node's capacity towards the rest of the fabric.
  double cost = 0;
};

/// Slow and missing cables and adapters, in no order.
std::vector<Finding> find_faults(const Topology& topology);

/// Those of the faults that lie on a job's hosts, or on cables that lead from some of them towards
/// the others.
std::vector<Finding> faults_among(const Topology& topology, const std::vector<Finding>& faults,
                                  const std::vector<HostId>& hosts);

/// The faults, and what is weak by design. Kinds stay together, and the costliest come first.
std::vector<Finding> audit(const Topology& topology);

}  // namespace tutti::topology
