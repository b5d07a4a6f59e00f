// What a validation says, for people and for scripts.
#pragma once

#include "scenarios/measure/validation/comparison.hpp"
#include "scenarios/present/format/page.hpp"
#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

struct ValidationAnswer {
  Page page;
  Results results;
};

/// A sentence for each caveat.
std::vector<std::string> notes_of(const Caveats& caveats);

/// The validation must have at least one case.
ValidationAnswer answer_of(const Scenario& scenario, const Validation& validation);

}  // namespace tutti::scenarios
