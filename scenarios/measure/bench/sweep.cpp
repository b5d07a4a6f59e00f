#include "scenarios/measure/bench/sweep.hpp"

#include "algorithms/runtime/layout.hpp"
#include "scenarios/spec/checks.hpp"

namespace tutti::scenarios {

void bench_collective(const BasicCommunicator& world, const CollectiveStudy& study,
                      BenchCase timing,
                      const std::function<void(const BenchCase&, const Measurement&)>& each) {
  BenchCase what = std::move(timing);
  what.collective = study.collective;
  what.element = element_of(study);
  what.root = study.root;
  std::optional<std::size_t> previous_count;
  for (const Bytes size : study.sizes) {
    // Several sizes may round down to the same vector.
    const std::size_t count =
        detail::count_for_size(study.collective, size, {what.element.size}, world.size());
    if (std::exchange(previous_count, count) == count) continue;
    what.size = size;
    for (const std::string& algorithm : algorithms_of(study)) {
      what.algorithm = algorithm;
      each(what, measure(world, what));
    }
  }
}

void bench_bisection(
    const BasicCommunicator& world, const BisectionStudy& study, std::uint64_t seed,
    const std::function<void(const BisectionCase&, const BisectionMeasurement&)>& each) {
  // Throws now for a pattern that does not fit the job.
  for (const TrafficPattern pattern : study.patterns)
    bisection::flows_of(pattern, world.size(), seed, 0);
  for (const TrafficPattern pattern : study.patterns) {
    for (const Bytes size : study.sizes) {
      const BisectionCase what{pattern,       size, study.rounds,    study.reps,
                               study.buckets, seed, study.keep_flows};
      each(what, measure(world, what));
    }
  }
}

}  // namespace tutti::scenarios
