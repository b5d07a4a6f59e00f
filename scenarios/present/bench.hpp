// What `tutti bench` prints. The table comes piece by piece, while the sweep runs.
#pragma once

#include "scenarios/measure/bench/measure.hpp"
#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

struct BenchJob {
  Rank ranks = 0;
  int hosts = 0;
  std::string transport;
  bool bound = false;  ///< whether ranks are bound to cores
};

/// The start of the table. For bisection, `collective` is empty.
std::string bench_heading(const BenchJob& job, std::optional<Collective> collective);

Row bench_row(const BenchJob& job, const BenchCase& what, const Measurement& result);
std::string bench_text(const BenchJob& job, const BenchCase& what, const Measurement& result);

Row bench_row(const BenchJob& job, const BisectionCase& what, const BisectionMeasurement& result);
std::string bench_text(const BenchJob& job, const BisectionCase& what,
                       const BisectionMeasurement& result);

}  // namespace tutti::scenarios
