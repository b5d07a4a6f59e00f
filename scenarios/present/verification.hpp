// What `tutti verify` prints.
#pragma once

#include <tutti/verify.hpp>

#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

Results results_of(const std::vector<Choice>& choices, const std::vector<verify::Report>& reports);

bool has_passed(const verify::Report& report);

}  // namespace tutti::scenarios
