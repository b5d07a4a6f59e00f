
#pragma once

#include <tutti/verify.hpp>

#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

Results results_of(const std::vector<Choice>& choices, const std::vector<verify::Report>& reports);

}  // namespace tutti::scenarios
