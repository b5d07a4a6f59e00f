#include "scenarios/studies/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/layout.hpp"
#include "algorithms/selection/network.hpp"
#include "algorithms/selection/selector.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/keys.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/bound.hpp"

namespace tutti::scenarios {
namespace {

std::vector<SizeResult> empty_results(const PlacedJob& job, const CollectiveStudy& study) {
  std::vector<AlgorithmResult> algorithms;
  for (const std::string& name : algorithms_of(study)) algorithms.push_back({name});
  check_root(study, job.ranks());
  const Bytes element{element_of(study).size};
  std::vector<SizeResult> sizes;
  for (const Bytes requested : checked_sizes(study.sizes, /*allows_zero=*/true)) {
    const Bytes size{detail::count_for_size(study.collective, requested, element, job.ranks()) *
                     element.value};
    if (!sizes.empty() && sizes.back().size == size) continue;
    sizes.push_back({requested, size, {}, algorithms});
  }
  return sizes;
}

// Fills in what `auto` or `nccl` chooses, or the refusal. Returns the stated cost, unless refused.
std::optional<Cost> choose(AlgorithmResult& algorithm, const PlacedJob& job, const Shape& shape,
                           const Element& element, const selection::Tuning* tuning) {
  const sim::AlgorithmRequest request = sim::parse_algorithm(shape.collective, algorithm.name);
  try {
    const sim::ResolvedCall call =
        sim::resolve(request, job.cluster(), job.placement(), shape, element, tuning);
    if (!std::holds_alternative<Choice>(request)) algorithm.chosen = call.choice.text();
    algorithm.reason = call.reason;
    algorithm.protocol = call.protocol;
    return call.stated;
  } catch (const sim::Refusal& refusal) {
    algorithm.skip = {.cause = Skip::Cause::refused, .refusal = refusal.what()};
    return std::nullopt;
  }
}

// All that is known of a job's results before they are simulated.
struct Preparation {
  std::vector<SizeResult> sizes;
  std::vector<std::optional<Cost>> stated{};  // by size and then algorithm; empty until prepared
  // The Selector and the algorithms keep their plans in the group, and workers inherit them. It is
  // null if the preparation was itself made in a worker.
  std::shared_ptr<const Group> group{};

  void serialize(auto& archive) { archive(sizes, stated); }
};

Preparation prepared(const PlacedJob& job, const CollectiveStudy& study, Preparation preparation,
                     const selection::Tuning* tuning) {
  preparation.group.reset(new Group{job.placement().group()});
  const Group& group = *preparation.group;
  const topology::LowerBound bound{job.cluster(), job.placement(), study.collective, study.root};
  for (SizeResult& at : preparation.sizes) {
    at.lower_bound = bound.at(at.size);
    const Shape shape = shape_of(study, group, at.size);
    for (AlgorithmResult& algorithm : at.algorithms)
      preparation.stated.push_back(choose(algorithm, job, shape, element_of(study), tuning));
  }
  return preparation;
}

// Bounds and choices can take as long as a simulation, so in a sweep they too are spread over the
// workers and cached.
std::vector<Preparation> prepare(std::span<const PlacedJob> jobs,
                                 std::span<const CollectiveStudy> studies,
                                 const StudyOptions& options, Stages& stages) {
  constexpr std::size_t max_jobs_in_process = 4;
  const auto tuning = tuning_of(options);
  std::vector<Preparation> all;
  for (std::size_t i = 0; i < jobs.size(); ++i) all.push_back({empty_results(jobs[i], studies[i])});
  const auto work = [&](std::size_t i) {
    return prepared(jobs[i], studies[i], all[i], tuning.get());
  };
  if (jobs.size() <= max_jobs_in_process && !options.cache) {
    for (std::size_t i = 0; i < jobs.size(); ++i) all[i] = work(i);
    return all;
  }
  WorkKeys maker{"bounds and choices", options};
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < jobs.size(); ++i)
    keys.push_back(maker.key(maker.digest_of(jobs[i]), studies[i]));
  run_simulations(
      "bounds and choices", std::vector<double>(jobs.size(), 1), stages.next(0.1), work,
      [&](std::size_t i, Preparation preparation) { all[i] = std::move(preparation); }, {}, keys);
  return all;
}

double likely_effort(const Cost& stated, Rank ranks, bool exact) {
  constexpr double usual_samples_per_rank = 100;
  const double sampled = std::max(sim::max_small_case_messages, usual_samples_per_rank * ranks);
  const double load = sim::load_of(stated);
  // In a ring or a series of shifts, a rank has one message under way, which seldom shares a link.
  const double per_message = stated.messages >= ranks * (ranks - 1.0) ? 1 : 6;
  return per_message * std::max<double>(exact ? load : std::min(load, sampled), ranks);
}

// The cases of a study, and where the outcome of each belongs.
class CollectiveCases {
 public:
  CollectiveCases(const CollectiveStudy& study, const StudyOptions& options)
      : study_(study), options_(options) {}

  /// The sizes must stay in place until `predict` has filled them.
  void add(const PlacedJob& job, Preparation& preparation) {
    if (preparation.stated.empty()) return;  // after a stop
    auto next_stated = preparation.stated.begin();
    for (SizeResult& at : preparation.sizes) {
      for (AlgorithmResult& algorithm : at.algorithms) {
        const std::optional<Cost>& stated = *next_stated++;
        if (!stated) continue;
        places_.push_back({&algorithm, at.size});
        // With this name, `auto` and the algorithm that it chooses are equal cases, which run once.
        const std::string name = fmt::format("{} at {}", what_runs(algorithm), to_string(at.size));
        cases_.push_back(
            {.jobs = {{job, lower(study_, at.size, algorithm), name}},
             .group = preparation.group,
             .weight = likely_effort(*stated, job.ranks(), options_.exact),
             .with_link_loads = records_link_loads(options_) && &at == &preparation.sizes.back()});
      }
    }
  }

  void predict() const {
    const std::vector<CaseOutcome> outcomes =
        predict_cases(name_of(study_.collective), cases_, options_);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const auto [algorithm, size] = places_[i];
      algorithm->skip = outcomes[i].skip;
      algorithm->prediction = outcomes[i].result;
      if (algorithm->prediction && !options_.link_loads) algorithm->prediction->link_loads = {};
      if (!algorithm->prediction || size.value == 0) continue;
      Prediction& prediction = *algorithm->prediction;
      const Rank ranks = cases_[i].jobs.front().job.ranks();
      prediction.algbw = size / prediction.seconds;
      prediction.busbw = detail::bus_factor(study_.collective, ranks) * prediction.algbw;
    }
  }

 private:
  struct Place {
    AlgorithmResult* algorithm;
    Bytes size;
  };

  const CollectiveStudy& study_;
  const StudyOptions& options_;
  std::vector<Case> cases_;
  std::vector<Place> places_;  // by case
};

}  // namespace

// Asking the Selector again would be slow in a new process. `nccl` also brings its own costs.
const std::string& what_runs(const AlgorithmResult& algorithm) {
  return algorithm.name == "auto" ? algorithm.chosen : algorithm.name;
}

bool plans_in_vain(const Algorithm& algorithm, const CollectiveStudy& study, const PlacedJob& job) {
  if (!algorithm.hints.plans) return false;
  const Group group = job.placement().group();
  const Bytes largest = checked_sizes(study.sizes, /*allows_zero=*/true).back();
  const Shape shape = shape_of(study, group, largest);
  const Choice choice{algorithm};
  if (!choice.refusal(shape).empty()) return !selection::Teams::of(group).network().is_irregular();
  return !selection::estimate_of(choice, selection::Teams::of(group), shape);
}

CollectiveStudy without_idle_planners(CollectiveStudy study, std::span<const PlacedJob> jobs) {
  constexpr Rank max_small_job = 32;
  const auto is_named = [items = study.algorithms](const std::string& name) {
    return std::ranges::count(items, name, detail::to_lower) > 0;
  };
  study.algorithms = algorithms_of(study);
  for (const Algorithm* algorithm : algorithms_for(study.collective)) {
    const auto is_idle = [&](const PlacedJob& job) {
      return job.ranks() > max_small_job && plans_in_vain(*algorithm, study, job);
    };
    if (std::ranges::count(study.algorithms, algorithm->name) > 0 && !is_named(algorithm->name) &&
        std::ranges::all_of(jobs, is_idle))
      std::erase(study.algorithms, algorithm->name);
  }
  return study;
}

Workload lower(const CollectiveStudy& study, Bytes size, const AlgorithmResult& algorithm) {
  Workload::Call call = call_of(study, size);
  call.algorithm = what_runs(algorithm);
  return {.steps = {{call}}};
}

std::vector<std::vector<SizeResult>> predict_each(std::span<const PlacedJob> jobs,
                                                  std::span<const CollectiveStudy> studies,
                                                  const StudyOptions& options) {
  if (jobs.empty()) return {};
  Stages stages{options};
  std::vector<Preparation> preparations = prepare(jobs, studies, options, stages);
  const StudyOptions rest = stages.next(1);
  CollectiveCases cases{studies.front(), rest};
  for (std::size_t i = 0; i < jobs.size(); ++i) cases.add(jobs[i], preparations[i]);
  cases.predict();
  std::vector<std::vector<SizeResult>> results;
  for (Preparation& each : preparations) results.push_back(std::move(each.sizes));
  return results;
}

}  // namespace tutti::scenarios

namespace tutti {

std::vector<std::vector<SizeResult>> predict(std::span<const PlacedJob> jobs,
                                             const CollectiveStudy& study,
                                             const StudyOptions& options) {
  return scenarios::predict_each(
      jobs, std::vector(jobs.size(), scenarios::without_idle_planners(study, jobs)), options);
}

std::vector<SizeResult> predict(const PlacedJob& job, const CollectiveStudy& study,
                                const StudyOptions& options) {
  return std::move(predict(std::span{&job, 1}, study, options).front());
}

}  // namespace tutti
