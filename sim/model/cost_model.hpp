// What a call and its messages cost, apart from their time on the links. The simulator charges
// these costs, and the Selector's estimates read the same ones.
#pragma once

#include "sim/model/route.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {

/// The costs of a library whose GPU kernels do the work, so that the host's processor does none.
struct KernelCosts {
  /// Before the first message: the library's whole latency, less the simulated one of the wires.
  Seconds launch;
  double network_efficiency = 1;
  double gpu_efficiency = 1;

  friend bool operator==(const KernelCosts&, const KernelCosts&) = default;
};

/// It points into the topology.
class CostModel {
 public:
  using Medium = Route::Medium;

  /// For a library that runs on the host's processor, as tutti and MPI do.
  explicit CostModel(const Topology& topology) : topology_(&topology), processor_(&topology.host) {}
  CostModel(const Topology& topology, KernelCosts kernels)
      : topology_(&topology), processor_(&ideal_host()), kernels_(kernels) {}

  /// The delay before a call's first message, during which the processor is free.
  Seconds launch() const { return kernels_.launch; }

  // Time on a rank's processor.
  Seconds call_overhead(Bytes vector) const { return processor_->call_overhead.time(vector); }
  /// It is paid at each end.
  Seconds overhead(Bytes message, Medium medium) const {
    return processor_->overhead_of(medium == Medium::memory).time(message);
  }
  Seconds copy(Bytes size) const { return processor_->copy_rate.time(size); }
  Seconds combine(Bytes size) const { return processor_->reduce_rate.time(size); }

  /// Whether the message waits for its receiver, and for two more latencies.
  bool needs_handshake(Bytes message, Medium medium) const {
    return message > processor_->eager_limit && !(medium == Medium::memory && topology_->loopback);
  }
  bool has_reducing_switches(Medium medium) const {
    return topology::has_reducing_switches(*topology_, medium);
  }
  /// Whether the message is split over several adapters.
  bool stripes(Bytes message) const { return processor_->stripes(message); }
  /// The share of a link's goodput that carries the message's own bytes.
  double efficiency(Bytes message, Medium medium) const {
    if (medium == Medium::memory) return topology_->host.copy_efficiency(message);
    return medium == Medium::network ? kernels_.network_efficiency : kernels_.gpu_efficiency;
  }

  friend bool operator==(const CostModel&, const CostModel&) = default;

 private:
  static const HostModel& ideal_host() {
    static const HostModel ideal;
    return ideal;
  }

  const Topology* topology_;
  const HostModel* processor_;
  KernelCosts kernels_;
};

}  // namespace tutti::topology
