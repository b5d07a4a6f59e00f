// What samples cannot see, however well they agree with each other.
//
// A sample takes w steps for one step that is w times as long. That holds only while nothing else
// has a time scale of its own: a delay travels round a ring at one rank a step, and another job
// fits into a pause that was stretched.
#pragma once

#include "sim/predict/run.hpp"

namespace tutti::sim {

/// What can act on a loop from outside, in rising order of the harm to a sample.
enum class Interference : std::uint8_t { none, background_call, straggler, other_job };

Interference interference_in(const Plan& plan);

/// The messages of the plan's largest alltoall. They may all be in flight, and in memory, at once.
double largest_alltoall(const Plan& plan);

/// The largest share of a job's time that is not compute. Compute is the same in every sample.
double communicating_share(const Run& run);

// Each of the following is how far off a sampled run may be, as a fraction of its time.

/// The error from interference.
double interference_error(const Plan& plan, const Run& run);

/// The error from collisions of hashed routes. A weighted message is spread over all uplinks, and
/// so misses them.
double collision_error(const Plan& plan, const Run& run);

/// The error in a ring whose flows mostly share links. Over hundreds of steps its ranks can fall
/// out of step and then meet less often, which a few long steps do not show.
double stagger_error(const Plan& plan, const Run& run);

/// The error in a pipeline that is assumed to go on at the pace of its busiest link. A full
/// pipeline fills more slowly than a few segments show. And adaptive routes split each segment into
/// flows, and the segment waits for the slowest of them.
double pacing_error(const Plan& plan, const Run& run);

}  // namespace tutti::sim
