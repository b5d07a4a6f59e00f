// What `tutti bench` runs and prints.
#pragma once

#include "scenarios/bench/measure.hpp"
#include "scenarios/options/options.hpp"

namespace tutti::scenarios {

struct BenchReport {
  Results results{};
  std::uint64_t wrong = 0;
};

struct BenchSetting {
  std::string transport = "auto";  ///< only for the rows
  bool bound = false;              ///< likewise: whether ranks are bound to cores
  /// Gets the table piece by piece, while the sweep runs.
  std::function<void(std::string_view)> on_text{};
};

/// `base` with each algorithm at each size. All ranks call it together.
BenchReport bench_collective(const BasicCommunicator& world, const BenchSetting& setting,
                             BenchCase base, const std::vector<std::string>& algorithms,
                             const std::vector<Bytes>& sizes);

BenchReport bench_bisection(const BasicCommunicator& world, const BenchSetting& setting,
                            const BisectionOptions& options, std::uint64_t seed);

}  // namespace tutti::scenarios
