#include "scenarios/studies/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/runtime/layout.hpp"
#include "algorithms/runtime/selector.hpp"
#include "algorithms/selection/tuning.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/explanation.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/bound.hpp"
#include "sim/run/predict.hpp"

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
    sizes.push_back(
        {requested, size,
         topology::lower_bound(job.cluster(), job.placement(), study.collective, size, study.root),
         algorithms});
  }
  return sizes;
}

// Decides what is to be simulated, and fills the results in.
class Predictor {
 public:
  Predictor(const CollectiveStudy& study, const StudyOptions& options)
      : study_(study), options_(options), tuning_(tuning_of(options)) {}

  /// Resolves `auto`, and skips what cannot or should not run. Both must outlive `run`.
  void plan(const PlacedJob& job, std::vector<SizeResult>& sizes) {
    const Group group = job.placement().group();
    for (SizeResult& at : sizes) {
      const Shape shape = shape_of(study_, group, at.size);
      for (AlgorithmResult& algorithm : at.algorithms) {
        plan(shape, {&job, at.size, &algorithm, options_.link_loads && &at == &sizes.back()});
      }
    }
  }

  void run() {
    // Quick cases first, so that an interruption leaves the most results.
    std::ranges::stable_sort(cases_, {}, &Case::weight);
    std::vector<double> weights;
    for (const Case& each : cases_) weights.push_back(each.weight);
    run_simulations(
        name_of(study_.collective), weights, options_,
        [&](std::size_t i) { return simulate(cases_[i]); },
        [&](std::size_t i, std::string_view condensed) { keep(cases_[i], condensed); });
  }

 private:
  struct Case {
    const PlacedJob* job = nullptr;
    Bytes size;
    AlgorithmResult* algorithm = nullptr;
    bool with_link_loads = false;
    sim::PredictOptions options{};
    double weight = 0;
  };

  bool resolve(const topology::NcclRequest& request, const Case& what) const {
    AlgorithmResult& algorithm = *what.algorithm;
    if (std::string refusal =
            topology::nccl_refusal(what.job->cluster(), study_.collective, request);
        !refusal.empty()) {
      algorithm.skip = {.cause = Skip::Cause::refused, .refusal = std::move(refusal)};
      return false;
    }
    const topology::NcclPlan plan =
        topology::plan_nccl(what.job->cluster(), what.job->placement().locations, study_.collective,
                            what.size, request);
    algorithm.chosen = plan.choice;
    algorithm.reason = "the least latency + bytes / bandwidth, by NCCL's constants";
    algorithm.protocol = topology::nccl_protocols[plan.protocol];
    return true;
  }

  void plan(const Shape& shape, Case what) {
    AlgorithmResult& algorithm = *what.algorithm;
    if (algorithm.name == "auto") {
      const Selection selection = detail::select(shape, tuning_.get());
      algorithm.chosen = selection.choice.text();
      algorithm.reason = selection.reason;
    }
    if (const auto request = topology::NcclRequest::parse(algorithm.name);
        request && !resolve(*request, what))
      return;
    const Choice choice{study_.collective,
                        algorithm.chosen.empty() ? algorithm.name : algorithm.chosen};
    if (std::string refusal = choice.refusal(shape); !refusal.empty()) {
      algorithm.skip = {.cause = Skip::Cause::refused, .refusal = std::move(refusal)};
      return;
    }
    what.options = predict_options(options_, shape.ranks(), stated_cost(choice, shape));
    const double load = std::ceil(sim::load_of(what.options.expected));
    const bool in_full = options_.exact || load <= sim::max_small_case_messages;
    const double least = in_full ? load : std::min<double>(load, shape.ranks());
    if (least > static_cast<double>(in_full ? what.options.max_unsampled_messages
                                            : what.options.max_messages)) {
      algorithm.skip = too_many_messages(what.options, load);
      return;
    }
    constexpr double usual_samples_per_rank = 200;
    const double sampled =
        std::max(sim::max_small_case_messages, usual_samples_per_rank * shape.ranks());
    what.weight = std::max<double>(in_full ? load : std::min(load, sampled), shape.ranks());
    cases_.push_back(what);
  }

  // In a worker. The result is empty if there were too many messages.
  std::string simulate(const Case& what) const {
    const Cluster& cluster = what.job->cluster();
    const sim::CollectiveStep step =
        step_of(cluster, what.job->placement(), study_, what.size, *what.algorithm);
    try {
      return condense(cluster, sim::predict(cluster, what.job->placement(), {step}, what.options),
                      what.with_link_loads);
    } catch (const sim::TooManyMessages&) {
      return "";
    } catch (const CommunicationError& error) {
      throw CommunicationError(
          fmt::format("{} at {}: {}", step.choice.text(), to_string(what.size), error.what()));
    }
  }

  void keep(const Case& what, std::string_view condensed) const {
    if (condensed.empty()) {
      const double load = std::ceil(sim::load_of(what.options.expected));
      const bool helps = load > static_cast<double>(what.options.max_unsampled_messages);
      what.algorithm->skip =
          too_many_messages(what.options, helps ? std::optional{load} : std::nullopt);
      return;
    }
    Prediction& prediction =
        what.algorithm->prediction.emplace(expand(what.job->cluster(), condensed));
    if (what.size.value == 0) return;
    prediction.algbw = what.size / prediction.seconds;
    prediction.busbw = detail::bus_factor(study_.collective, what.job->ranks()) * prediction.algbw;
  }

  const CollectiveStudy& study_;
  const StudyOptions& options_;
  std::shared_ptr<const selection::Tuning> tuning_;
  std::vector<Case> cases_;
};

}  // namespace

Cost stated_cost(const Choice& choice, const Shape& shape) {
  return choice.algorithm().cost == nullptr ? Cost{} : choice.algorithm().cost(shape, choice);
}

sim::CollectiveStep step_of(const Cluster& cluster, const topology::Placement& placement,
                            const CollectiveStudy& study, Bytes size,
                            const AlgorithmResult& algorithm) {
  std::string choice = algorithm.chosen.empty() ? algorithm.name : algorithm.chosen;
  std::optional<topology::NcclTiming> timing;
  if (const auto request = topology::NcclRequest::parse(algorithm.name)) {
    const topology::NcclPlan plan =
        topology::plan_nccl(cluster, placement.locations, study.collective, size, *request);
    choice = plan.choice;
    timing = plan.timing;
  }
  const Element element = element_of(study);
  return {Choice{study.collective, choice}, size.value / element.size, element, study.root, timing};
}

}  // namespace tutti::scenarios

namespace tutti {

std::vector<std::vector<SizeResult>> predict(std::span<const PlacedJob> jobs,
                                             const CollectiveStudy& study,
                                             const StudyOptions& options) {
  std::vector<std::vector<SizeResult>> results;
  for (const PlacedJob& job : jobs) results.push_back(scenarios::empty_results(job, study));
  scenarios::Predictor predictor{study, options};
  for (std::size_t i = 0; i < jobs.size(); ++i) predictor.plan(jobs[i], results[i]);
  predictor.run();
  return results;
}

std::vector<SizeResult> predict(const PlacedJob& job, const CollectiveStudy& study,
                                const StudyOptions& options) {
  return std::move(predict(std::span{&job, 1}, study, options).front());
}

}  // namespace tutti
