#include "scenarios/present/html/bars.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tutti/units.hpp>

namespace tutti::scenarios {
namespace {

constexpr Lettering row_name{Anchor::end};
constexpr Lettering row_value{Anchor::start};

template <class Item>
double room_for(const std::vector<Item>& items, std::string Item::* text, double limit) {
  double widest = 0;
  for (const Item& item : items) widest = std::max(widest, row_name.width_of(item.*text));
  return widest == 0 ? 0 : std::min(limit, widest) + 10;
}

// The row's content begins at `start`.
void draw_name(Svg& svg, Point start, std::string_view name) {
  svg.text({start.x - 8, start.y}, row_name.shortened(name, start.x - 10), row_name);
}

void add_to_legend(std::vector<LegendEntry>& legend, const std::string& name,
                   std::string_view colour) {
  if (std::ranges::count(legend, name, &LegendEntry::name) == 0)
    legend.push_back({name, {colour, 8}});
}

}  // namespace

Picture bar_chart(const std::vector<Bar>& bars, double width) {
  constexpr double pitch = 22;
  const double start = room_for(bars, &Bar::name, 0.35 * width);
  const double longest = width - start - room_for(bars, &Bar::text, 0.35 * width);
  double most = 0;
  for (const Bar& bar : bars) most = std::isfinite(bar.value) ? std::max(most, bar.value) : most;
  if (most <= 0) return {};
  Svg svg;
  double y = pitch / 2;
  for (const Bar& bar : bars) {
    if (!bar.heading.empty()) {
      y += &bar == bars.data() ? 0 : 6;
      svg.text({start, y}, bar.heading, {Anchor::start, colours::ink});
      y += pitch - 2;
    }
    const double length = longest * std::min(1.0, bar.value / most);
    draw_name(svg, {start, y}, bar.name);
    svg.box({start, y - 8}, {length, 16}, bar.colour, bar.name);
    svg.text({start + length + 6, y}, bar.text, row_value);
    y += pitch;
  }
  return svg.finish(width, y - (pitch / 2));
}

Picture track_chart(const std::vector<Track>& tracks, double end) {
  constexpr double room_for_text = 64;
  // Thinner pieces could not be seen, and a long timeline has very many.
  constexpr double least_width = 0.3;
  double last = 0;
  for (const Track& track : tracks) {
    for (const Track::Piece& piece : track.pieces) last = std::max(last, piece.end);
  }
  if (last <= 0) return {};
  last = std::max(last, end);
  const double start = std::max(160.0, room_for(tracks, &Track::name, 260));
  const double pixels_per_second = (full_width - room_for_text - start) / last;

  Svg svg;
  std::vector<LegendEntry> legend;
  double y = 0;
  for (const Track& track : tracks) {
    const double height = track.thin ? 10 : 20;
    draw_name(svg, {start, y + (height / 2)}, track.name);
    double drawn = start;
    for (const Track::Piece& piece : track.pieces) {
      const double left = start + (pixels_per_second * piece.start);
      const double right = start + (pixels_per_second * piece.end);
      if (right - drawn < least_width && right - left < least_width) continue;
      add_to_legend(legend, piece.name, piece.colour);
      svg.box({left, y}, {std::max(right - left, least_width), height}, piece.colour,
              fmt::format("{}: {}", piece.name, to_string(Seconds{piece.end - piece.start})));
      drawn = std::max(drawn, right);
    }
    svg.text({drawn + 6, y + (height / 2)}, track.text, row_value);
    y += height + 4;
  }
  for (const double tick : Scale{Axis::percent, 0, last, 0, 1}.ticks()) {
    if (tick > last) break;
    const double x = start + (pixels_per_second * tick);
    svg.path(line({x, y - 3}, {x, y + 3}), {colours::reference});
    svg.text({x, y + 11}, to_string(Seconds{tick}));
  }
  svg.text({start + (pixels_per_second * last / 2), y + 27}, "time");
  const double bottom = draw_legend(svg, {start, y + 35}, full_width, legend);
  return svg.finish(full_width, bottom);
}

Picture map_chart(const std::vector<std::string>& columns, const std::vector<Strip>& strips,
                  std::string_view axis_title) {
  constexpr double pitch = 28;
  constexpr double column_title_width = 62;
  constexpr Lettering inside{.colour = colours::paper, .bold = true};
  const double start = room_for(strips, &Strip::name, 260);
  const double width = (full_width - start) / static_cast<double>(columns.size());
  const auto left_of = [&](std::size_t column) {
    return start + (width * static_cast<double>(column));
  };
  if (std::ranges::all_of(strips, [](const Strip& strip) { return strip.spans.empty(); }))
    return {};
  Svg svg;
  std::vector<LegendEntry> cut_short;
  double y = pitch / 2;
  for (const Strip& strip : strips) {
    draw_name(svg, {start, y}, strip.name);
    for (const Strip::Span& span : strip.spans) {
      const double length = left_of(span.last + 1) - left_of(span.first);
      const std::string name = inside.shortened(span.name, length - 6);
      if (name != span.name) add_to_legend(cut_short, span.name, span.colour);
      svg.box({left_of(span.first), y - 13}, {std::max(1.0, length - 2), 26}, span.colour,
              span.name);
      svg.text({left_of(span.first) + (length / 2) - 1, y}, name, inside);
    }
    y += pitch;
  }
  const auto stride = static_cast<std::size_t>(std::ceil(column_title_width / width));
  for (std::size_t i = 0; i < columns.size(); i += stride)
    svg.text({left_of(i) + (width / 2), y - 3}, columns[i]);
  svg.text({(start + full_width) / 2, y + 14}, axis_title);
  const double bottom = draw_legend(svg, {start, y + 23}, full_width, cut_short);
  return svg.finish(full_width, bottom);
}

}  // namespace tutti::scenarios
