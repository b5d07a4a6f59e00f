// What each pipeline stage keeps in a GPU's memory.
#pragma once

#include "scenarios/spec/training/transformer.hpp"

namespace tutti::scenarios {

/// By stage.
std::vector<StageMemory> memory_of(const Transformer& model, const PipelineSchedule& schedule);

/// The index of the stage that needs most.
std::size_t fullest_stage(const std::vector<StageMemory>& stages);

/// True also if the hosts state no size of a GPU's memory.
bool fits_in_gpu(Bytes memory, const Cluster& cluster);

}  // namespace tutti::scenarios
