// The cases that `tutti bench` runs. All ranks call these together, and `each` gets every result
// as soon as it is measured.
#pragma once

#include <functional>
#include <tutti/predict.hpp>

#include "scenarios/measure/bench/measure.hpp"

namespace tutti::scenarios {

/// Each algorithm at each size, with the counts of calls in `timing`. Throws InputError.
void bench_collective(const BasicCommunicator& world, const CollectiveStudy& study,
                      BenchCase timing,
                      const std::function<void(const BenchCase&, const Measurement&)>& each);

/// Each pattern at each size. Throws InputError before anything is measured.
void bench_bisection(
    const BasicCommunicator& world, const BisectionStudy& study, std::uint64_t seed,
    const std::function<void(const BisectionCase&, const BisectionMeasurement&)>& each);

}  // namespace tutti::scenarios
