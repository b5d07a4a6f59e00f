// What the runs of a `workload`, `training` or `jobs` study say, for people and for scripts.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/present/format/row.hpp"
#include "scenarios/studies/comparisons.hpp"
#include "scenarios/studies/timing.hpp"

namespace tutti::scenarios {

Section section_of(const WorkloadRuns& runs);
std::vector<Figure> figures_of(const WorkloadRuns& runs);
std::vector<Row> rows_of(const WorkloadRuns& runs);
std::vector<Timing> timings_of(const WorkloadRuns& runs);
std::vector<std::string> skips_of(const WorkloadRuns& runs);

/// The same two pictures for a recording: a bar for each of `ranks`, and the timeline of `steps`.
std::vector<Figure> figures_of_ranks(const std::vector<JobResult>& ranks, const JobResult& steps);

std::vector<std::string> findings_of(const WorkloadRuns& runs);
/// What was assumed of compute, how good the estimates are, and what was skipped.
std::vector<std::string> notes_of(const WorkloadRuns& runs);

/// Whether all runs are the layouts that one search found.
bool is_one_search(const WorkloadRuns& runs);
/// The finished runs that fit in memory, and so may win.
std::vector<const WorkloadRun*> contenders_among(const WorkloadRuns& runs);
/// The runs that are shown step by step: the first, and the fastest or else the slowest. They are
/// contenders, if there are any.
std::vector<const WorkloadRun*> shown_in_detail(const WorkloadRuns& runs);

/// What tells one job of one run from the others of its study; empty if it is the only one.
std::string label_of(const WorkloadRuns& runs, const WorkloadRun& run, std::size_t job);

/// `12%`, of the job's time.
std::string share_text(Seconds part, const JobResult& job);

/// A scenario file with each variant as a study, and each `training` as its `workload`.
/// Throws InputError if the scenario has no workload.
std::string workloads_as_yaml(const Scenario& scenario);

}  // namespace tutti::scenarios
