#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/workload/workload.hpp"

namespace tutti::scenarios {
namespace {

// Smaller shares and changes are not worth a word.
constexpr double least_share = 0.005;

std::string opening(const WorkloadRuns& runs, const WorkloadRun& run, std::string_view rest) {
  if (runs.size() > 1) return fmt::format("With {}, {}", name_in_sentence(*run.setting), rest);
  std::string sentence{rest};
  sentence.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence.front())));
  return sentence;
}

std::string subject_of(const WorkloadRun& run, std::size_t job) {
  if (run.study->has_neighbours) return fmt::format("“{}”", run.setting->jobs[job].name);
  return run.setting->jobs[job].training ? "a step" : "the workload";
}

std::string time_finding(const WorkloadRuns& runs, const WorkloadRun& run) {
  const JobResult& job = run.result.jobs.front();
  std::string text =
      fmt::format("{} takes {}, of which {} is exposed communication", subject_of(run, 0),
                  to_string(job.seconds), share_text(job.exposed - job.waiting, job));
  if (job.waiting > least_share * job.seconds) {
    const std::optional<TrainingStep>& training = run.setting->jobs.front().training;
    text +=
        fmt::format(" and {} waiting for other ranks{}", share_text(job.waiting, job),
                    training && training->training.pp > 1 ? ", as in the pipeline's bubble" : "");
  }
  return opening(runs, run, text + ".");
}

std::string cause_finding(const JobResult& job) {
  const auto own_time = [](const StepResult& step) { return step.exposed - step.waiting; };
  const StepResult& worst = *std::ranges::max_element(job.by_step, {}, own_time);
  if (own_time(worst) <= least_share * job.seconds) return "";
  std::string text = fmt::format(" The most exposed step is “{}”, with {} ({}).", worst.name,
                                 to_string(own_time(worst)), share_text(own_time(worst), job));
  if (worst.bottleneck.kind == Bottleneck::Kind::none) return text;
  return fmt::format("{} It keeps {} busy for {}.", text, name_of(worst.bottleneck),
                     to_string(worst.bottleneck.busy));
}

std::string sweep_finding(const std::vector<const WorkloadRun*>& finished) {
  if (finished.size() < 2) return "";
  const auto [fastest, slowest] = std::ranges::minmax(finished, {}, cost_of_run);
  const auto tokens_of = [](const WorkloadRun* run) {
    const std::optional<TrainingStep>& training = run->setting->jobs.front().training;
    return training ? training->tokens : 0;
  };
  const std::string whose = fastest->study->has_neighbours ? " for " + subject_of(*fastest, 0) : "";
  if (cost_of_run(slowest) <= (1 + least_share) * cost_of_run(fastest))
    return fmt::format("All {} cases are equally fast{}, within 0.5%.", finished.size(), whose);
  const double ratio = cost_of_run(slowest) / cost_of_run(fastest);
  return fmt::format(
      "The fastest{} is {} ({}). The slowest, {}, {}{} ({}).", whose,
      name_in_sentence(*fastest->setting), to_string(fastest->result.jobs[0].seconds),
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

std::string compute_note(const std::vector<const WorkloadRun*>& finished) {
  std::vector<std::string> rates;
  std::vector<std::string> models;
  for (const WorkloadRun* run : finished) {
    for (const JobSpec& job : run->setting->jobs) {
      if (!job.training) continue;
      detail::add_once(rates, fmt::format("{:.4g}", job.training->training.gpu_flops / 1e12));
      detail::add_once(models, fmt::format("{:.4g}", job.training->parameters / 1e9));
    }
  }
  if (rates.empty()) return "";
  return fmt::format(
      "Compute time is not simulated: it is the FLOPs of {} billion parameters over the stated "
      "sustained rate, {} TFLOP/s for each GPU.",
      detail::joined(models, " or "), detail::joined(rates, " or "));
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
  std::vector<std::string> findings{sweep_finding(finished)};
  for (const WorkloadRun* run : shown_in_detail(runs)) {
    const std::string neighbours = neighbours_finding(runs, *run);
    findings.push_back(neighbours);
    if (!neighbours.empty() && finished.size() > 1) continue;
    findings.push_back(time_finding(runs, *run) + cause_finding(run->result.jobs.front()));
  }
  std::erase(findings, "");
  return findings;
}

std::vector<std::string> notes_of(const WorkloadRuns& runs) {
  const std::vector<const WorkloadRun*> finished = finished_runs(runs);
  std::vector<std::string> notes{compute_note(finished), sampling_note(finished)};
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
