// Levenberg-Marquardt, by MINPACK.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace tutti::scenarios {

struct LeastSquares {
  std::vector<double> point;
  std::vector<double> deviations;  ///< of each coordinate, if each residual has a deviation of 1
  double sum_of_squares = 0;
};

/// `fill(point, residuals)` gives `count` residuals, at least as many as there are coordinates. The
/// coordinates should be scaled so that 1 is a long step.
LeastSquares least_squares(
    const std::vector<double>& start, std::size_t count,
    const std::function<void(std::span<const double>, std::span<double>)>& fill);

}  // namespace tutti::scenarios
