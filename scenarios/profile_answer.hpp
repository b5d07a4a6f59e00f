// From a recording to all that `tutti profile` prints and writes.
#pragma once

#include "scenarios/answer.hpp"

namespace tutti::scenarios {

/// The page has figures if an output needs them, or `with_figures`. Throws InputError.
Answer answer_profile(const std::filesystem::path& path, const Outputs& outputs,
                      bool with_figures = false);

}  // namespace tutti::scenarios
