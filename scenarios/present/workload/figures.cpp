#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/present/fabric/fabric.hpp"
#include "scenarios/present/html/bars.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::string_view waiting_name = "waiting for other ranks";

// A step has one colour in all pictures of its study.
class StepColours {
 public:
  std::string_view of(const std::string& name) {
    if (name == waiting_name) return colours::faint;
    detail::add_once(names_, name);
    return nth_colour(std::ranges::find(names_, name) - names_.begin());
  }

 private:
  std::vector<std::string> names_;
};

Track breakdown_of(std::string name, const JobResult& job, StepColours& palette) {
  Track track{std::move(name), to_string(job.seconds)};
  double end = 0;
  const auto add = [&](const std::string& part, Seconds time, std::string_view colour) {
    if (time.value <= 0) return;
    track.pieces.push_back({end, end + time.value, part, colour});
    end += time.value;
  };
  for (const StepResult& step : job.by_step) {
    if (step.is_compute) add(step.name, step.seconds, palette.of(step.name));
  }
  for (const StepResult& step : job.by_step)
    add(step.name, step.exposed - step.waiting, palette.of(step.name));
  add(std::string{waiting_name}, job.waiting, colours::faint);
  return track;
}

// A search's label is too long for a bar, so the caption has the keys and the bar their values.
std::string bar_name(const WorkloadRuns& runs, const WorkloadRun& run, std::size_t job) {
  const std::optional<TrainingStep>& step = run.setting->jobs[job].training;
  std::string name = label_of(runs, run, job);
  if (run.search && step) {
    const Setting& origin = *run.search->origin;
    std::vector<std::string> values;
    for (const std::string_view key : origin.jobs.front().search->keys)
      values.push_back(layout_value(step->training, key));
    name = (is_one_search(runs) ? "" : origin.label + ": ") + detail::joined(values);
  }
  if (!step || step->fits) return name;
  return name.empty() ? "does not fit" : "does not fit: " + name;
}

std::string searched_keys_note(const WorkloadRuns& runs) {
  std::vector<std::string> lists;
  for (const WorkloadRun& run : runs) {
    if (!run.search) continue;
    const std::vector<std::string_view>& keys = run.search->origin->jobs.front().search->keys;
    detail::add_once(lists, detail::joined({keys.begin(), keys.end()}));
  }
  return lists.empty() ? "" : fmt::format(" (rows: {})", detail::joined(lists, "; or "));
}

std::vector<Track> timeline_of(std::span<const JobResult> jobs, bool names_jobs,
                               StepColours& palette) {
  std::vector<Track> tracks;
  for (const JobResult& job : jobs) {
    std::map<std::pair<Rank, bool>, std::vector<Track::Piece>> pieces;
    for (const StepSpan& span : job.timeline) {
      const std::string& name = job.by_step[span.step].name;
      pieces[{span.rank, span.in_background}].push_back(
          {span.start.value, span.end.value, name, palette.of(name)});
    }
    for (auto& [track, of_track] : pieces) {
      const auto [rank, in_background] = track;
      tracks.push_back({fmt::format("{}rank {}{}", names_jobs ? job.name + ", " : "", rank,
                                    in_background ? ", background" : ""),
                        "", std::move(of_track), in_background});
    }
  }
  return tracks;
}

}  // namespace

std::vector<Figure> figures_of_ranks(const std::vector<JobResult>& ranks, const JobResult& steps) {
  StepColours palette;
  std::vector<Track> breakdowns;
  for (const JobResult& rank : ranks) breakdowns.push_back(breakdown_of(rank.name, rank, palette));
  return {
      {"Where the time goes: compute, then communication, then waiting", track_chart(breakdowns)},
      {"Timeline", track_chart(timeline_of({&steps, 1}, /*names_jobs=*/false, palette))}};
}

std::vector<Figure> figures_of(const WorkloadRuns& runs) {
  StepColours palette;
  std::vector<Track> breakdowns;
  for (const WorkloadRun& run : runs) {
    for (std::size_t i = 0; i < run.result.jobs.size(); ++i)
      breakdowns.push_back(breakdown_of(bar_name(runs, run, i), run.result.jobs[i], palette));
  }
  std::vector<Figure> figures{
      {"Where the time goes: compute, then exposed communication" + searched_keys_note(runs),
       track_chart(breakdowns)}};
  const auto named = [&](const WorkloadRun* run, const std::string& caption) {
    return runs.size() > 1 ? fmt::format("{} ({})", caption, run->setting->label) : caption;
  };
  const std::vector<const WorkloadRun*> shown = shown_in_detail(runs);
  Seconds longest;
  for (const WorkloadRun* run : shown) longest = std::max(longest, run->result.together.seconds);
  std::vector<LoadedFabric> fabrics;
  for (const WorkloadRun* run : shown) {
    const std::string note =
        run->result.together.exact
            ? ""
            : "; sampled, so one block may stand for many iterations of a step";
    figures.push_back(
        {named(run, "Timeline") + note,
         track_chart(timeline_of(run->result.jobs, run->study->has_neighbours, palette),
                     longest.value)});
    fabrics.push_back({named(run, "Load on the cables"), &run->setting->cluster(),
                       &run->result.together.link_loads, run->result.together.seconds});
  }
  std::ranges::move(fabric_figures(fabrics), std::back_inserter(figures));
  return figures;
}

}  // namespace tutti::scenarios
