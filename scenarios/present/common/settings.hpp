// A scenario's jobs and clusters in words and fields.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// Its label, as it can stand in a sentence: `cyclic placement`, `spines=2`, `“one fails”`.
std::string name_in_sentence(const Setting& setting);

/// `128 ranks on 32 hosts`, or nothing if the settings differ in that.
std::string job_summary(const std::vector<Setting>& settings);

/// `ranks`, `placement`, and in a sweep `variant` and `sweep`.
Row fields_of(const Setting& setting);
Row fields_of(const Variant& variant);

/// A page with the scenario's name, its clusters and what was assumed of them, but no sections.
Page page_of(const Scenario& scenario);

}  // namespace tutti::scenarios
