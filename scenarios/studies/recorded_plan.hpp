// From a recording to the simulator's plan. Its ranks read their events as they go.
#pragma once

#include "scenarios/spec/recordings/replay_options.hpp"
#include "sim/predict/plan.hpp"

namespace tutti::scenarios {

/// Gives the plan's last job its steps and labels. `tuning` may be null, and must outlive the plan.
void resolve_recorded(sim::Plan& plan, const RecordedSteps& steps, const selection::Tuning* tuning);

}  // namespace tutti::scenarios
