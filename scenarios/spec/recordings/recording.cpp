#include <fmt/core.h>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/spec/recordings/recorded_job.hpp"
#include "scenarios/spec/recordings/replay_options.hpp"
#include "scenarios/spec/recordings/torch_step.hpp"
#include "sim/predict/streamed_step.hpp"

namespace tutti {

Recording::Recording(const std::filesystem::path& path) {
  if (!scenarios::names_recorded_job(path)) {
    step_ = detail::at_place(path.string(), [&] {
      return std::make_shared<const scenarios::TorchStep>(
          scenarios::typical_step_of(scenarios::read_torch_trace(path)));
    });
    return;
  }
  job_ = std::make_shared<const scenarios::RecordedJob>(path);
  if (!job_->defect.empty()) detail::fail_at(path.string(), job_->defect);
  if (job_->definitions.communicators.size() > sim::max_streamed_communicators) {
    detail::fail_at(path.string(),
                    "a replay has a limit of " +
                        detail::counted(sim::max_streamed_communicators, "communicator"));
  }
}

Rank Recording::ranks() const { return job_ ? job_->size() : step_->ranks; }

Replay Recording::replay(const PlacedJob& job, const ReplayOptions& options) const {
  if (step_) return scenarios::replay_of(*step_, job, options);
  if (job.ranks() != ranks()) {
    throw InputError(fmt::format(
        "the recording has {}, and does not show how the program would divide its work among {}",
        detail::counted(ranks(), "rank"), job.ranks()));
  }
  Replay replay{{}, job_->seconds()};
  replay.workload.recorded =
      std::make_shared<const scenarios::RecordedSteps>(scenarios::RecordedSteps{
          job_, options.compute_scale, scenarios::algorithms_of(options, "auto")});
  if (job_->has_objects) {
    replay.notes.emplace_back(
        "A collective on objects is replayed as plain bytes, with the largest size that any rank "
        "had.");
  }
  return replay;
}

}  // namespace tutti
