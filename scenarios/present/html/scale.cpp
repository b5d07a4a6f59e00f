#include "scenarios/present/html/scale.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "scenarios/present/format/words.hpp"

namespace tutti::scenarios {
namespace {

constexpr double slack = 1e-9;

constexpr auto palette = std::to_array<std::string_view>(
    {"#2563c9", "#1a9a5c", "#cf3447", "#8250c4", "#b88a00", "#56707a", "#1f3566", "#e0700f",
     "#0f96ad", "#d1489e", "#8a8f12", "#8c5a3c"});
static_assert(palette.size() == colour_count);

bool is_linear(Axis axis) { return axis == Axis::bandwidth || axis == Axis::percent; }

}  // namespace

bool can_show(Axis axis, double value) {
  return std::isfinite(value) && (value > 0 || is_linear(axis));
}

std::string text_of(Axis axis, double value) {
  switch (axis) {
    case Axis::bytes: return to_string(Bytes{static_cast<std::uint64_t>(std::llround(value))});
    case Axis::seconds: return to_string(Seconds{value});
    case Axis::ratio: return value < 100 ? fmt::format("{:.3g}×", value) : times(value);
    case Axis::bandwidth: return to_string(Bandwidth{value});
    case Axis::percent: break;
  }
  return fmt::format("{:.3g}%", 100 * value);
}

Scale::Scale(Axis axis, double least, double most, double first_pixel, double last_pixel)
    : axis_(axis),
      logarithmic_(axis == Axis::ratio ? least < 0.5 || most > 2 : !is_linear(axis)),
      first_pixel_(first_pixel),
      last_pixel_(last_pixel) {
  // A narrower range would exaggerate tiny differences.
  constexpr double least_ratio_span = 0.1;
  if (axis == Axis::ratio) most = std::max(most, least + least_ratio_span);
  low_ = is_linear(axis) ? std::min(least, 0.0) : position_of(least);
  high_ = position_of(most);
  step_ = step_for(high_ - low_);
  const double rounding = logarithmic_ ? 1 : step_;
  low_ = rounding * std::floor((low_ / rounding) + slack);
  high_ = std::max(low_ + rounding, rounding * std::ceil((high_ / rounding) - slack));
}

double Scale::pixel(double value) const {
  return std::lerp(first_pixel_, last_pixel_, (position_of(value) - low_) / (high_ - low_));
}

std::vector<double> Scale::ticks() const {
  // Ticks of sizes start at the lower end. Other ticks are multiples of the step.
  const double first = axis_ == Axis::bytes ? low_ : step_ * std::ceil((low_ / step_) - slack);
  std::vector<double> values;
  for (int i = 0; first + (i * step_) < high_ + (step_ / 100); ++i) {
    const double position = first + (i * step_);
    values.push_back(logarithmic_ ? std::pow(base(), position) : position);
  }
  return values;
}

double Scale::position_of(double value) const {
  return logarithmic_ ? std::log(value) / std::log(base()) : value;
}

double Scale::step_for(double span) const {
  constexpr double max_steps = 6;
  if (logarithmic_) return std::max(1.0, std::ceil((span / max_steps) - slack));
  if (span <= 0) return 1;
  const double power = std::pow(10, std::floor(std::log10(span / max_steps)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power * max_steps >= span) return multiple * power;
  }
  return 10 * power;
}

std::string_view nth_colour(std::size_t index) { return palette[index % palette.size()]; }

std::string_view setting_colour(std::size_t index) {
  return nth_colour(index + (palette.size() / 2));
}

std::string heat_colour(double heat) {
  static constexpr std::array<std::array<double, 3>, 5> stops{
      {{221, 226, 234}, {242, 212, 115}, {240, 160, 60}, {215, 80, 35}, {140, 15, 50}}};
  const double at = std::clamp(heat, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(at), stops.size() - 2);
  std::string colour = "#";
  for (std::size_t part = 0; part < 3; ++part) {
    const double mixed =
        std::lerp(stops[below][part], stops[below + 1][part], at - static_cast<double>(below));
    colour += fmt::format("{:02x}", std::lround(mixed));
  }
  return colour;
}

}  // namespace tutti::scenarios
