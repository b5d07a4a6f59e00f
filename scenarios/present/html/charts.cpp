#include "scenarios/present/html/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/html.hpp"
#include "scenarios/present/html/svg.hpp"

namespace tutti::scenarios {
namespace {

using Anchor = Svg::Anchor;
using Style = Series::Style;

constexpr double chart_height = 250;
constexpr Point plot_first{66, chart_height - 24};
constexpr Point plot_last{Svg::half_width - 24, 10};

std::string_view colour_of(std::size_t index) {
  static constexpr auto palette = std::to_array<std::string_view>(
      {"#2563c9", "#e0700f", "#1a9a5c", "#cf3447", "#8250c4", "#0f96ad", "#8c5a3c", "#d1489e",
       "#8a8f12", "#1f3566", "#c99700", "#56707a"});
  return palette[index % palette.size()];
}

bool is_logarithmic(Axis axis) { return axis != Axis::bandwidth && axis != Axis::percent; }

bool can_show(Axis axis, double value) {
  return std::isfinite(value) && (value > 0 || !is_logarithmic(axis));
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

// Maps values to pixels, over a range that ends at round values.
class Scale {
 public:
  Scale(Axis axis, double least, double most, double first_pixel, double last_pixel)
      : axis_(axis), first_pixel_(first_pixel), last_pixel_(last_pixel) {
    constexpr double slack = 1e-9;
    low_ = is_logarithmic(axis) ? position_of(least) : std::min(least, 0.0);
    high_ = position_of(most);
    step_ = step_for(high_ - low_);
    const double rounding = is_logarithmic(axis) ? 1 : step_;
    low_ = rounding * std::floor((low_ / rounding) + slack);
    high_ = std::max(low_ + rounding, rounding * std::ceil((high_ / rounding) - slack));
  }

  double pixel(double value) const {
    return std::lerp(first_pixel_, last_pixel_, (position_of(value) - low_) / (high_ - low_));
  }

  std::vector<double> ticks() const {
    // Sizes count from the first, and all else from 1 or 0.
    const double first = axis_ == Axis::bytes ? low_ : step_ * std::ceil((low_ / step_) - 1e-9);
    std::vector<double> values;
    for (int i = 0; first + (i * step_) < high_ + (step_ / 100); ++i) {
      const double position = first + (i * step_);
      values.push_back(is_logarithmic(axis_) ? std::pow(base(), position) : position);
    }
    return values;
  }

 private:
  double base() const { return axis_ == Axis::seconds ? 10 : 2; }
  double position_of(double value) const {
    return is_logarithmic(axis_) ? std::log(value) / std::log(base()) : value;
  }

  double step_for(double span) const {
    constexpr double max_steps = 6;
    if (is_logarithmic(axis_)) return std::max(1.0, std::ceil((span / max_steps) - 1e-9));
    if (span <= 0) return 1;
    const double power = std::pow(10, std::floor(std::log10(span / max_steps)));
    for (const double multiple : {1, 2, 5}) {
      if (multiple * power * max_steps >= span) return multiple * power;
    }
    return 10 * power;
  }

  Axis axis_;
  double first_pixel_;
  double last_pixel_;
  double low_ = 0;
  double high_ = 0;
  double step_ = 0;
};

void draw_levels(Svg& svg, Axis axis, const Scale& scale) {
  for (const double tick : scale.ticks()) {
    svg.grid_line({plot_first.x, scale.pixel(tick)}, {plot_last.x, scale.pixel(tick)});
    svg.text({plot_first.x - 7, scale.pixel(tick)}, text_of(axis, tick), Anchor::end);
  }
}

std::string_view colour_of(const Series& series) {
  return series.style == Style::reference ? "#8791a1" : colour_of(series.colour);
}

std::string legend_of(const std::vector<Series>& all) {
  std::string html = "<div class=legend>";
  for (const Series& series : all) {
    html += fmt::format(R"(<span><i style="background:{}{}"></i>{}</span>)", colour_of(series),
                        series.style == Style::bold ? "" : ";height:2px;margin-bottom:3px",
                        escaped(series.name));
  }
  return html + "</div>\n";
}

template <class Item>
double width_of_names(const std::vector<Item>& items) {
  std::size_t letters = 0;
  for (const Item& item : items) letters = std::max(letters, width_of(item.name));
  return std::min(240.0, Svg::letter_width * static_cast<double>(letters));
}

}  // namespace

std::string line_chart(Axis x, Axis y, std::vector<Series> series) {
  std::vector<Point> all;
  for (Series& each : series) {
    std::erase_if(each.points,
                  [&](Point point) { return !can_show(x, point.x) || !can_show(y, point.y); });
    all.insert(all.end(), each.points.begin(), each.points.end());
  }
  std::erase_if(series, [](const Series& each) { return each.points.empty(); });
  if (all.empty()) return "";
  const auto [left, right] = std::ranges::minmax(all, {}, &Point::x);
  const auto [bottom, top] = std::ranges::minmax(all, {}, &Point::y);
  const Scale across{x, left.x, right.x, plot_first.x, plot_last.x};
  const Scale up{y, bottom.y, top.y, plot_first.y, plot_last.y};

  Svg svg;
  draw_levels(svg, y, up);
  for (const double tick : across.ticks()) {
    svg.grid_line({across.pixel(tick), plot_first.y}, {across.pixel(tick), plot_last.y});
    svg.text({across.pixel(tick), plot_first.y + 13}, text_of(x, tick));
  }
  for (const Style style : {Style::reference, Style::thin, Style::bold, Style::dots}) {
    for (const Series& each : series) {
      if (each.style != style) continue;
      std::string outline;
      for (const Point point : each.points) {
        const Point at{across.pixel(point.x), up.pixel(point.y)};
        outline += (outline.empty() ? "M" : "L") + coordinates(at);
        if (style == Style::reference) continue;
        svg.dot(at,
                style == Style::dots   ? 4
                : style == Style::bold ? 2.6
                                       : 1.5,
                colour_of(each),
                fmt::format("{} at {}: {}", each.name, text_of(x, point.x), text_of(y, point.y)));
      }
      if (style == Style::dots) continue;
      svg.path(outline, colour_of(each), style == Style::bold ? 2.2 : 1, each.name,
               style == Style::reference);
    }
  }
  return svg.finish(Svg::half_width, chart_height) + legend_of(series);
}

std::string bar_chart(const std::vector<Bar>& bars) {
  constexpr double pitch = 24;
  constexpr double room_for_text = 130;
  const double start = width_of_names(bars) + 10;
  double most = 0;
  for (const Bar& bar : bars) most = std::isfinite(bar.value) ? std::max(most, bar.value) : most;
  if (most <= 0) return "";
  Svg svg;
  double y = pitch / 2;
  for (const Bar& bar : bars) {
    const double length =
        (Svg::half_width - start - room_for_text) * std::min(1.0, bar.value / most);
    svg.text({start - 8, y}, shortened(bar.name, start), Anchor::end);
    svg.box({start, y - 9}, {length, 18}, colour_of(bar.colour), bar.name);
    svg.text({start + length + 6, y}, bar.text, Anchor::start);
    y += pitch;
  }
  return svg.finish(Svg::half_width, y - (pitch / 2));
}

std::string track_chart(const std::vector<Track>& tracks) {
  constexpr double room_for_text = 64;
  // Thinner pieces could not be seen, and a long timeline has very many.
  constexpr double least_width = 0.3;
  double last = 0;
  for (const Track& track : tracks) {
    for (const Track::Piece& piece : track.pieces) last = std::max(last, piece.end);
  }
  if (last <= 0) return "";
  const double start = width_of_names(tracks) + 20;
  const double pixels_per_second = (Svg::full_width - room_for_text - start) / last;

  Svg svg;
  std::vector<Series> legend;
  double y = 0;
  for (const Track& track : tracks) {
    const double height = track.thin ? 10 : 20;
    svg.text({start - 8, y + (height / 2)}, shortened(track.name, start), Anchor::end);
    double drawn = start;
    for (const Track::Piece& piece : track.pieces) {
      const double left = start + (pixels_per_second * piece.start);
      const double right = start + (pixels_per_second * piece.end);
      if (right - drawn < least_width && right - left < least_width) continue;
      const Series kind{piece.name, piece.colour.value_or(0),
                        piece.colour ? Style::bold : Style::reference};
      if (std::ranges::count(legend, kind.name, &Series::name) == 0) legend.push_back(kind);
      svg.box({left, y}, {std::max(right - left, least_width), height}, colour_of(kind),
              fmt::format("{}: {}", piece.name, to_string(Seconds{piece.end - piece.start})));
      drawn = std::max(drawn, right);
    }
    svg.text({drawn + 6, y + (height / 2)}, track.text, Anchor::start);
    y += height + 4;
  }
  for (const double tick : Scale{Axis::percent, 0, last, 0, 1}.ticks()) {
    if (tick > last) break;
    const double x = start + (pixels_per_second * tick);
    svg.grid_line({x, y - 3}, {x, y + 3});
    svg.text({x, y + 11}, to_string(Seconds{tick}));
  }
  return svg.finish(Svg::full_width, y + 22) + legend_of(legend);
}

std::string histogram_chart(const std::vector<std::uint64_t>& counts, std::string_view axis_title) {
  const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
  const Scale across{Axis::percent, 0, 1, plot_first.x, plot_last.x};
  const Scale up{Axis::percent, 0, static_cast<double>(std::ranges::max(counts)) / all,
                 plot_first.y, plot_last.y};
  Svg svg;
  draw_levels(svg, Axis::percent, up);
  for (const double tick : across.ticks())
    svg.text({across.pixel(tick), plot_first.y + 13}, percent(tick));
  svg.text({across.pixel(0.5), chart_height + 7}, axis_title);
  const double bin = 1 / static_cast<double>(counts.size());
  const double width = across.pixel(bin) - across.pixel(0);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double top = up.pixel(static_cast<double>(counts[i]) / all);
    svg.box({across.pixel(bin * static_cast<double>(i)) + (0.03 * width), top},
            {0.94 * width, plot_first.y - top}, colour_of(0), detail::counted(counts[i], "flow"));
  }
  return svg.finish(Svg::half_width, chart_height + 17);
}

std::string map_chart(const std::vector<std::string>& columns, const std::vector<Strip>& strips) {
  constexpr double pitch = 28;
  constexpr double column_title_width = 62;
  const double start = width_of_names(strips) + 10;
  const double width = (Svg::full_width - start) / static_cast<double>(columns.size());
  const auto left_of = [&](std::size_t column) {
    return start + (width * static_cast<double>(column));
  };
  Svg svg;
  double y = pitch / 2;
  for (const Strip& strip : strips) {
    svg.text({start - 8, y}, shortened(strip.name, start), Anchor::end);
    for (const Strip::Span& span : strip.spans) {
      const double length = left_of(span.last + 1) - left_of(span.first);
      svg.box({left_of(span.first), y - 13}, {std::max(1.0, length - 2), 26},
              colour_of(span.colour), span.name);
      svg.text({left_of(span.first) + (length / 2), y}, shortened(span.name, 0.85 * length),
               Anchor::middle, true);
    }
    y += pitch;
  }
  const auto stride = static_cast<std::size_t>(std::ceil(column_title_width / width));
  for (std::size_t i = 0; i < columns.size(); i += stride)
    svg.text({left_of(i) + (width / 2), y - 3}, columns[i]);
  return svg.finish(Svg::full_width, y + 8);
}

}  // namespace tutti::scenarios
