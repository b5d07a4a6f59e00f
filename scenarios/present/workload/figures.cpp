#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/present/html/charts.hpp"
#include "scenarios/present/html/fabric.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

// A step has one colour in all pictures of its study.
class StepColours {
 public:
  std::size_t of(const std::string& name) {
    detail::add_once(names_, name);
    return static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
  }

 private:
  std::vector<std::string> names_;
};

Track breakdown_of(std::string name, const JobResult& job, StepColours& colours) {
  Track track{std::move(name), to_string(job.seconds)};
  double end = 0;
  const auto add = [&](const std::string& part, Seconds time, std::optional<std::size_t> colour) {
    if (time.value <= 0) return;
    track.pieces.push_back({end, end + time.value, part, colour});
    end += time.value;
  };
  for (const StepResult& step : job.by_step) {
    if (step.is_compute) add(step.name, step.seconds, colours.of(step.name));
  }
  for (const StepResult& step : job.by_step)
    add(step.name, step.exposed - step.waiting, colours.of(step.name));
  add("waiting for other ranks", job.waiting, std::nullopt);
  return track;
}

std::vector<Track> timeline_of(const WorkloadRun& run, StepColours& colours) {
  std::vector<Track> tracks;
  for (const JobResult& job : run.result.jobs) {
    std::map<std::pair<Rank, bool>, std::vector<Track::Piece>> pieces;
    for (const StepSpan& span : job.timeline) {
      const std::string& name = job.by_step[span.step].name;
      pieces[{span.rank, span.in_background}].push_back(
          {span.start.value, span.end.value, name, colours.of(name)});
    }
    for (auto& [track, of_track] : pieces) {
      const auto [rank, in_background] = track;
      tracks.push_back({fmt::format("{}rank {}{}", run.study->has_neighbours ? job.name + ", " : "",
                                    rank, in_background ? ", background" : ""),
                        "", std::move(of_track), in_background});
    }
  }
  return tracks;
}

}  // namespace

std::vector<Figure> figures_of(const WorkloadRuns& runs) {
  StepColours colours;
  std::vector<Track> breakdowns;
  for (const WorkloadRun& run : runs) {
    for (std::size_t i = 0; i < run.result.jobs.size(); ++i)
      breakdowns.push_back(breakdown_of(label_of(runs, run, i), run.result.jobs[i], colours));
  }
  std::vector<Figure> figures{
      {"Where the time goes: compute, then exposed communication", track_chart(breakdowns), true}};
  const auto named = [&](const WorkloadRun* run, const std::string& caption) {
    return runs.size() > 1 ? fmt::format("{} ({})", caption, run->setting->label) : caption;
  };
  const std::vector<const WorkloadRun*> shown = shown_in_detail(runs);
  for (const WorkloadRun* run : shown) {
    const std::string note =
        run->result.together.exact ? "" : "; a block may stand for a step of many iterations";
    figures.push_back(
        {named(run, "Timeline") + note, track_chart(timeline_of(*run, colours)), true});
  }
  for (const WorkloadRun* run : shown) {
    figures.push_back(fabric_figure(named(run, "Mean load on the cables"), run->setting->cluster(),
                                    run->result.together.link_loads));
  }
  return figures;
}

}  // namespace tutti::scenarios
