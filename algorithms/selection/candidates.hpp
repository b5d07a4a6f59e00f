// What the Selector chooses among: every algorithm that states a cost, with values for its
// parameters.
#pragma once

#include <tutti/estimate.hpp>

namespace tutti::selection {

/// The algorithm's own estimate, or else one from its `cost`.
EstimateFunction estimate_function_of(const Algorithm& algorithm);

struct Candidate {
  struct Segmented {
    Bytes segment;
    Choice choice;
  };

  Choice choice;  ///< with the default segment

  std::vector<Segmented> by_segment{};  ///< longest first
};

/// The first of several with equal estimates is preferred. The list lasts as long as the program.
const std::vector<Candidate>& candidates_for(Collective collective);

/// Values worth trying for a word or a number, besides its default.
std::vector<std::string> other_values(const Parameter& parameter);

}  // namespace tutti::selection
