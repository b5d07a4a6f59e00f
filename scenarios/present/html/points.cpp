#include "scenarios/present/html/points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/scale.hpp"

namespace tutti::scenarios {
namespace {

// A linear scale round some values, which need not start at 0.
class WindowScale {
 public:
  WindowScale(double least, double most, double first_pixel, double last_pixel)
      : start_(start_for(least, most)),
        rest_(Axis::percent, 0, end_for(least, most) - start_, first_pixel, last_pixel) {}

  double pixel(double value) const { return rest_.pixel(value - start_); }
  std::vector<double> ticks() const {
    std::vector<double> values = rest_.ticks();
    for (double& value : values) value += start_;
    return values;
  }

 private:
  // A narrower range would exaggerate tiny differences.
  static double margin_for(double least, double most) {
    return std::max(0.04 * most, 0.06 * (most - least));
  }
  static double end_for(double least, double most) { return most + margin_for(least, most); }
  static double start_for(double least, double most) {
    const double low = std::max(0.0, least - margin_for(least, most));
    const double step = Scale{Axis::percent, 0, end_for(least, most) - low, 0, 1}.ticks()[1];
    return step * std::floor(low / step);
  }

  double start_;
  Scale rest_;
};

// Keeps names off each other and off the points.
class NamePlacer {
 public:
  static constexpr double line_height = 14;

  void reserve(Point left_middle, double width) { taken_.push_back({left_middle, width}); }

  void draw_beside(Svg& svg, Point dot, std::string_view name, std::string_view colour) {
    const Lettering lettering{Anchor::start, colour};
    const std::string text = lettering.shortened(name, 300);
    const double width = lettering.width_of(text);
    for (const double down : {0.0, -line_height, line_height}) {
      for (const bool on_right : {true, false}) {
        const Point at{on_right ? dot.x + 8 : dot.x - 8 - width, dot.y + down};
        if (!is_free(at, width)) continue;
        reserve(at, width);
        svg.text({on_right ? at.x : at.x + width, at.y}, text,
                 {on_right ? Anchor::start : Anchor::end, colour});
        return;
      }
    }
  }

 private:
  bool is_free(Point at, double width) const {
    return at.x >= 0 && at.x + width <= full_width &&
           std::ranges::none_of(taken_, [&](const auto& box) {
             return std::abs(box.first.y - at.y) < line_height - 1 &&
                    at.x < box.first.x + box.second && box.first.x < at.x + width;
           });
  }

  std::vector<std::pair<Point, double>> taken_;
};

}  // namespace

Picture cost_chart(const std::vector<PricedPoint>& points, Seconds limit,
                   std::string_view limit_name) {
  constexpr Point first{84, 330};
  constexpr Point last{full_width - 50, 24};
  constexpr std::size_t max_named = 24;
  const Seconds longest = std::max(limit, std::ranges::max(points, {}, &PricedPoint::time).time);
  if (longest.value <= 0) return {};
  const auto [cheapest, dearest] = std::ranges::minmax(points, {}, &PricedPoint::cost);
  const Seconds shortest = std::min(limit, std::ranges::min(points, {}, &PricedPoint::time).time);
  const WindowScale across{cheapest.cost, dearest.cost, first.x, last.x};
  const WindowScale up{shortest.value, longest.value, first.y, last.y};
  Svg svg;
  for (const double tick : up.ticks()) {
    svg.path(line({first.x, up.pixel(tick)}, {last.x, up.pixel(tick)}), {colours::grid});
    svg.text({first.x - 7, up.pixel(tick)}, to_string(Seconds{tick}), {Anchor::end});
  }
  for (const double tick : across.ticks()) {
    svg.path(line({across.pixel(tick), first.y}, {across.pixel(tick), last.y}), {colours::grid});
    svg.text({across.pixel(tick), first.y + 13}, cost_text(tick));
  }
  svg.text({(first.x + last.x) / 2, first.y + 31}, "cost of switches, cables and adapters");
  svg.text({10, (first.y + last.y) / 2}, "time", {.angle = -90});

  const double y = up.pixel(limit.value);
  const Lettering of_limit{Anchor::start};
  svg.path(line({first.x, y}, {last.x, y}), {colours::reference, 1, "5 4"});
  svg.text({first.x + 4, y - 9}, limit_name, of_limit);
  NamePlacer names;
  names.reserve({first.x + 4, y - 9}, of_limit.width_of(limit_name));
  const auto pixel_of = [&](const PricedPoint& point) {
    return Point{across.pixel(point.cost), up.pixel(point.time.value)};
  };
  for (const PricedPoint& point : std::views::reverse(points)) {
    const Point at = pixel_of(point);
    svg.dot(at, 4.5, point.colour,
            fmt::format("{}: {}, {}", point.name, cost_text(point.cost), to_string(point.time)));
    names.reserve({at.x - 5, at.y}, 10);
  }
  for (const PricedPoint& point : std::views::take(points, max_named)) {
    names.draw_beside(svg, pixel_of(point), point.name,
                      point.colour == colours::reference ? colours::muted : point.colour);
  }
  return svg.finish(full_width, first.y + 40);
}

Picture spread_chart(const std::vector<Spread>& spreads) {
  constexpr double pitch = 36;
  constexpr Lettering of_name{Anchor::end};
  constexpr Pen median_pen{colours::ink, 2.5};
  const Pen p95_pen{nth_colour(2), 2};
  double name_width = 0;
  double text_width = 0;
  Seconds shortest = spreads.front().times.front();
  Seconds longest;
  for (const Spread& spread : spreads) {
    name_width = std::clamp(of_name.width_of(spread.name), name_width, 300.0);
    text_width = std::max(text_width, of_name.width_of(spread.text));
    shortest = std::min(shortest, spread.times.front());
    longest = std::max(longest, spread.times.back());
  }
  if (longest.value <= 0) return {};
  const double left = name_width + 20;
  const double right = full_width - std::max(text_width + 14, 30.0);
  const double bottom = pitch * static_cast<double>(spreads.size());
  const WindowScale across{shortest.value, longest.value, left, right};
  Svg svg;
  for (const double tick : across.ticks()) {
    svg.path(line({across.pixel(tick), 0}, {across.pixel(tick), bottom}), {colours::grid});
    svg.text({across.pixel(tick), bottom + 13}, to_string(Seconds{tick}));
  }
  svg.text({(left + right) / 2, bottom + 31}, "time");
  for (double y = pitch / 2; const Spread& spread : spreads) {
    svg.text({left - 10, y}, of_name.shortened(spread.name, name_width), of_name);
    svg.text({right + 12, y}, spread.text, {Anchor::start});
    // Equal times would hide each other on one line.
    for (double offset = 0.5; const Seconds time : spread.times) {
      svg.dot({across.pixel(time.value), y + (20 * (offset - 0.5))}, 2.6, nth_colour(0),
              to_string(time));
      offset = std::fmod(offset + std::numbers::phi, 1);
    }
    for (const auto& [time, pen] : {std::pair{spread.p95, p95_pen}, {spread.median, median_pen}}) {
      const double x = across.pixel(time.value);
      svg.path(line({x, y - 14}, {x, y + 14}), pen, to_string(time));
    }
    y += pitch;
  }
  const double end = draw_legend(svg, {left, bottom + 40}, full_width,
                                 {{"one draw", {nth_colour(0), 5, "0 7 5 8"}},
                                  {"median", median_pen},
                                  {"95th percentile", p95_pen}});
  return svg.finish(full_width, end);
}

}  // namespace tutti::scenarios
