#include "scenarios/present/html/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

using Style = Series::Style;

constexpr double chart_height = 268;
constexpr Point plot_first{88, chart_height - 42};
constexpr Point plot_last{half_width - 24, 10};

struct Plot {
  TitledAxis x;
  TitledAxis y;
  Scale across;
  Scale up;
};

Svg grid_of(const Plot& plot) {
  Svg svg;
  for (const double tick : plot.up.ticks()) {
    const double y = plot.up.pixel(tick);
    svg.path(line({plot_first.x, y}, {plot_last.x, y}), {colours::grid});
    svg.text({plot_first.x - 7, y}, text_of(plot.y.kind, tick), {Anchor::end});
  }
  for (const double tick : plot.across.ticks()) {
    const double x = plot.across.pixel(tick);
    svg.path(line({x, plot_first.y}, {x, plot_last.y}), {colours::grid});
    svg.text({x, plot_first.y + 13}, text_of(plot.x.kind, tick));
  }
  svg.text({(plot_first.x + plot_last.x) / 2, plot_first.y + 30}, plot.x.title);
  svg.text({8, (plot_first.y + plot_last.y) / 2}, plot.y.title, {.angle = -90});
  return svg;
}

// `index` is the series' place in its chart.
Pen pen_of(const Series& series, std::size_t index) {
  static constexpr auto dashes = std::to_array<std::string_view>({"", "8 4", "3 3"});
  switch (series.style) {
    case Style::faint: return {colours::faint};
    case Style::reference: return {colours::reference, 1, "5 4"};
    case Style::overlaid: return {series.colour, 2.2, dashes[index % dashes.size()]};
    case Style::dashed: return {series.colour, 2.2, dashes[1]};
    case Style::dots: return {series.colour, 7, "0 6 7 7"};
    case Style::bold: break;
  }
  return {series.colour, 2.2};
}

void draw_series(Svg& svg, const Plot& plot, const Series& series, const Pen& pen) {
  std::vector<Point> pixels;
  for (const Point point : series.points)
    pixels.push_back({plot.across.pixel(point.x), plot.up.pixel(point.y)});
  if (series.style != Style::dots) svg.path(polyline(pixels), pen, series.name);
  if (series.style == Style::faint || series.style == Style::reference) return;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    svg.dot(pixels[i], series.style == Style::dots ? 4 : 2.6, pen.colour,
            fmt::format("{} at {}: {}", series.name, text_of(plot.x.kind, series.points[i].x),
                        text_of(plot.y.kind, series.points[i].y)));
  }
}

std::vector<LegendEntry> legend_of(const std::vector<Series>& all) {
  std::vector<LegendEntry> legend;
  std::vector<LegendEntry> faint;
  for (std::size_t i = 0; i < all.size(); ++i)
    (all[i].style == Style::faint ? faint : legend).push_back({all[i].name, pen_of(all[i], i)});
  if (faint.size() > 1) faint.front().name = fmt::format("{} other algorithms", faint.size());
  if (!faint.empty()) legend.push_back(faint.front());
  return legend;
}

Picture draw_lines(const Plot& plot, const std::vector<Series>& all) {
  if (std::ranges::count(all, Style::reference, &Series::style) == std::ssize(all)) return {};
  Svg svg = grid_of(plot);
  for (const Style style :
       {Style::faint, Style::reference, Style::bold, Style::dashed, Style::overlaid, Style::dots}) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].style == style) draw_series(svg, plot, all[i], pen_of(all[i], i));
    }
  }
  const double bottom = draw_legend(svg, {0, chart_height}, half_width, legend_of(all));
  return svg.finish(half_width, bottom);
}

}  // namespace

Picture line_chart(TitledAxis x, TitledAxis y, const std::vector<Series>& series) {
  return line_charts(x, y, {series}).front();
}

std::vector<Picture> line_charts(TitledAxis x, TitledAxis y,
                                 std::vector<std::vector<Series>> charts) {
  std::vector<Point> all;
  for (std::vector<Series>& chart : charts) {
    for (Series& series : chart) {
      std::erase_if(series.points, [&](Point point) {
        return !can_show(x.kind, point.x) || !can_show(y.kind, point.y);
      });
      all.insert(all.end(), series.points.begin(), series.points.end());
    }
    std::erase_if(chart, [](const Series& series) { return series.points.empty(); });
  }
  if (all.empty()) return std::vector<Picture>(charts.size());
  const auto [left, right] = std::ranges::minmax(all, {}, &Point::x);
  const auto [bottom, top] = std::ranges::minmax(all, {}, &Point::y);
  const Plot plot{x,
                  y,
                  {x.kind, left.x, right.x, plot_first.x, plot_last.x},
                  {y.kind, bottom.y, top.y, plot_first.y, plot_last.y}};
  std::vector<Picture> pictures;
  for (const std::vector<Series>& chart : charts) pictures.push_back(draw_lines(plot, chart));
  return pictures;
}

Picture histogram_chart(const std::vector<Histogram>& histograms, std::string_view axis_title) {
  const auto total_of = [](const Histogram& histogram) {
    return std::max(1.0, std::accumulate(histogram.counts.begin(), histogram.counts.end(), 0.0));
  };
  double tallest = 0;
  for (const Histogram& each : histograms)
    tallest =
        std::max(tallest, static_cast<double>(std::ranges::max(each.counts)) / total_of(each));
  if (tallest == 0) return {};
  const Plot plot{{Axis::percent, axis_title},
                  {Axis::percent, "share of the flows"},
                  {Axis::percent, 0, 1, plot_first.x, plot_last.x},
                  {Axis::percent, 0, tallest, plot_first.y, plot_last.y}};
  Svg svg = grid_of(plot);
  std::vector<LegendEntry> legend;
  for (const Histogram& each : histograms) {
    const double total = total_of(each);
    const double bin = (plot_last.x - plot_first.x) / static_cast<double>(each.counts.size());
    const double width = 0.86 * bin / static_cast<double>(histograms.size());
    double x = plot_first.x + (0.07 * bin) + (width * static_cast<double>(legend.size()));
    for (const std::uint64_t count : each.counts) {
      const double top = plot.up.pixel(static_cast<double>(count) / total);
      if (count > 0)
        svg.box({x, top}, {width, plot_first.y - top}, each.colour, detail::counted(count, "flow"));
      x += bin;
    }
    legend.push_back({each.name, {each.colour, 8}});
  }
  if (legend.size() == 1) legend.clear();
  const double bottom = draw_legend(svg, {0, chart_height}, half_width, legend);
  return svg.finish(half_width, bottom);
}

}  // namespace tutti::scenarios
