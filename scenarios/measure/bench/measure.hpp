// Times collectives and bisection bandwidth in a real job. All ranks call each function together,
// and all get the same answer.
#pragma once

#include <optional>
#include <tutti/basic_communicator.hpp>

#include "scenarios/studies/bisection_tally.hpp"

namespace tutti::scenarios {

struct BenchCase {
  Collective collective = Collective::allreduce;
  std::string algorithm = "auto";
  Bytes size{};  ///< of the whole vector; rounded down to whole elements and blocks
  Element element{};
  Rank root = 0;
  /// If left out, these are chosen so that a case takes about a tenth of a second.
  std::optional<std::size_t> iters{};
  std::optional<std::size_t> warmup{};
  /// Time each call alone, from a common start, as a prediction does. The median is reported.
  bool separate = false;
};

struct Measurement {
  std::size_t count = 0;
  Bytes size{};
  std::string skipped{};  ///< why the algorithm cannot serve the case; then nothing below is set
  std::string chosen{};   ///< the algorithm that ran
  std::size_t iters = 0;
  Seconds seconds{};        ///< of one call, on the slowest rank
  std::uint64_t wrong = 0;  ///< elements, over all ranks
};

Measurement measure(const BasicCommunicator& world, const BenchCase& what);

struct BisectionCase {
  TrafficPattern pattern{};
  Bytes size{std::uint64_t{1} << 20};
  std::size_t rounds = 100;
  std::size_t reps = 1;
  std::size_t buckets = 10;
  std::uint64_t seed = 1;
  bool keep_flows = false;
};

struct BisectionMeasurement {
  BisectionSummary summary;
  std::vector<FlowResult> flows;
  std::uint64_t wrong = 0;  ///< bytes, over all ranks
};

/// Each pair is also timed alone, once, for the fractions.
BisectionMeasurement measure(const BasicCommunicator& world, const BisectionCase& what);

/// A host has the name that its lowest rank reports.
std::vector<std::string> host_of_each_rank(const BasicCommunicator& world);

/// Gives each rank a core of its own, on machines that have enough and whose ranks are not bound
/// already. Says whether every rank was bound.
bool bind_to_cores(const BasicCommunicator& world);

}  // namespace tutti::scenarios
