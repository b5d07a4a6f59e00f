#include "scenarios/profile_answer.hpp"

#include <fmt/core.h>

#include <numeric>

#include "algorithms/base/text.hpp"
#include "scenarios/present/profile.hpp"
#include "scenarios/present/trace.hpp"
#include "scenarios/present/workload/workload.hpp"
#include "scenarios/spec/recordings/recorded_job.hpp"
#include "scenarios/studies/profile.hpp"
#include "sim/predict/timeline.hpp"

namespace tutti::scenarios {
namespace {

std::vector<Figure> profile_figures(const RecordedJob& job, const Profile& profile) {
  const std::vector<Rank> shown = ranks_to_show(profile);
  std::vector<JobResult> bars;
  for (const Rank rank : shown) bars.push_back(profile.ranks[rank].times);
  return figures_of_ranks(bars, timeline_of(job, shown, sim::max_drawn_spans).steps);
}

void add_recorded_trace(Answer& whole, const RecordedJob& job, const std::string& file) {
  std::vector<Rank> all(job.size());
  std::iota(all.begin(), all.end(), 0);
  RecordedTimeline timeline = timeline_of(job, all, max_traced_messages);
  Trace trace;
  trace.jobs.push_back({"recording", [&](Rank rank) { return job.definitions.hosts[rank]; },
                        std::move(timeline.steps)});
  whole.files.push_back({file, to_chrome_trace(trace)});
  if (!timeline.is_rounded) return;
  whole.warnings.push_back(fmt::format(
      "a trace holds at most {} steps, so its times are rounded and it lacks many short calls",
      detail::with_commas(max_traced_messages)));
}

}  // namespace

Answer answer_profile(const std::filesystem::path& path, const Outputs& outputs,
                      bool with_figures) {
  std::error_code ignored;
  if (!names_recorded_job(path) && exists(path, ignored)) {
    detail::fail_at(path.string(),
                    "name the folder of a recording, or its traces.otf2. A PyTorch profiler trace "
                    "covers only one rank, so use 'tutti replay' for it");
  }
  outputs.check();
  const RecordedJob job{path};
  const Profile profile = profile_of(job);
  Answer whole{results_of(profile)};
  Page& page = *whole.results.page;
  if (!profile.defect.empty()) {
    whole.skips.push_back(fmt::format("This job cannot be replayed, because {}.", profile.defect));
    page.introduction.push_back(whole.skips.back());
  }
  if (with_figures || outputs.need_figures())
    page.sections.front().figures = profile_figures(job, profile);
  whole.files = outputs.files_of(page);
  if (!outputs.trace.empty()) add_recorded_trace(whole, job, outputs.trace);
  return whole;
}

}  // namespace tutti::scenarios
