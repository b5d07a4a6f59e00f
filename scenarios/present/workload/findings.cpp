#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/fields.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/workload/training.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

// Smaller shares and changes are not mentioned.
constexpr double least_share = 0.005;

std::string opening(const WorkloadRuns& runs, const WorkloadRun& run, std::string_view rest) {
  if (runs.size() > 1 && is_one_search(runs) && &run == &runs.front())
    return fmt::format("With the fastest layout, {}", rest);
  if (runs.size() > 1) return fmt::format("With {}, {}", name_in_sentence(*run.setting), rest);
  std::string sentence{rest};
  sentence.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence.front())));
  return sentence;
}

std::string subject_of(const WorkloadRun& run, std::size_t job) {
  if (run.study->has_neighbours) return fmt::format("“{}”", run.setting->jobs[job].name);
  if (run.setting->jobs[job].recorded) return "the job";
  return run.setting->jobs[job].training ? "a step" : "the workload";
}

std::string_view reason_for_waiting(const WorkloadRun& run) {
  const std::optional<TrainingStep>& step = run.setting->jobs.front().training;
  if (!step || step->training.pp == 1 || !run.culprits.empty()) return "";
  const Training& layout = step->training;
  const JobResult& job = run.result.jobs.front();
  const double bubble = static_cast<double>(layout.pp - 1) /
                        static_cast<double>(layout.microbatches * layout.virtual_stages);
  return job.waiting > 2 * bubble * (job.seconds - job.waiting)
             ? ", mostly for slower pipeline stages"
             : ", which is about the pipeline's bubble";
}

std::string time_finding(const WorkloadRuns& runs, const WorkloadRun& run) {
  const JobResult& job = run.result.jobs.front();
  std::string text =
      fmt::format("{} takes {}, of which {} is exposed communication", subject_of(run, 0),
                  to_string(job.seconds), share_text(job.exposed - job.waiting, job));
  if (job.waiting > least_share * job.seconds) {
    text += fmt::format(" and {} waiting for other ranks{}", share_text(job.waiting, job),
                        reason_for_waiting(run));
  }
  if (const std::optional<Seconds> recorded = run.setting->jobs.front().recorded)
    text += fmt::format(". The recorded run took {}", to_string(*recorded));
  return opening(runs, run, text + ".");
}

std::string cause_finding(const JobResult& job) {
  const auto own_time = [](const StepResult& step) { return step.exposed - step.waiting; };
  const StepResult& worst = *std::ranges::max_element(job.by_step, {}, own_time);
  if (own_time(worst) <= least_share * job.seconds) return "";
  std::string text = fmt::format(" The largest exposed part is “{}”, with {} ({}).", worst.name,
                                 to_string(own_time(worst)), share_text(own_time(worst), job));
  if (worst.bottleneck.kind == Bottleneck::Kind::none) return text;
  return fmt::format("{} It keeps {} busy for {}.", text, name_of(worst.bottleneck),
                     to_string(worst.bottleneck.busy));
}

std::string culprit_finding(const WorkloadRuns& runs, const WorkloadRun& run,
                            const Culprit& culprit) {
  const bool is_cable = !culprit.cable.empty();
  const std::string fault =
      is_cable ? fmt::format("the cable {} has only {} of the usual rate", culprit.cable,
                             percent(1 / culprit.slowdown))
               : fmt::format("rank {}, on {}, computes {} as long as it should", culprit.rank,
                             run.setting->host_of(culprit.rank), times(culprit.slowdown));
  const std::string_view kind = is_cable ? "cable" : "rank";
  const std::string mended = culprit.count == 1
                                 ? fmt::format("that {}", kind)
                                 : fmt::format("all {} slow {}s", culprit.count, kind);
  return opening(runs, run,
                 fmt::format("{}. With {} at full speed, {} would take {} instead of {}.", fault,
                             mended, subject_of(run, 0), to_string(culprit.time_without),
                             to_string(run.result.jobs.front().seconds)));
}

// Of the fastest case that does not fit, or else of the winner.
std::string memory_finding(const WorkloadRuns& runs) {
  const std::vector<const WorkloadRun*> finished = finished_runs(runs);
  std::vector<const WorkloadRun*> too_large = finished;
  std::erase_if(too_large, fits_in_memory);
  if (finished.empty()) return "";
  const WorkloadRun& run =
      *std::ranges::min(too_large.empty() ? finished : too_large, {}, cost_of_run);
  const std::vector<JobSpec>& jobs = run.setting->jobs;
  const auto job = std::ranges::find_if(jobs, [&](const JobSpec& each) {
    return each.training && each.training->fits == too_large.empty();
  });
  if (job == jobs.end() || (too_large.empty() && run.study->has_neighbours)) return "";
  const std::string subject = subject_of(run, job - jobs.begin());
  std::string text = opening(runs, run, fmt::format("{} {}.", subject, memory_text(*job)));
  if (too_large.empty()) return text;
  if (finished.size() == 1) return "The layout does not fit in memory. " + text;
  return fmt::format("{} of the {} cases {} not fit in memory. {}", too_large.size(),
                     finished.size(), too_large.size() == 1 ? "does" : "do", text);
}

std::string sweep_finding(const WorkloadRuns& runs) {
  const std::vector<const WorkloadRun*> contenders = contenders_among(runs);
  const bool all_fit = contenders.size() == finished_runs(runs).size();
  if (contenders.size() == 1 && !all_fit) {
    return fmt::format("Only {} fits in memory ({}).", name_in_sentence(*contenders[0]->setting),
                       to_string(contenders[0]->result.jobs[0].seconds));
  }
  if (contenders.size() < 2) return "";
  const auto [fastest, slowest] = std::ranges::minmax(contenders, {}, cost_of_run);
  const auto tokens_of = [](const WorkloadRun* run) {
    const std::optional<TrainingStep>& training = run->setting->jobs.front().training;
    return training ? training->tokens : 0;
  };
  const std::string whose = fastest->study->has_neighbours ? " for " + subject_of(*fastest, 0) : "";
  if (cost_of_run(slowest) <= (1 + least_share) * cost_of_run(fastest)) {
    if (fastest->search) {
      return fmt::format("The fastest is {} ({}). The others shown are within 0.5% of it.",
                         name_in_sentence(*fastest->setting),
                         to_string(fastest->result.jobs[0].seconds));
    }
    return fmt::format("All {} cases{} are equally fast{}, within 0.5%.", contenders.size(),
                       all_fit ? "" : " that fit", whose);
  }
  const double ratio = cost_of_run(slowest) / cost_of_run(fastest);
  return fmt::format(
      "The fastest{}{} is {} ({}). The slowest{}, {}, {}{} ({}).", whose,
      all_fit ? "" : " that fits", name_in_sentence(*fastest->setting),
      to_string(fastest->result.jobs[0].seconds),
      slowest->search ? " shown"
      : all_fit       ? ""
                      : " of those",
      name_in_sentence(*slowest->setting),
      ratio < 2 ? "adds " + percent(ratio - 1) : "takes " + times(ratio) + " as long",
      tokens_of(fastest) != tokens_of(slowest) ? " for each token" : "",
      to_string(slowest->result.jobs[0].seconds));
}

std::string neighbours_finding(const WorkloadRuns& runs, const WorkloadRun& run) {
  const WorkloadResult& result = run.result;
  if (result.jobs.size() < 2) return "";
  const auto worst = std::ranges::max_element(result.jobs, {}, slowdown_of);
  std::string text = "no job is slower than alone.";
  if (slowdown_of(*worst) > 1 + least_share) {
    text = fmt::format("{} suffers most: it takes {} as long as alone ({} → {}).",
                       subject_of(run, worst - result.jobs.begin()), times(slowdown_of(*worst)),
                       to_string(worst->alone.seconds), to_string(worst->seconds));
  }
  if (result.shared_links.empty()) return opening(runs, run, text + " The jobs share no link.");
  const SharedLink& busiest = result.shared_links.front();
  return opening(runs, run,
                 fmt::format("{} The jobs share {}; the busiest is {} ({} of the time).", text,
                             detail::counted(result.shared_links.size(), "link"), busiest.name,
                             percent(busiest.busy / result.together.seconds)));
}

std::string sampling_note(const std::vector<const WorkloadRun*>& finished) {
  double error = 0;
  for (const WorkloadRun* run : finished)
    error = std::max(error, run->result.together.error_estimate);
  if (error == 0) return "";
  return "Times are estimates. " + sampling_error_note(error);
}

}  // namespace

std::vector<std::string> findings_of(const WorkloadRuns& runs) {
  const std::vector<const WorkloadRun*> finished = finished_runs(runs);
  std::vector<std::string> findings{sweep_finding(runs)};
  const bool all_fit = std::ranges::all_of(finished, fits_in_memory);
  if (!all_fit) findings.push_back(memory_finding(runs));
  for (const WorkloadRun* run : shown_in_detail(runs)) {
    for (const Culprit& culprit : run->culprits)
      findings.push_back(culprit_finding(runs, *run, culprit));
  }
  for (const WorkloadRun* run : shown_in_detail(runs)) {
    const std::string neighbours = neighbours_finding(runs, *run);
    findings.push_back(neighbours);
    if (!neighbours.empty() && finished.size() > 1) continue;
    findings.push_back(time_finding(runs, *run) + cause_finding(run->result.jobs.front()));
  }
  if (all_fit) findings.push_back(memory_finding(runs));
  std::erase(findings, "");
  return findings;
}

std::vector<std::string> notes_of(const WorkloadRuns& runs) {
  const std::vector<const WorkloadRun*> finished = finished_runs(runs);
  std::vector<std::string> notes = training_notes(finished);
  for (const WorkloadRun& run : runs) {
    for (const std::string& note : run.setting->jobs.front().notes) detail::add_once(notes, note);
  }
  notes.push_back(sampling_note(finished));
  std::ranges::move(skips_of(runs), std::back_inserter(notes));
  std::erase(notes, "");
  return notes;
}

std::vector<std::string> skips_of(const WorkloadRuns& runs) {
  std::vector<std::string> skips;
  for (const WorkloadRun& run : runs) {
    if (!run.result.skip) continue;
    skips.push_back(fmt::format("Skipped {}: {}.",
                                runs.size() > 1 ? name_in_sentence(*run.setting) : "the workload",
                                reason_of(*run.result.skip)));
  }
  return skips;
}

}  // namespace tutti::scenarios
