#include "scenarios/measure/calibration/least_squares.hpp"

#include <cminpack.h>

#include <array>
#include <cmath>
#include <numeric>

namespace tutti::scenarios {

LeastSquares least_squares(
    const std::vector<double>& start, std::size_t count,
    const std::function<void(std::span<const double>, std::span<double>)>& fill) {
  // MINPACK's differences and its first step are relative to the coordinates, so they are kept away
  // from zero.
  constexpr double offset = 100;
  const std::size_t size = start.size();
  std::vector<double> shifted(size, offset);
  LeastSquares best{start, {}};
  std::function<void(const double*, double*)> evaluate = [&](const double* at, double* residuals) {
    for (std::size_t i = 0; i < size; ++i) best.point[i] = start[i] + at[i] - offset;
    fill(best.point, {residuals, count});
  };
  const auto callback = [](void* function, int /*m*/, int /*n*/, const double* at,
                           double* residuals, int /*flag*/) {
    (*static_cast<decltype(evaluate)*>(function))(at, residuals);
    return 0;
  };

  const auto m = static_cast<int>(count);
  const auto n = static_cast<int>(size);
  std::vector<double> residuals(count);
  std::vector<double> jacobian(count * size);
  std::vector<double> scales(size, 1);
  std::vector<int> pivots(size);
  std::array<std::vector<double>, 5> work;
  work.fill(std::vector<double>(count));
  int evaluations = 0;
  lmdif(callback, &evaluate, m, n, shifted.data(), residuals.data(), /*ftol=*/1e-7, /*xtol=*/1e-9,
        /*gtol=*/0, /*maxfev=*/300 * (n + 1), /*epsfcn=*/0, scales.data(), /*mode=*/2,
        /*factor=*/0.2 / offset, /*nprint=*/0, &evaluations, jacobian.data(), m, pivots.data(),
        work[0].data(), work[1].data(), work[2].data(), work[3].data(), work[4].data());

  evaluate(shifted.data(), residuals.data());
  best.sum_of_squares =
      std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  covar(n, jacobian.data(), m, pivots.data(), /*tol=*/1e-12, work[0].data());
  for (std::size_t i = 0; i < size; ++i)
    best.deviations.push_back(std::sqrt(jacobian[i + (i * count)]));
  return best;
}

}  // namespace tutti::scenarios
