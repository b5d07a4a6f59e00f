// The verifier's flags.
#pragma once

#include <optional>
#include <tutti/verify.hpp>

#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

/// --ranks, --counts, --root, --hosts, --types, --samples, --seed, --jobs
void declare_scope(Flags& flags, verify::Scope& scope);

/// With no collective, each name stands for the algorithms of that name in all collectives.
std::vector<Choice> choices_to_verify(std::optional<Collective> collective,
                                      const std::vector<std::string>& algorithms);

}  // namespace tutti::scenarios
