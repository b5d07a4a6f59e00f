// Goes through the cases of a scope, and shrinks the first that fails.
#pragma once

#include "verify/isolation.hpp"
#include "verify/prover.hpp"

namespace tutti::verify {

struct Findings {
  Report report;  ///< with no counterexample
  std::optional<Failure> failure{};
  std::vector<RankBehaviour> behaviours{};
};

/// How many of the default cases a variant gets.
struct CaseSelection {
  Density density = Density::dense;
  Rank stride = 1;  ///< it takes one in so many of the larger default rank counts
};

/// Checks exactly this choice, in this process. `announce` is told of each case before it runs.
Findings search(const Choice& choice, const Scope& scope, CaseSelection selection,
                const std::function<void(const Case&)>& announce);

/// Whether a fault of this kind misleads only predictions and `auto`.
bool is_false_claim(std::string_view kind);

}  // namespace tutti::verify
