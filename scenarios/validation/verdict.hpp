// What a validation says, for people and for scripts.
#pragma once

#include "scenarios/output/results.hpp"
#include "scenarios/report/page.hpp"
#include "scenarios/validation/comparison.hpp"

namespace tutti::scenarios {

struct Verdict {
  Page page;
  Results results;
};

Verdict verdict_of(const Scenario& scenario, const Validation& validation);

}  // namespace tutti::scenarios
