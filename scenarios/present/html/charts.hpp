// Charts with two axes. To add one to a report:
//
//   section.figures.push_back({"Time", line_chart(size_axis, time_axis, series)});
#pragma once

#include "scenarios/present/html/scale.hpp"
#include "scenarios/present/html/svg.hpp"

namespace tutti::scenarios {

struct TitledAxis {
  Axis kind;
  std::string_view title;
};
inline constexpr TitledAxis size_axis{Axis::bytes, "size of the vector"};
inline constexpr TitledAxis time_axis{Axis::seconds, "time"};
inline constexpr TitledAxis measured_axis{Axis::seconds, "measured time"};
inline constexpr TitledAxis predicted_axis{Axis::seconds, "predicted time"};

struct Series {
  /// Faint lines are grey and share one entry of the legend. Overlaid ones differ in their dashes,
  /// since they often coincide. A dashed one has the colour of an earlier bold one.
  enum class Style : std::uint8_t { faint, reference, bold, dashed, overlaid, dots };

  std::string name;
  Style style = Style::bold;
  std::string_view colour{};
  std::vector<Point> points{};  ///< those that an axis cannot show are left out
};

/// Empty if only references have points to show.
Picture line_chart(TitledAxis x, TitledAxis y, const std::vector<Series>& series);

/// All on the same scales.
std::vector<Picture> line_charts(TitledAxis x, TitledAxis y,
                                 std::vector<std::vector<Series>> charts);

/// Counts in equal bins from 0 to 100%.
struct Histogram {
  std::string name;
  std::string_view colour;
  std::vector<std::uint64_t> counts;
};

/// Side by side in each bin, as shares of each one's total.
Picture histogram_chart(const std::vector<Histogram>& histograms, std::string_view axis_title);

}  // namespace tutti::scenarios
