// One dense layer of a small network, for the pipeline example.
#pragma once

#include <array>
#include <cmath>

inline constexpr std::size_t width = 16;
using Activations = std::array<double, width>;

struct Layer {
  /// Near the identity, and different for each `index`.
  explicit Layer(int index) {
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] =
          (i % (width + 1) == 0 ? 1 : 0) + (0.1 * std::sin(static_cast<double>(i * i) + index));
  }

  Activations forward(const Activations& in) const {
    Activations out{};
    for (std::size_t i = 0; i < weights.size(); ++i) out[i / width] += weights[i] * in[i % width];
    for (double& value : out) value = std::tanh(value);
    return out;
  }

  /// Adds to the gradient, and gives the error at the input from that at the output.
  Activations backward(const Activations& in, const Activations& out, const Activations& error) {
    Activations before{};
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double slope = error[i / width] * (1 - (out[i / width] * out[i / width]));
      gradient[i] += slope * in[i % width];
      before[i % width] += slope * weights[i];
    }
    return before;
  }

  void descend(double rate) {
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] -= rate * gradient[i];
    gradient = {};
  }

  std::array<double, width * width> weights{};
  std::array<double, width * width> gradient{};
};
