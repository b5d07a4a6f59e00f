// The rounds of one job are simulated in workers, but added up in this process. With many jobs that
// would limit the speed, so then each whole job is one piece of work.
#include "scenarios/studies/bisection_sweep.hpp"

#include <algorithm>

#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/keys.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t min_jobs_as_pieces = 16;

struct SentBisection : BisectionResult {
  void serialize(auto& archive) {
    Accuracy::serialize(archive);
    archive(pattern, method, size, cut, skip, summary, hottest_links, link_loads, flows);
  }
};

// In a worker.
std::vector<SentBisection> bisect_alone(const PlacedJob& job, const BisectionStudy& study,
                                        const StudyOptions& options, unsigned workers) {
  const StudyOptions alone{.jobs = workers,
                           .exact = options.exact,
                           .max_messages = options.max_messages,
                           .link_loads = records_link_loads(options),
                           .on_progress = [](const StudyProgress& progress) {
                             detail::report_progress(progress.share);
                           }};
  std::vector<SentBisection> results;
  for (BisectionResult& result : predict_bisection(job, study, alone)) {
    // A round runs no code of the user's, so it has run out of memory. That must not be cached.
    if (result.skip && result.skip->cause == Skip::Cause::worker_died) throw std::bad_alloc{};
    results.push_back({std::move(result)});
  }
  return results;
}

std::vector<BisectionResult> all_skipped(const BisectionStudy& study, const Skip& skip) {
  std::vector<BisectionResult> results;
  for (const TrafficPattern pattern : study.patterns) {
    for (const BisectionMethod method : study.methods) {
      for (const Bytes size : study.sizes) results.push_back({{}, pattern, method, size, {}, skip});
    }
  }
  return results;
}

}  // namespace

std::vector<std::vector<BisectionResult>> bisect_each(std::span<const PlacedJob> jobs,
                                                      const BisectionStudy& study,
                                                      const StudyOptions& options) {
  check_bisection(study, jobs);
  std::vector<std::vector<BisectionResult>> results(jobs.size());
  if (jobs.size() < min_jobs_as_pieces) {
    Stages stages{options};
    for (std::size_t i = 0; i < jobs.size(); ++i)
      results[i] = predict_bisection(jobs[i], study, stages.next_of(jobs.size() - i));
    return results;
  }
  WorkKeys maker{"bisection", options};
  std::vector<std::string> keys;
  for (const PlacedJob& job : jobs)
    keys.push_back(maker.key(maker.digest_of(job), job.seed(), study, records_link_loads(options)));
  const std::size_t cores = options.jobs > 0 ? options.jobs : detail::usable_cores();
  const auto workers_each = static_cast<unsigned>(std::max<std::size_t>(1, cores / jobs.size()));
  run_simulations(
      "bisection", std::vector<double>(jobs.size(), 1), options,
      [&](std::size_t i) { return bisect_alone(jobs[i], study, options, workers_each); },
      [&](std::size_t i, std::vector<SentBisection> sent) {
        for (BisectionResult& result : sent) {
          if (!options.link_loads) result.link_loads = {};
          results[i].push_back(std::move(result));
        }
      },
      [&](std::size_t i, const detail::WorkerDied& death) {
        results[i] = all_skipped(study, skip_for(death));
      },
      keys);
  return results;
}

}  // namespace tutti::scenarios
