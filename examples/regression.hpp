// A small logistic regression on made-up points, for the training examples.
#pragma once

#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <tutti/communicator.hpp>
#include <vector>

using Vector = std::array<double, 3>;

struct Sample {
  Vector x;
  double label;
};

inline constexpr int all_samples = 1200;

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// This rank's share of points in a square, labelled by their side of a line.
inline std::vector<Sample> my_samples(const tutti::Communicator& world) {
  std::minstd_rand random{1};
  const auto coordinate = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  std::vector<Sample> samples;
  for (int i = 0; i < all_samples; ++i) {
    const Vector x{coordinate(), coordinate(), 1};
    if (i % world.size() == world.rank())
      samples.push_back({x, dot(x, {2, -3, 0.5}) > 0 ? 1.0 : 0.0});
  }
  return samples;
}

/// These samples' part of the mean gradient of the loss.
inline Vector gradient_at(const Vector& weights, const std::vector<Sample>& samples) {
  Vector gradient{};
  for (const auto& [x, label] : samples) {
    const double error = 1 / (1 + std::exp(-dot(weights, x))) - label;
    for (std::size_t i = 0; i < x.size(); ++i) gradient[i] += error * x[i] / all_samples;
  }
  return gradient;
}

inline void descend(Vector& weights, const Vector& gradient) {
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] -= gradient[i];
}

inline void report(const tutti::Communicator& world, const Vector& weights,
                   const std::vector<Sample>& samples) {
  int right = 0;
  for (const auto& [x, label] : samples) right += (dot(weights, x) > 0) == (label > 0) ? 1 : 0;
  world.reduce(right, tutti::sum, 0);
  if (world.rank() != 0) return;
  std::printf("weights %.6f %.6f %.6f, %d of %d right\n", weights[0], weights[1], weights[2], right,
              all_samples);
}
