// From values to pixels and colours.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tutti::scenarios {

/// Bytes and seconds are on logarithmic scales, and so are ratios unless all are near 1.
enum class Axis : std::uint8_t { bytes, seconds, ratio, bandwidth, percent };

bool can_show(Axis axis, double value);
std::string text_of(Axis axis, double value);

/// Maps values to pixels, over a range that ends at round values.
class Scale {
 public:
  Scale(Axis axis, double least, double most, double first_pixel, double last_pixel);

  double pixel(double value) const;
  std::vector<double> ticks() const;

 private:
  double base() const { return axis_ == Axis::seconds ? 10 : 2; }
  double position_of(double value) const;
  double step_for(double span) const;

  Axis axis_;
  bool logarithmic_;
  double first_pixel_;
  double last_pixel_;
  double low_ = 0;
  double high_ = 0;
  double step_ = 0;
};

inline constexpr std::size_t colour_count = 12;
/// For algorithms and steps. The colours repeat after `colour_count`.
std::string_view nth_colour(std::size_t index);
/// For placements and variants. The first few differ from the first few of nth_colour.
std::string_view setting_colour(std::size_t index);
/// From pale grey at 0 through amber to dark red at 1.
std::string heat_colour(double heat);

}  // namespace tutti::scenarios
