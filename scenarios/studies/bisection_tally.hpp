// Effective bisection bandwidth from the simulated or measured times of flows.
#pragma once

#include <tutti/bisection.hpp>
#include <vector>

#include "algorithms/collectives/bisection/bisection.hpp"

namespace tutti::scenarios {

/// How long all messages of one flow took in one round.
struct FlowSample {
  bisection::Flow flow;
  Seconds together;  ///< among the other flows
  Seconds alone;
};

/// Adds rounds up as they come, so that memory does not grow with their number.
class BisectionTally {
 public:
  /// `hosts` names the host of each rank.
  BisectionTally(Bytes volume, std::vector<std::string> hosts, std::size_t buckets,
                 bool keeps_flows = false);

  void add_round(const std::vector<FlowSample>& samples);
  /// Needs at least one round.
  BisectionSummary summary() const;
  /// Every flow so far, if they are kept.
  std::vector<FlowResult> take_flows() { return std::move(flows_); }

 private:
  struct Sum {
    double seconds = 0;
    double flows = 0;
  };

  Bandwidth rate_of(Sum sum) const;

  Bytes volume_;
  std::vector<std::string> hosts_;
  std::vector<std::uint64_t> histogram_;
  std::vector<Sum> by_rank_;
  std::vector<double> round_means_;
  bool keeps_flows_;
  std::vector<FlowResult> flows_;
  Sum together_;
  double seconds_alone_ = 0;
  double fractions_ = 0;
};

}  // namespace tutti::scenarios
