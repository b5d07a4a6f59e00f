#include "scenarios/studies/runner.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "algorithms/selection/tuning.hpp"
#include "scenarios/studies/resolve.hpp"

namespace tutti::scenarios {
namespace {

// A rank takes about 5 KB, so a larger job has to be asked for.
constexpr Rank max_ranks_by_default = 1 << 21;

std::vector<float> link_loads(const sim::Run& run) {
  std::vector<float> loads = run.carried.link_seconds;
  for (float& load : loads) load = load > 0 ? static_cast<float>(load / run.seconds.value) : 0;
  return loads;
}

// In a worker.
CaseOutcome predict_case(const Case& what, const StudyOptions& options,
                         const selection::Tuning* tuning) {
  const sim::Plan plan = resolve(what.jobs, tuning);
  const std::uint64_t limit = message_limit(options, plan.ranks());
  sim::PredictOptions how{
      .exact = options.exact, .max_unsampled_messages = limit, .trace = what.with_trace};
  if (options.max_messages || plan.ranks() > max_ranks_by_default) how.max_messages = limit;
  try {
    sim::Run run = sim::predict(plan, how);
    if (what.with_link_loads) run.link_loads = link_loads(run);
    return {.result = std::move(run)};
  } catch (const sim::TooManyMessages&) {
    return {.skip = too_many_messages(limit, std::ceil(sim::load_of(plan.stated)))};
  } catch (const CommunicationError& error) {
    if (what.jobs.size() > 1) throw;
    throw CommunicationError(what.jobs.front().name + ": " + error.what());
  }
}

// The quickest cases come first, so that an interruption leaves the most results. The others are
// mixed, so that the time which some have taken says how long the rest will take.
std::vector<std::size_t> order_of(const std::vector<Case>& cases) {
  constexpr double quick_share = 0.05;
  std::vector<std::size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return cases[i].weight; });
  double left = 0;
  for (const Case& each : cases) left += quick_share * each.weight;
  const auto others =
      std::ranges::find_if(order, [&](std::size_t i) { return (left -= cases[i].weight) < 0; });
  std::ranges::sort(others, order.end(), {}, [](std::size_t i) {
    return std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
  });
  return order;
}

}  // namespace

StudyOptions Stages::next(double portion) {
  const double first = done_;
  const double length = (1 - done_) * portion;
  done_ += length;
  StudyOptions part = whole_;
  if (!whole_.on_progress) return part;
  part.on_progress = [first, length, report = whole_.on_progress](StudyProgress progress) {
    progress.share = first + (length * progress.share);
    report(progress);
  };
  return part;
}

std::vector<CaseOutcome> predict_cases(std::string_view task, const std::vector<Case>& cases,
                                       const StudyOptions& options) {
  const auto tuning = tuning_of(options);
  const std::vector<std::size_t> order = order_of(cases);
  std::vector<double> weights;
  for (const std::size_t i : order) weights.push_back(cases[i].weight);

  std::vector<CaseOutcome> outcomes(cases.size());
  run_simulations(
      task, weights, options,
      [&](std::size_t i) { return predict_case(cases[order[i]], options, tuning.get()); },
      [&](std::size_t i, CaseOutcome outcome) { outcomes[order[i]] = std::move(outcome); },
      [&](std::size_t i, const detail::WorkerDied& death) {
        outcomes[order[i]].skip = skip_for(death);
      });
  return outcomes;
}

std::shared_ptr<const selection::Tuning> tuning_of(const StudyOptions& options) {
  return options.tuning ? options.tuning->entries() : selection::Tuning::from_environment();
}

std::uint64_t message_limit(const StudyOptions& options, Rank ranks) {
  if (options.max_messages) return *options.max_messages;
  if (ranks > max_ranks_by_default) return max_ranks_by_default;
  // About ten seconds' worth where no link is shared, and enough for any algorithm whose rounds
  // grow with the logarithm of the ranks.
  return std::max<std::uint64_t>(25'000'000, std::uint64_t{256} * ranks);
}

Skip too_many_messages(std::uint64_t limit, double load) {
  Skip skip{.cause = Skip::Cause::too_many_messages, .limit = limit};
  if (load > static_cast<double>(limit) && load < 0x1p63)
    skip.needed = static_cast<std::uint64_t>(load);
  return skip;
}

Skip skip_for(const detail::WorkerDied& death) {
  return {.cause = Skip::Cause::worker_died, .refusal = death.what()};
}

}  // namespace tutti::scenarios
