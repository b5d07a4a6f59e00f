// Predictions without payload. Call these in a worker (workers.hpp): they start SimGrid's engine.
#pragma once

#include <limits>
#include <tutti/algorithm.hpp>
#include <tutti/element.hpp>
#include <tutti/error.hpp>

#include "algorithms/bisection/bisection.hpp"
#include "sim/topology/network.hpp"

namespace tutti::sim {

/// A call in place (alltoall: out of place) that all ranks start together, stragglers apart.
struct Case {
  Choice choice;
  std::size_t count = 0;  ///< elements of the whole vector
  Element element{};
  Rank root = 0;
  /// For algorithms that state no cost: past this many messages, TooManyMessages is thrown.
  std::uint64_t max_messages = std::numeric_limits<std::uint64_t>::max();
  bool trace = false;
};

class TooManyMessages : public Error {
 public:
  using Error::Error;
};

/// What the chain of events that ended last spent its time on. The parts add up to that time.
struct CriticalPath {
  Seconds latency;    ///< links, handshakes and per-message overhead
  Seconds bandwidth;  ///< bytes on links and through memory
  Seconds reduction;  ///< combining and local copies
  Seconds straggling;
};

/// One operation of one rank, from its post to its end.
struct TraceEvent {
  Rank rank = 0;
  std::string_view name;  ///< send, recv, recv_combine, copy or combine
  Rank peer = -1;
  Bytes size;
  Seconds start;
  Seconds end;
};

struct Prediction {
  Seconds seconds;  ///< of the slowest rank
  std::vector<Seconds> rank_seconds;
  std::uint64_t messages = 0;
  std::vector<double> link_bytes;  ///< by LinkId
  std::vector<double> host_bytes;  ///< by HostId: messages that stay inside the host
  CriticalPath critical_path;
  std::vector<TraceEvent> trace;
};

/// A deadlock is a CommunicationError that says who waits for whom.
Prediction predict(const Cluster& cluster, const topology::Placement& placement, const Case& what);

struct FlowTime {
  Seconds together;  ///< among all flows of the round
  Seconds alone;
};

/// One round of bisection::time_round: the times of each flow's `reps` messages.
std::vector<FlowTime> predict_round(const Cluster& cluster, const topology::Placement& placement,
                                    const std::vector<bisection::Flow>& flows, Bytes size,
                                    std::size_t reps);

}  // namespace tutti::sim
