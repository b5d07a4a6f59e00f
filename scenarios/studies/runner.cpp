#include "scenarios/studies/runner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include "algorithms/base/text.hpp"
#include "algorithms/distributed/distributed.hpp"
#include "algorithms/selection/tuning.hpp"
#include "scenarios/studies/keys.hpp"
#include "scenarios/studies/pace.hpp"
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
  const sim::Plan plan = resolve(what.jobs, tuning, what.group);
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
// shuffled, so that the time taken so far predicts the time that is left.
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

std::string key_of_case(WorkKeys& keys, const Case& what) {
  std::vector<std::string> jobs;
  for (const WorkloadJob& job : what.jobs) jobs.push_back(keys.digest_of(job));
  return keys.key(jobs, what.with_link_loads, what.with_trace);
}

// The pieces that have each distinct key, in the order of the first of them.
std::vector<std::vector<std::size_t>> equal_pieces(std::size_t count,
                                                   const std::vector<std::string>& keys) {
  std::vector<std::vector<std::size_t>> sets;
  std::unordered_map<std::string_view, std::size_t> set_of_key;
  for (std::size_t piece = 0; piece < count; ++piece) {
    const std::size_t set =
        keys.empty() ? piece : set_of_key.try_emplace(keys[piece], sets.size()).first->second;
    if (set == sets.size()) sets.emplace_back();
    sets[set].push_back(piece);
  }
  return sets;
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

void run_weighted_batch(std::string_view task, const std::vector<double>& weights,
                        const StudyOptions& options, const detail::Batch& batch,
                        const std::vector<std::string>& keys) {
  if (options.stopped()) return;
  const std::vector<std::vector<std::size_t>> sets = equal_pieces(batch.count, keys);
  std::vector<double> distinct_weights;
  for (const std::vector<std::size_t>& set : sets) distinct_weights.push_back(weights[set.front()]);
  BatchPace pace{std::move(distinct_weights)};
  const auto start = std::chrono::steady_clock::now();
  StudyProgress progress{.task = task, .total = sets.size()};
  const auto count = [&](std::size_t i) {
    ++progress.finished;
    pace.finish(i);
  };
  detail::Batch distinct{.count = sets.size(),
                         .jobs = batch.jobs,
                         .work = [&](std::size_t i) { return batch.work(sets[i].front()); },
                         .done =
                             [&](std::size_t i, const std::string& result) {
                               count(i);
                               for (const std::size_t piece : sets[i]) batch.done(piece, result);
                             }};
  distinct.died = [&](std::size_t i, const detail::WorkerDied& death) {
    // A signal that stops the study may reach the workers too.
    if (options.stopped()) return;
    if (!batch.died) throw death;
    count(i);
    ++progress.failed;
    for (const std::size_t piece : sets[i]) batch.died(piece, death);
  };
  distinct.stop = [&](std::span<const detail::WorkerProgress> running) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    progress.share = pace.share({elapsed.count()}, running);
    if (options.on_progress) options.on_progress(progress);
    return options.stopped();
  };
  if (options.cache && !keys.empty()) {
    distinct.find = [&](std::size_t i) { return options.cache->find(keys[sets[i].front()]); };
    distinct.store = [&](std::size_t i, const std::string& result) {
      options.cache->store(keys[sets[i].front()], result);
    };
  }
  sim::Solver::expect_workers(sets.size());
  detail::run_batch(distinct, keys.empty() ? std::nullopt : options.distributed,
                    detail::stable_hash(detail::joined(keys, "")));
  distinct.stop({});
}

std::vector<CaseOutcome> predict_cases(std::string_view task, const std::vector<Case>& cases,
                                       const StudyOptions& options) {
  const auto tuning = tuning_of(options);
  const std::vector<std::size_t> order = order_of(cases);
  std::vector<double> weights;
  WorkKeys maker{"case", options};
  std::vector<std::string> keys;
  for (const std::size_t i : order) {
    weights.push_back(cases[i].weight);
    keys.push_back(key_of_case(maker, cases[i]));
  }

  std::vector<CaseOutcome> outcomes(cases.size());
  run_simulations(
      task, weights, options,
      [&](std::size_t i) { return predict_case(cases[order[i]], options, tuning.get()); },
      [&](std::size_t i, CaseOutcome outcome) { outcomes[order[i]] = std::move(outcome); },
      [&](std::size_t i, const detail::WorkerDied& death) {
        outcomes[order[i]].skip = skip_for(death);
      },
      keys);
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
