// A call and the ranks that make it, as far as NCCL's choice and costs depend on them.
#pragma once

#include <span>
#include <tutti/collective.hpp>
#include <tutti/element.hpp>

#include "sim/model/topology.hpp"

namespace tutti::topology::nccl {

/// Rates are in bytes a second, and infinite for links that the ranks do not use.
struct Team {
  Team(const Topology& topology, std::span<const RankLocation> locations);

  bool spans_domains() const { return domains > 1; }
  bool shares_domains() const { return ranks > domains; }
  /// ⌊log₂ domains⌋.
  double height() const;
  /// The GPUs of a domain that each get a block from its switch.
  double heads() const;

  double ranks = 1;
  double hosts = 1;
  double domains = 1;
  double smallest_domain = 1;
  double adapters = 1;      ///< that the ranks own, in the domain that has the fewest
  double rings = 1;         ///< of those adapters, as many as the GPU fabric can feed
  double adapter_rate = 0;  ///< the line rate of one
  double network_efficiency = 1;
  double gpu_rate = 0;
  bool has_nvls = false;
  bool has_sharp = false;
  Hardware hardware;
};

struct Call {
  Collective collective = Collective::allreduce;
  Bytes size;
  Element element{};

  double bytes() const { return static_cast<double>(size.value); }
  /// Whether NCCL makes it of plain sends and receives.
  bool is_transfer() const {
    return collective == Collective::alltoall || collective == Collective::gather ||
           collective == Collective::scatter;
  }
  /// How often it goes round a ring.
  double laps() const { return collective == Collective::allreduce ? 2 : 1; }
};

struct Method {
  Scheme scheme = ring;
  Protocol protocol = simple;
};

}  // namespace tutti::topology::nccl
