// Pictures for a report, as HTML with inline SVG. All text is escaped here. To add one:
//
//   section.figures.push_back({"Time", line_chart(Axis::bytes, Axis::seconds, series)});
//   detail::write_file(path, to_html(page));
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tutti::scenarios {

/// Bytes, seconds and ratios are on logarithmic scales, and the others on linear ones.
enum class Axis : std::uint8_t { bytes, seconds, ratio, bandwidth, percent };

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  enum class Style : std::uint8_t { bold, thin, dots, reference };

  std::string name;
  std::size_t colour = 0;  ///< in the palette; a reference is dashed and grey
  Style style = Style::bold;
  std::vector<Point> points{};  ///< those that an axis cannot show are left out
};

/// Empty if there is no point to show.
std::string line_chart(Axis x, Axis y, std::vector<Series> series);

struct Bar {
  std::string name;
  double value = 0;
  std::string text;  ///< the value for people
  std::size_t colour = 0;
};

/// Lying bars, for a ranking.
std::string bar_chart(const std::vector<Bar>& bars);

/// Named pieces along a time axis, in seconds.
struct Track {
  struct Piece {
    double start = 0;
    double end = 0;
    std::string name;
    std::optional<std::size_t> colour;  ///< grey without one
  };
  std::string name;
  std::string text;  ///< after its last piece
  std::vector<Piece> pieces{};
  bool thin = false;
};

/// Stacked bars or a timeline, at full width. Empty if no piece has a length.
std::string track_chart(const std::vector<Track>& tracks);

/// Counts in equal bins from 0 to 100%.
std::string histogram_chart(const std::vector<std::uint64_t>& counts, std::string_view axis_title);

/// A row of a map, in which a span of columns has one name.
struct Strip {
  struct Span {
    std::size_t first = 0;
    std::size_t last = 0;
    std::string name;
    std::size_t colour = 0;
  };

  std::string name;
  std::vector<Span> spans{};
};
std::string map_chart(const std::vector<std::string>& columns, const std::vector<Strip>& strips);

}  // namespace tutti::scenarios
