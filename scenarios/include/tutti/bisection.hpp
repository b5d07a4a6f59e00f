// A cluster's bisection bandwidth: on paper, and under a pattern of traffic.
#pragma once

#include <tutti/prediction.hpp>
#include <tutti/study.hpp>
#include <tutti/traffic_pattern.hpp>
#include <vector>

namespace tutti {

enum class BisectionMethod : std::uint8_t {
  simulate,
  static_load,  ///< shares each link equally among its flows; needs no simulator
};

struct BisectionStudy {
  std::vector<TrafficPattern> patterns{TrafficPattern{}};
  std::vector<BisectionMethod> methods{BisectionMethod::simulate};
  std::vector<Bytes> sizes{{1 << 20}};  ///< of one message; at most 1,000
  std::size_t rounds = 100;             ///< random pairings, at most 1,000,000; a stride has one
  std::size_t reps = 1;                 ///< messages of a flow in each round, at most 1,000,000
  std::size_t buckets = 10;             ///< bins of the histogram, at most 1,000
  bool keep_flows = false;              ///< whether results list every flow, at most 1,000,000
};

/// The least goodput, in one direction, between two halves of the job's hosts.
struct BisectionCut {
  Bandwidth bandwidth;
  bool exact = false;  ///< otherwise it is the least that was found: an upper bound
  Bandwidth full;      ///< what the adapters of the slower half of the hosts could carry

  friend bool operator==(const BisectionCut&, const BisectionCut&) = default;
};

struct BisectionSummary {
  /// The mean bandwidth of the flows that a rank or a host received.
  struct Receiver {
    std::string name;
    Bandwidth ebb;
  };

  Bytes volume;  ///< of a flow: its size times the repetitions
  std::size_t rounds = 0;
  Bandwidth ebb;             ///< a flow's bytes / the flows' mean time, as in Netgauge
  Bandwidth confidence95;    ///< the half-width of the interval around `ebb`; 0 for one round
  double ebb_fraction = 0;   ///< the flows' mean time alone / their mean time together
  double mean_fraction = 0;  ///< the mean over flows of the same ratio, as in ORCS
  Bandwidth ebb_per_host;    ///< `ebb` times the mean number of ranks on a host
  std::vector<std::uint64_t> histogram;  ///< flows, by fraction, in equal bins from 0 to 1
  std::vector<Bandwidth> by_rank;        ///< 0 for a rank that received nothing
  std::vector<Receiver> by_host;
};

struct HotLink {
  std::string name;
  double load = 0;  ///< offered load: the sum of its flows' uncontended rates / its goodput
  double mean_flows = 0;
  std::uint32_t max_flows = 0;
};

/// One flow of one round.
struct FlowResult {
  std::size_t round = 0;
  Rank from = 0;
  Rank to = 0;
  Seconds seconds;
  Bandwidth bandwidth;
  double fraction = 0;  ///< of its uncontended bandwidth
};

/// Its error estimate is that of `ebb`, where times were rounded under heavy contention.
struct BisectionResult : Accuracy {
  TrafficPattern pattern;
  BisectionMethod method = BisectionMethod::simulate;
  Bytes size;
  BisectionCut cut;
  std::optional<Skip> skip{};  ///< if it is set, the fields below are empty
  BisectionSummary summary{};
  std::vector<HotLink> hottest_links{};  ///< up to five, the hottest first
  /// The offered load of each link, with StudyOptions::link_loads. Cable c has links 2c and 2c + 1.
  std::vector<float> link_loads{};
  std::vector<FlowResult> flows{};
};

/// Returns a result for each pattern, method and size, in that order. After StudyOptions::stop,
/// unfinished ones are missing. Throws InputError for a bad study, before any simulation.
std::vector<BisectionResult> predict_bisection(const PlacedJob& job, const BisectionStudy& study,
                                               const StudyOptions& options = {});

}  // namespace tutti
