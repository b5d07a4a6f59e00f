// Where the time of a recorded job went.
#pragma once

#include <tutti/replay.hpp>

namespace tutti::scenarios {

Profile profile_of(const RecordedJob& job);

struct RecordedTimeline {
  JobResult steps;  ///< only their names and their timeline
  bool is_rounded = false;
};

/// The calls of these ranks and the compute between them, in at most `limit` spans. The part of a
/// call that waits for another rank is a step of its own.
RecordedTimeline timeline_of(const RecordedJob& job, std::span<const Rank> ranks,
                             std::size_t limit);

}  // namespace tutti::scenarios
