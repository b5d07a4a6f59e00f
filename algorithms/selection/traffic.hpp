// What a pattern asks of a network, in a few numbers that hold for every size. A flow goes at the
// pace of its most loaded link, as if all flows of its round lasted equally long.
#pragma once

#include <memory>
#include <unordered_map>

#include "algorithms/selection/network.hpp"

namespace tutti::selection {

struct Traffic {
  /// Consecutive rounds whose longest messages are alike.
  struct Rounds {
    double share = 0;
    bool through_memory = false;
    int count = 0;
    Seconds latency{};  ///< the longest of each, summed
  };
  /// A chain of flows that wait for each other. Shares are of the bytes that a pattern is priced
  /// for.
  struct FlowChain {
    Seconds latency{};
    Seconds overhead{};  ///< as if all messages were short
    double seconds_per_byte = 0;
    double combined_share = 0;
    bool needs_handshakes = false;  ///< only with those does a flow wait for its receiver
  };
  /// Which chain is the longest depends on the size, so there is one for each of these.
  static constexpr std::array<double, 3> sizes{256, 32 << 10, 8 << 20};
  struct Work {
    double sends = 0;
    double receives = 0;
    double messages = 0;
    double combined_share = 0;
  };

  std::vector<Rounds> rounds;
  Seconds latency_of_rounds;  ///< summed
  double largest_share = 0;
  bool through_memory = true;  ///< true of every flow
  std::array<FlowChain, sizes.size()> longest;
  Work busiest_rank;  ///< each field at the rank where it is largest
  std::array<double, Estimate::levels> busiest_link{};  ///< in seconds per byte

  /// Of single flows.
  Seconds max_latency;
  Seconds mean_latency;
  double mean_seconds_per_byte = 0;
  double mean_seconds_per_byte_alone = 0;
};

/// One for each job. It keeps its tables, so that a small group in a large job costs little.
class TrafficMeter {
 public:
  explicit TrafficMeter(const Group& job);
  TrafficMeter(const TrafficMeter&) = delete;
  TrafficMeter& operator=(const TrafficMeter&) = delete;
  ~TrafficMeter();

  const Network& network() const { return *network_; }
  /// Measures flows between job ranks. Many patterns turn out to have the same flows, so the
  /// results are kept for as long as the meter.
  const Traffic& measure(std::vector<Flow> flows, Network::FlowOptions options) const;

 private:
  class Tables;

  std::shared_ptr<const Network> network_;
  std::unique_ptr<Tables> tables_;
  mutable std::unordered_map<std::uint64_t, Traffic> known_;  // by a hash of flows and options
};

}  // namespace tutti::selection
