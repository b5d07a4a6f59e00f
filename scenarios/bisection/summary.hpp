// Effective bisection bandwidth from the times of flows, be they simulated or measured.
#pragma once

#include <vector>

#include "algorithms/bisection/bisection.hpp"
#include "scenarios/output/table.hpp"

namespace tutti::scenarios {

/// How long all messages of one flow took in one round.
struct FlowSample {
  bisection::Flow flow;
  Seconds together;  ///< among the other flows
  Seconds alone;
};

struct BisectionSummary {
  /// The mean bandwidth of the flows that a rank or a host received.
  struct Receiver {
    std::string name;
    Bandwidth ebb;
  };

  Bytes volume;  ///< of a flow: its size times the repetitions
  std::size_t rounds = 0;
  Bandwidth ebb;             ///< a flow's bytes over the mean time, as in Netgauge
  Bandwidth confidence95;    ///< the half-width of the interval around `ebb`; 0 for one round
  double ebb_fraction = 0;   ///< the mean time alone over the mean time together
  double mean_fraction = 0;  ///< the mean over flows of the same ratio, as in ORCS
  Bandwidth ebb_per_host;    ///< `ebb` times the mean number of ranks on a host
  std::vector<std::uint64_t> histogram;  ///< flows, by fraction, in equal bins from 0 to 1
  std::vector<Bandwidth> by_rank;        ///< 0 for a rank that received nothing
  std::vector<Receiver> by_host;
};

/// Adds rounds up as they come, so that memory does not grow with their number.
class BisectionTally {
 public:
  /// `hosts` names the host of each rank.
  BisectionTally(Bytes volume, std::vector<std::string> hosts, std::size_t buckets);

  void add_round(const std::vector<FlowSample>& samples);
  /// Needs at least one round.
  BisectionSummary summary() const;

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
  Sum together_;
  double seconds_alone_ = 0;
  double fractions_ = 0;
};

/// The fields from `rounds` to `ebb_by_host` of a bisection row.
Row fields_of(const BisectionSummary& summary);

/// The answer in sentences: the mean, and the slowest and fastest hosts.
std::vector<std::string> findings_of(const BisectionSummary& summary);
/// The histogram as lines of bars.
Table histogram_table(const BisectionSummary& summary);
std::string histogram_text(const BisectionSummary& summary);

/// What --print-pairs shows: a row for each flow of a round.
std::vector<Row> pair_rows(std::size_t round, Bytes volume, const std::vector<FlowSample>& samples);

}  // namespace tutti::scenarios
