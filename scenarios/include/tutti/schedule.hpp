// An algorithm's schedule for one job, as the XML that MSCCL runs on GPUs.
#pragma once

#include <string>
#include <tutti/collective.hpp>
#include <tutti/study.hpp>

namespace tutti {

struct ScheduleRequest {
  Collective collective = Collective::allreduce;  ///< or allgather, reduce-scatter or alltoall
  std::string algorithm = "auto";
  /// Of the whole vector. Segments, and the choice of `auto`, are those for this size.
  Bytes size{64 << 20};
};

struct ExportedSchedule {
  std::string xml;
  std::string chosen;  ///< the algorithm, with the parameters that it chose
  Bytes size;          ///< rounded down to whole elements and blocks
  std::size_t chunks = 0;
  unsigned channels = 0;
  std::size_t thread_blocks = 0;  ///< on the GPU that has the most
  std::size_t steps = 0;          ///< of the longest thread block
  Seconds seconds;                ///< the schedule's predicted time
  Seconds algorithm_seconds;
  std::vector<std::string> remarks;  ///< such as that only one of MSCCL's runtimes loads it
};

/// The schedule is proved, and within MSCCL's limits. Throws InputError if the algorithm has no
/// fixed schedule or none within those limits, and Error if the proof fails or
/// StudyOptions::stop ends the work.
ExportedSchedule export_schedule(const PlacedJob& job, const ScheduleRequest& request,
                                 const StudyOptions& options = {});

}  // namespace tutti
