// A scenario's jobs and clusters in words and fields.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// The setting's label for use in a sentence: `cyclic placement`, `spines=2`, `“one fails”`.
std::string name_in_sentence(const Setting& setting);

/// `128 ranks on 32 hosts`, or nothing if the settings differ in that.
std::string job_summary(const std::vector<Setting>& settings);

/// `ranks`, `placement`, in a sweep `variant`, `sweep` and the counts of parts, and any `cost`.
Row fields_of(const Setting& setting);
/// The row of a variant that has no setting.
Row fields_of(const UnplacedVariant& unplaced, std::size_t draws);

/// A page with the scenario's name, its clusters and what was assumed of them, but no sections.
Page page_of(const Scenario& scenario);

}  // namespace tutti::scenarios
