// The few shapes that charts are drawn with. Text is escaped.
#pragma once

#include <string>

#include "scenarios/present/html/charts.hpp"

namespace tutti::scenarios {

class Svg {
 public:
  static constexpr double half_width = 546;
  static constexpr double full_width = 1120;
  static constexpr double letter_width = 7;

  enum class Anchor : std::uint8_t { start, middle, end };

  /// `at` is on the middle of the letters' height.
  void text(Point at, std::string_view words, Anchor anchor = Anchor::middle,
            bool on_colour = false);
  void grid_line(Point from, Point to);
  /// A tip appears under the pointer.
  void path(std::string_view outline, std::string_view colour, double width, std::string_view tip,
            bool dashed = false);
  void box(Point corner, Point size, std::string_view colour, std::string_view tip);
  void dot(Point centre, double radius, std::string_view colour, std::string_view tip);

  std::string finish(double width, double height) const;

 private:
  std::string body_;
};

/// `12.5,40.0`, for outlines.
std::string coordinates(Point point);

/// Cut to what fits in `width`.
std::string shortened(std::string_view text, double width);

}  // namespace tutti::scenarios
