// Goes through the cases of a scope, and shrinks the first that fails.
#pragma once

#include <functional>

#include "verify/cases.hpp"

namespace tutti::verify {

/// Checks exactly this choice, in this process. `announce` is told of each case before it runs.
Report search(const Choice& choice, const Scope& scope,
              const std::function<void(const Case&)>& announce);

/// For a fault in the last of `cases`, with the command that runs them all.
Counterexample counterexample_of(const Choice& choice, const Scope& scope,
                                 const std::vector<Case>& cases, std::string kind,
                                 std::string_view what);

}  // namespace tutti::verify
