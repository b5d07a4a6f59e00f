// Effective bisection bandwidth, whether predicted or measured.
#pragma once

#include <tutti/bisection.hpp>

#include "scenarios/present/format/table.hpp"

namespace tutti::scenarios {

/// The fields from `rounds` to `ebb_by_host` of a bisection row.
Row fields_of(const BisectionSummary& summary);

/// The mean, in a sentence. `context` follows its subject: ` with cyclic placement`.
std::string headline_of(const BisectionSummary& summary, std::string_view context = "");
/// The headline, and the slowest and fastest hosts.
std::vector<std::string> findings_of(const BisectionSummary& summary);
/// The histogram as lines of bars.
Table histogram_table(const BisectionSummary& summary);

/// What --print-pairs shows, as a field and as a table.
List flow_list(const std::vector<FlowResult>& flows);
Table flow_table(const std::vector<FlowResult>& flows);

}  // namespace tutti::scenarios
