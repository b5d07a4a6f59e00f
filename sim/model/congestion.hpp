// Effective bandwidth without simulation: a flow gets the least of capacity / flows over its links.
// Source: Schneider, Hoefler and Lumsdaine, "ORCS: an oblivious routing congestion simulator",
// 2009.
#pragma once

#include <span>

#include "algorithms/collectives/bisection/bisection.hpp"
#include "sim/model/network.hpp"

namespace tutti::topology {

struct FlowRate {
  Bandwidth together;  ///< among all flows of the round
  Bandwidth alone;     ///< both are infinite inside an ideal host
};

struct LinkLoad {
  LinkId link = 0;
  double mean_flows = 0;  ///< a round
  std::uint32_t max_flows = 0;
  double load = 0;  ///< what its flows would carry alone, over its goodput; a mean over rounds
};

/// Counts the flows on each link, round after round.
class Congestion {
 public:
  /// For messages of one size. The placement must outlive this.
  Congestion(Cluster cluster, const Placement& placement, Bytes size = {1 << 20});

  /// One round. A flow inside a host shares that host's memory bandwidth.
  std::vector<FlowRate> add_round(std::span<const bisection::Flow> flows);

  /// Over the rounds so far, by falling load; links that no flow used are left out.
  std::vector<LinkLoad> hottest(std::size_t count) const;

 private:
  /// A flow's use of one link.
  struct Use {
    LinkId link = 0;
    double share = 0;
  };

  const LinkModel& link_at(LinkId id);
  FlowRate rate_of(std::span<const Use> uses, const std::vector<double>& on_link);
  void count(std::span<const Use> uses, Bandwidth alone, const std::vector<double>& on_link);

  Cluster cluster_;
  const Placement* placement_;
  Bytes size_;
  std::vector<LinkModel> links_;  // by LinkId, once they are used
  std::size_t rounds_ = 0;
  std::vector<LinkLoad> totals_;  // by LinkId, pools too; the means are still sums
};

}  // namespace tutti::topology
