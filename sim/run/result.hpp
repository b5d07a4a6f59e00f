// What a simulation records.
#pragma once

#include <tutti/critical_path.hpp>
#include <tutti/slice.hpp>
#include <vector>

#include "sim/model/network.hpp"

namespace tutti::sim {

/// One operation of one rank, from its post to its end.
struct TraceEvent {
  enum class Kind : std::uint8_t { send, recv, recv_combine, copy, combine };

  Rank rank = 0;
  Kind kind = Kind::send;
  Rank peer = -1;
  Bytes size;
  Seconds start;
  Seconds end;
};

/// A link or a host's memory, and for how long it was busy.
struct BusyLink {
  topology::LinkId link = 0;
  Seconds busy;
};

/// What one rank spent on the steps of one label.
struct StepTimes {
  double calls = 0;
  Seconds seconds;  ///< from their starts to their ends
  Seconds exposed;  ///< for which they held the rank up, compute apart
  Seconds waiting;  ///< the part of that before the other ranks had reached them
};

struct StepRecord {
  StepTimes times;   ///< of the job's last rank
  double bytes = 0;  ///< that all ranks sent
  BusyLink busiest;  ///< by these steps' traffic alone
};

/// One step of one rank.
struct Span {
  Rank rank = 0;
  std::uint32_t label = 0;
  bool in_background = false;
  Seconds start;
  Seconds end;
};

inline constexpr std::size_t max_spans = 500'000;

struct JobRecord {
  Seconds start;
  Seconds seconds;  ///< from its start
  Seconds compute;  ///< of the last rank
  Rank last_rank = 0;
  std::vector<StepRecord> steps{};  ///< by label
  std::vector<Span> timeline{};     ///< in the order of their ends
  bool timeline_is_cut = false;     ///< at max_spans
};

struct Result {
  Seconds seconds;  ///< of the slowest rank
  std::vector<Seconds> rank_seconds;
  /// By rank, how long its incoming flow took in the last FlowStep.
  std::vector<Seconds> incoming_seconds;
  /// False if loops were sampled or flows were put on a grid. All figures are then estimates for
  /// the whole algorithm.
  bool exact = true;
  double error_estimate = 0;  ///< of `seconds`, as a fraction
  std::uint64_t messages = 0;
  std::uint64_t simulated_messages = 0;
  std::vector<double> link_bytes;   ///< by LinkId
  std::vector<double> host_bytes;   ///< by HostId: through its memory
  std::vector<float> link_seconds;  ///< by LinkId: how long it was busy
  BusyLink busiest;                 ///< of those that flows share
  Seconds busiest_processor;        ///< in this run, without the segments that it left out
  CriticalPath critical_path;
  std::vector<TraceEvent> trace;
  std::vector<JobRecord> jobs;
};

}  // namespace tutti::sim
