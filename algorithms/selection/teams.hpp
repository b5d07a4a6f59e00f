// Groups that run one algorithm at the same time, as all hosts do in a phase of `hierarchical`.
// The flows of all are routed together, so that an estimate sees what they share.
#pragma once

#include "algorithms/selection/traffic.hpp"

namespace tutti::selection {

class Teams {
 public:
  struct Team {
    const Group* group;
    Rank root = 0;
  };

  /// One or more, of one job. They must outlive this.
  explicit Teams(std::vector<Team> teams);
  explicit Teams(const Group& group) : Teams(std::vector<Team>{{&group}}) {}
  static const Teams& of(const Group& group);

  std::size_t size() const { return teams_.size(); }
  const Group& largest() const { return *largest_; }
  const Network& network() const { return meter_->network(); }
  /// The flows of all teams, between ranks of the job.
  std::vector<Flow> flows_of(Pattern pattern) const;
  /// What those flows ask of the network. It is computed on first use, and kept.
  const Traffic& traffic(Pattern pattern, bool striped) const;

 private:
  struct Known {
    Pattern pattern;
    bool striped;
    const Traffic* traffic;
  };

  std::vector<Team> teams_;
  const Group* largest_;
  const TrafficMeter* meter_;
  mutable std::vector<Known> known_;
};

}  // namespace tutti::selection
