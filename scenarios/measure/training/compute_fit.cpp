#include "scenarios/measure/training/compute_fit.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/measure/calibration/least_squares.hpp"
#include "scenarios/spec/training/closed_form.hpp"
#include "scenarios/spec/training/compute.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {
namespace {

using topology::ComputeModel;

// The time of one layout differs by about this fraction between releases of its framework.
constexpr double step_noise = 0.05;

struct ComputeUnknown {
  const char* key;
  double ComputeModel::* share;  ///< null for the launch time
  double spread;                 ///< the standard deviation of the prior on its logarithm

  double& in(ComputeModel& model) const {
    return share != nullptr ? model.*share : model.launch.value;
  }
};

constexpr auto compute_unknowns =
    std::to_array<ComputeUnknown>({{"matmul", &ComputeModel::matmul, 0.2},
                                   {"fp8", &ComputeModel::fp8, 0.3},
                                   {"flash", &ComputeModel::flash, 0.3},
                                   {"cudnn", &ComputeModel::cudnn, 0.3},
                                   {"memory", &ComputeModel::memory, 0.3},
                                   {"launch", nullptr, 1}});

// The signed root of the soft L1 loss, which is quadratic near 0 and linear far from it.
double softened(double deviations) {
  return deviations * std::sqrt(2 / (1 + std::hypot(1.0, deviations)));
}

class ComputeFitter {
 public:
  explicit ComputeFitter(std::vector<ComparedStep> steps)
      : steps_(std::move(steps)),
        gpu_(topology::host_model(steps_.front().job.cluster()).gpus),
        start_(compute_model_of(gpu_)) {}

  ComputeFit fit() const {
    // The launch time changes nothing until it exceeds a layer's compute, so it gets two starts.
    const std::vector<double> origin(compute_unknowns.size());
    std::vector<double> slow_launch = origin;
    slow_launch.back() = 1;
    const LeastSquares best =
        std::min(solve(origin), solve(slow_launch), [](const auto& one, const auto& other) {
          return one.sum_of_squares < other.sum_of_squares;
        });
    ComputeFit result{{}, with_times(origin), with_times(best.point)};
    ComputeModel fitted = model_at(best.point);
    for (std::size_t i = 0; i < compute_unknowns.size(); ++i) {
      const ComputeUnknown& unknown = compute_unknowns[i];
      if (!matters(best.point, i)) continue;
      result.values.push_back(
          {.key = std::string{"host.gpu_compute."} + unknown.key,
           .unit = unknown.share != nullptr ? Unknown::Unit::fraction : Unknown::Unit::time,
           .knot{},
           .value = unknown.in(fitted),
           .uncertainty = std::exp(best.deviations[i]),
           .determined = best.deviations[i] < 0.75 * unknown.spread});
    }
    return result;
  }

 private:
  // A point holds the logarithm of each value over its start.
  ComputeModel model_at(std::span<const double> point) const {
    ComputeModel model = start_;
    for (std::size_t i = 0; i < point.size(); ++i) {
      double& value = compute_unknowns[i].in(model);
      value = std::clamp(value * std::exp(point[i]), 1e-9, 1.0);
    }
    return model;
  }

  std::vector<Seconds> times_at(std::span<const double> point) const {
    topology::GpuModel gpu = gpu_;
    gpu.compute = model_at(point);
    std::vector<Seconds> times;
    for (const ComparedStep& each : steps_)
      times.push_back(closed_form_time(each.step.value().training, each.job, gpu, Outlook::likely));
    return times;
  }

  std::vector<ComparedStep> with_times(std::span<const double> point) const {
    std::vector<ComparedStep> steps = steps_;
    const std::vector<Seconds> times = times_at(point);
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i].predicted = times[i];
    return steps;
  }

  bool matters(const std::vector<double>& point, std::size_t index) const {
    std::vector<double> reset = point;
    reset[index] = 0;
    std::vector<double> lower = point;
    lower[index] -= 0.1;
    const std::vector<Seconds> times = times_at(point);
    return times != times_at(reset) || times != times_at(lower);
  }

  LeastSquares solve(const std::vector<double>& from) const {
    const auto fill = [&](std::span<const double> point, std::span<double> residuals) {
      const std::vector<Seconds> times = times_at(point);
      for (std::size_t i = 0; i < times.size(); ++i) {
        residuals[i] =
            softened(std::log(times[i] / steps_[i].measured->seconds.value()) / step_noise);
      }
      for (std::size_t i = 0; i < point.size(); ++i)
        residuals[times.size() + i] = point[i] / compute_unknowns[i].spread;
    };
    return least_squares(from, steps_.size() + from.size(), fill);
  }

  std::vector<ComparedStep> steps_;
  topology::GpuModel gpu_;
  ComputeModel start_;
};

}  // namespace

ComputeFit fit_compute(const std::vector<ComparedStep>& steps) {
  std::vector<ComparedStep> usable;
  for (const ComparedStep& each : steps) {
    if (each.step && each.measured->seconds && each.step->training.gpu_flops == 0)
      usable.push_back(each);
  }
  if (usable.empty()) {
    throw InputError(
        "there is nothing to fit: a step needs a time in 'seconds', and must not state "
        "'gpu_flops'");
  }
  return ComputeFitter{std::move(usable)}.fit();
}

}  // namespace tutti::scenarios
