// The verifier's flags and its results.
#pragma once

#include <optional>
#include <tutti/verify.hpp>

#include "scenarios/options/options.hpp"

namespace tutti::scenarios {

/// --ranks, --counts, --root, --hosts, --samples, --seed, --jobs
void declare_scope(Flags& flags, verify::Scope& scope);

/// With no collective, each name stands for the algorithms of that name in all collectives.
std::vector<Choice> choices_to_verify(std::optional<Collective> collective,
                                      const AlgorithmOptions& algorithms);

Results results_of(const std::vector<Choice>& choices, const std::vector<verify::Report>& reports);

}  // namespace tutti::scenarios
