// The few shapes that pictures are drawn with. Text is escaped.
#pragma once

#include <cstdint>
#include <string>

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

inline constexpr double half_width = 546;
inline constexpr double full_width = 1120;

namespace colours {
inline constexpr std::string_view ink = "#1d2430";
inline constexpr std::string_view muted = "#5a6577";
inline constexpr std::string_view reference = "#8791a1";
inline constexpr std::string_view faint = "#c3cad6";
inline constexpr std::string_view grid = "#e6eaf0";
inline constexpr std::string_view paper = "#fff";
}  // namespace colours

struct Point {
  double x = 0;
  double y = 0;
};

/// Whether this byte of UTF-8 is not the first of its letter, so that text must not be cut there.
inline bool continues_letter(char byte) { return (byte & 0xc0) == 0x80; }

enum class Anchor : std::uint8_t { start, middle, end };

struct Lettering {
  Anchor anchor = Anchor::middle;
  std::string_view colour = colours::muted;
  double size = 12;
  bool bold = false;
  double angle = 0;  ///< in degrees, clockwise

  /// An estimate, on the wide side.
  double width_of(std::string_view text) const;
  std::string shortened(std::string_view text, double width) const;
};

struct Pen {
  std::string_view colour;
  double width = 1;
  std::string_view dashes{};  ///< as in `5 4`
};

/// A shape's `tip` is its tooltip.
class Svg {
 public:
  /// `at` is on the middle of the letters' height.
  void text(Point at, std::string_view words, const Lettering& lettering = {});
  void path(std::string_view outline, const Pen& pen, std::string_view tip = {});
  void box(Point corner, Point size, std::string_view colour, std::string_view tip = {});
  void dot(Point centre, double radius, std::string_view colour, std::string_view tip = {});
  void append(const Svg& above) { shapes_ += above.shapes_; }

  Picture finish(double width, double height) const { return {width, height, shapes_}; }

 private:
  void add(std::string_view tag, std::string_view attributes, std::string_view tip);

  std::string shapes_;
};

/// Outlines for Svg::path.
std::string line(Point from, Point to);
std::string curve(Point from, Point bend, Point to);
std::string polyline(const std::vector<Point>& points);

struct LegendEntry {
  std::string name;
  Pen pen;
};

/// In as many lines as it needs, from `corner` to `right`. Returns the y of its lower edge.
double draw_legend(Svg& svg, Point corner, double right, const std::vector<LegendEntry>& entries);

/// To stand in an HTML page.
std::string to_svg_element(const Figure& figure);
/// A file of its own, with the caption on top.
std::string to_svg_file(const Figure& figure);

}  // namespace tutti::scenarios
