// What a simulation finds. Results come from worker processes, so `serialize` lists every field.
#pragma once

#include <cstdint>
#include <string>
#include <tutti/slice.hpp>
#include <tutti/units.hpp>
#include <vector>

namespace tutti {

/// How close a result is to the simulation of every message at its own time.
struct Accuracy {
  /// If false, all figures are estimates for the whole case, from a part of its messages or from
  /// times that were rounded.
  bool exact = true;
  double error_estimate = 0;  ///< of the main figure, as a fraction; 0 when exact
  std::uint64_t simulated_messages = 0;

  void serialize(auto& archive) { archive(exact, error_estimate, simulated_messages); }
};

/// What the chain of events that ended last spent its time on. The parts add up to that time.
struct CriticalPath {
  Seconds latency;    ///< links, handshakes and per-message overhead
  Seconds bandwidth;  ///< bytes on links and through memory
  Seconds reduction;  ///< combining and local copies
  Seconds straggling;

  void serialize(auto& archive) { archive(latency, bandwidth, reduction, straggling); }
};

/// The link, or the memory of a host, that is busy for longest.
struct Bottleneck {
  enum class Kind : std::uint8_t { none, link, memory };

  Kind kind = Kind::none;
  std::string name{};  ///< of the link, as in `leaf0->spine1`, or of the host
  Seconds busy{};

  void serialize(auto& archive) { archive(kind, name, busy); }
};

/// Level `host` is the inside of hosts. A cable has the level of its upper end: `leaf`, `spine`.
/// Links between GPUs have the level `gpu`.
struct LevelTraffic {
  std::string level;
  double bytes = 0;

  void serialize(auto& archive) { archive(level, bytes); }
};

struct Prediction : Accuracy {
  Seconds seconds;  ///< until the last rank is done
  Bandwidth algbw;  ///< the size over the time
  Bandwidth busbw;  ///< as nccl-tests defines it
  std::uint64_t messages = 0;
  CriticalPath critical_path;
  Bottleneck bottleneck;
  std::vector<LevelTraffic> bytes_by_level;
  /// The share of the time that each link is busy; cable c has links 2c and 2c + 1. It is filled
  /// only with StudyOptions::link_loads, and only at the largest size.
  std::vector<float> link_loads;

  void serialize(auto& archive) {
    Accuracy::serialize(archive);
    archive(seconds, algbw, busbw, messages, critical_path, bottleneck, bytes_by_level, link_loads);
  }
};

/// A workload's steps of one name. Times are those of the job's last rank to finish.
struct StepResult {
  std::string name;
  bool is_compute = false;
  std::vector<std::string> algorithms{};  ///< that ran
  double calls = 0;
  Seconds seconds{};  ///< from their starts to their ends
  Seconds exposed{};  ///< for which their communication held the rank up
  Seconds waiting{};  ///< the part of that before the other ranks had got there
  double bytes = 0;   ///< that all ranks sent
  Bottleneck bottleneck{};

  void serialize(auto& archive) {
    archive(name, is_compute, algorithms, calls, seconds, exposed, waiting, bytes, bottleneck);
  }
};

/// One step of one rank. In a sampled repeat it stands for the step of several iterations.
struct StepSpan {
  Rank rank = 0;
  std::uint32_t step = 0;  ///< in JobResult::by_step
  bool in_background = false;
  Seconds start;
  Seconds end;

  void serialize(auto& archive) { archive(rank, step, in_background, start, end); }
};

struct JobResult {
  std::string name;
  Seconds start{};
  Seconds seconds{};  ///< from the job's start until its last rank is done
  Rank last_rank = 0;
  Seconds compute{};  ///< of that rank
  Seconds exposed{};  ///< the rest of its time, but for a late start
  Seconds waiting{};  ///< the part of that spent on other ranks, as in a pipeline's bubble
  std::vector<StepResult> by_step{};
  std::vector<StepSpan> timeline{};  ///< of a few ranks that differ, in the order of their ends
  /// With the cluster to itself. It has no bandwidths and no critical path.
  Prediction alone{};

  void serialize(auto& archive) {
    archive(name, start, seconds, last_rank, compute, exposed, waiting, by_step, timeline, alone);
  }
};

}  // namespace tutti
