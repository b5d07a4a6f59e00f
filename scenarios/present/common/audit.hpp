// An audit's findings in words and fields.
#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/present/format/results.hpp"
#include "scenarios/spec/scenario.hpp"
#include "sim/model/audit.hpp"

namespace tutti::scenarios {

/// `26 missing cables`, and so on for each kind that was found.
std::vector<std::string> summary_of(const std::vector<topology::Finding>& findings);

/// Says which jobs meet slow or missing cables and adapters. Empty if none does.
std::string faults_note(const std::vector<Setting>& settings);

/// What `tutti audit` says.
Results results_of(const Cluster& cluster, const std::vector<topology::Finding>& findings);

}  // namespace tutti::scenarios
