// What is said only of training steps: their layout, their memory, and the search for them.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/studies/results.hpp"

namespace tutti::scenarios {

Row layout_fields(const Training& layout);
Row training_fields(const JobSpec& job, const JobResult& result);

/// False if some job of the run is a training step that needs more memory than a GPU has.
bool fits_in_memory(const WorkloadRun* run);
/// `yes`, or `no: activations` with the largest part.
std::string fit_text(const TrainingStep& step);
/// `needs 61 GiB of a GPU's 80 GiB ...`, with what fills it.
std::string memory_text(const JobSpec& job);

/// How compute was timed, and what each search did.
std::vector<std::string> training_notes(const std::vector<const WorkloadRun*>& finished);

}  // namespace tutti::scenarios
