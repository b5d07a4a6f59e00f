// Simulations are slow, and predictions nearly linear in the costs. So each round measures their
// slopes by simulation, minimises the loss of the linear model, and simulates the result.
#include "scenarios/measure/calibration/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "scenarios/measure/calibration/least_squares.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

// The noise of a measurement, as a logarithm. The loss of a larger error grows only linearly.
constexpr double measuring_noise = 0.1;
constexpr int max_rounds = 8;
constexpr int max_halvings = 3;

using Logarithms = std::vector<double>;

// The root of the soft L1 loss, with the error's sign.
double robust(double error) { return error * std::sqrt(2 / (std::sqrt(1 + (error * error)) + 1)); }

class Fitter {
 public:
  Fitter(const Cluster& start, const std::vector<Observation>& observations, FitScope scope,
         const StudyOptions& options)
      : start_(start),
        observations_(observations),
        batches_(options),
        unknowns_(unknowns_of(start.topology(), observations, scope)) {
    for (const Unknown& unknown : unknowns_) prior_.push_back(std::log(unknown.cost));
  }

  ClusterFit fit() {
    ClusterFit result;
    Logarithms point = prior_;
    std::vector<Seconds> times = predict(cluster_at(point), /*rough=*/true);
    result.loss = loss_of(point, times);
    LeastSquares step;
    for (int round = 0; round < max_rounds; ++round) {
      measure_slopes(point, times);
      step = minimise(point, times);
      const double loss_before = result.loss;
      Logarithms next = step.point;
      for (int halving = 0; halving <= max_halvings && result.loss == loss_before; ++halving) {
        const std::vector<Seconds> next_times = predict(cluster_at(next), /*rough=*/true);
        if (const double loss = loss_of(next, next_times); loss < result.loss)
          std::tie(point, times, result.loss) = std::tuple{next, next_times, loss};
        for (std::size_t k = 0; k < next.size(); ++k) next[k] = std::midpoint(next[k], point[k]);
      }
      if (result.loss > 0.98 * loss_before) break;
    }
    result.values = values_at(point, step.deviations, times);
    result.predicted = predict(cluster_at(point), /*rough=*/false);
    return result;
  }

 private:
  double cost_at(std::span<const double> point, std::size_t k) const {
    return std::max(std::exp(point[k]), unknowns_[k].least_cost);
  }
  bool follows_knot(std::size_t k) const {
    return k > 0 && unknowns_[k].knot && unknowns_[k - 1].key == unknowns_[k].key;
  }

  Cluster cluster_at(const Logarithms& point) const {
    std::vector<Unknown> values = unknowns_;
    for (std::size_t k = 0; k < values.size(); ++k) values[k].cost = cost_at(point, k);
    return with_values(start_.topology(), values);
  }

  /// `work(i)` for each observation, in workers that take several each. `portion` is as in Stages.
  std::vector<std::vector<double>> for_each_observation(
      double portion, const std::function<std::vector<double>(std::size_t)>& work) {
    const std::size_t pieces = std::min<std::size_t>(observations_.size(), 16);
    std::vector<std::vector<double>> results(observations_.size());
    run_simulations(
        "fit", std::vector<double>(pieces, 1), batches_.next(portion),
        [&](std::size_t piece) {
          std::vector<std::vector<double>> some;
          for (std::size_t i = piece; i < results.size(); i += pieces) some.push_back(work(i));
          return some;
        },
        [&](std::size_t piece, std::vector<std::vector<double>> some) {
          for (std::size_t k = 0; k < some.size(); ++k)
            results[piece + (k * pieces)] = std::move(some[k]);
        });
    return results;
  }

  std::vector<Seconds> predict(const Cluster& cluster, bool rough) {
    std::vector<Seconds> times;
    for (const auto& time : for_each_observation(rough ? 0.03 : 0.15, [&](std::size_t i) {
           return std::vector{observations_[i].predict(cluster, rough).value};
         }))
      times.push_back({time.at(0)});
    return times;
  }

  // An overhead may be too small to affect its message's time. Returns one that is large enough.
  double notable_cost(std::size_t k) const {
    constexpr double fast_copy = 100e9;
    const Unknown& unknown = unknowns_[k];
    return unknown.knot && unknown.unit == Unknown::Unit::time
               ? static_cast<double>(unknown.knot->value) / fast_copy
               : 0;
  }

  void measure_slopes(const Logarithms& point, const std::vector<Seconds>& times) {
    slopes_ = for_each_observation(0.2, [&](std::size_t i) {
      std::vector<double> slopes(point.size());
      for (std::size_t k = 0; k < point.size(); ++k) {
        if (!unknowns_[k].may_affect(observations_[i])) continue;
        const double change = 0.1 * std::max(cost_at(point, k), notable_cost(k));
        Logarithms moved = point;
        moved[k] = std::log(cost_at(point, k) + change);
        const Seconds added =
            observations_[i].predict(cluster_at(moved), /*rough=*/true) - times[i];
        if (added > 1e-6 * times[i]) slopes[k] = added.value / change;
      }
      return slopes;
    });
  }

  void fill_residuals(std::span<const double> point, const std::vector<Seconds>& times,
                      std::span<double> residuals) const {
    for (std::size_t k = 0; k < point.size(); ++k) {
      const double expected =
          follows_knot(k) ? point[k - 1] + prior_[k] - prior_[k - 1] : prior_[k];
      residuals[k] = (point[k] - expected) / unknowns_[k].spread;
    }
    for (std::size_t i = 0; i < times.size(); ++i) {
      const Observation& each = observations_[i];
      residuals[point.size() + i] =
          std::sqrt(each.weight) *
          robust(std::log(std::max(times[i] / each.measured, 1e-9)) / measuring_noise);
    }
  }

  double loss_of(const Logarithms& point, const std::vector<Seconds>& times) const {
    std::vector<double> residuals(point.size() + times.size());
    fill_residuals(point, times, residuals);
    return std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  }

  LeastSquares minimise(const Logarithms& from, const std::vector<Seconds>& times) const {
    const auto fill = [&](std::span<const double> point, std::span<double> residuals) {
      std::vector<double> changes(point.size());
      for (std::size_t k = 0; k < point.size(); ++k)
        changes[k] = cost_at(point, k) - cost_at(from, k);
      std::vector<Seconds> linear = times;
      for (std::size_t i = 0; i < times.size(); ++i)
        linear[i].value =
            std::inner_product(changes.begin(), changes.end(), slopes_[i].begin(), times[i].value);
      fill_residuals(point, linear, residuals);
    };
    // The loss is flat in a cost that is nearly zero, so a second search starts with those raised.
    Logarithms raised = from;
    for (std::size_t k = 0; k < raised.size(); ++k)
      raised[k] = std::log(std::max(cost_at(from, k), notable_cost(k)));
    const std::size_t count = from.size() + times.size();
    return std::ranges::min(least_squares(from, count, fill), least_squares(raised, count, fill),
                            {}, &LeastSquares::sum_of_squares);
  }

  std::vector<FittedValue> values_at(const Logarithms& point, const std::vector<double>& deviations,
                                     const std::vector<Seconds>& times) const {
    // A value is determined if it is known within a factor of 1.5, and better than before.
    const double max_deviation = std::log(1.5);
    constexpr double least_share = 0.002;
    const Cluster fitted = cluster_at(point);
    std::set<std::string> influential;
    std::vector<FittedValue> values;
    for (std::size_t k = 0; k < point.size(); ++k) {
      Unknown unknown = unknowns_[k];
      unknown.cost = cost_at(point, k);
      double share = 0;
      for (std::size_t i = 0; i < times.size(); ++i)
        share = std::max(share, slopes_[i][k] * unknown.cost / times[i].value);
      if (share > least_share || std::abs(point[k] - prior_[k]) > 0.01)
        influential.insert(unknown.key);
      values.push_back({unknown.key, unknown.unit, unknown.knot,
                        unknown.get ? unknown.get(fitted.topology()) : unknown.value(),
                        std::exp(deviations[k]),
                        deviations[k] < std::min(max_deviation, unknown.spread / 2)});
    }
    std::erase_if(values,
                  [&](const FittedValue& value) { return !influential.contains(value.key); });
    return values;
  }

  const Cluster& start_;
  const std::vector<Observation>& observations_;
  Stages batches_;
  std::vector<Unknown> unknowns_;
  Logarithms prior_;
  // By observation and unknown: seconds for each unit of cost.
  std::vector<std::vector<double>> slopes_;
};

}  // namespace

ClusterFit fit_cluster(const Cluster& start, const std::vector<Observation>& observations,
                       FitScope scope, const StudyOptions& options) {
  if (observations.size() > max_observations) {
    throw InputError(fmt::format("there are {} cases to fit, and the limit is {}",
                                 observations.size(), max_observations));
  }
  return Fitter{start, observations, scope, options}.fit();
}

}  // namespace tutti::scenarios
