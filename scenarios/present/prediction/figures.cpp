#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/fabric/fabric.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/bars.hpp"
#include "scenarios/present/html/charts.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/prediction/standings.hpp"

namespace tutti::scenarios {
namespace {

using Style = Series::Style;

constexpr TitledAxis bus_bandwidth_axis{Axis::bandwidth, "bus bandwidth"};

// An algorithm that wins anywhere in a study, or that the user asked for, has a label and the same
// colour in all of the study's pictures.
class AlgorithmColours {
 public:
  explicit AlgorithmColours(const Grids& grids) {
    for (const Grid& grid : grids) {
      for (const Win& win : wins_of(grid)) detail::add_once(labelled_, win.algorithm);
    }
    for (const Grid& grid : grids) {
      for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
        // With few algorithms there is room for all.
        if (grid.algorithms.size() <= 3 || is_asked_for(grid, i)) detail::add_once(labelled_, i);
      }
    }
  }

  bool is_labelled(std::size_t algorithm) const {
    return std::ranges::count(labelled_, algorithm) > 0;
  }
  std::string_view of(std::size_t algorithm) const { return nth_colour(place_of(algorithm)); }
  Style style_of(std::size_t algorithm) const {
    if (!is_labelled(algorithm)) return Style::faint;
    return place_of(algorithm) < colour_count ? Style::bold : Style::dashed;
  }

 private:
  std::size_t place_of(std::size_t algorithm) const {
    return std::ranges::find(labelled_, algorithm) - labelled_.begin();
  }

  std::vector<std::size_t> labelled_;
};

std::span<const Grid> drawn_separately(const Grids& grids) {
  return std::span{grids}.first(std::min(grids.size(), max_drawn_separately));
}

double x_of(Bytes size) { return static_cast<double>(size.value); }

Point point_on(Axis axis, const Grid& grid, Bytes size, Seconds time) {
  return {x_of(size), axis == Axis::seconds ? time.value : grid.bus_bandwidth(size, time).value};
}

std::vector<Series> algorithm_lines(const Grid& grid, Axis axis, const AlgorithmColours& colours) {
  std::vector<Series> all;
  for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
    Series& series =
        all.emplace_back(Series{grid.algorithms[i], colours.style_of(i), colours.of(i)});
    for (const SizeResult& at : grid.sizes) {
      const std::optional<Prediction>& result = at.algorithms[i].prediction;
      if (result) series.points.push_back(point_on(axis, grid, at.size, result->seconds));
    }
  }
  Series bound{axis == Axis::seconds ? "lower bound" : "upper bound", Style::reference};
  for (const SizeResult& at : grid.sizes)
    bound.points.push_back(point_on(axis, grid, at.size, at.lower_bound));
  all.push_back(std::move(bound));
  return all;
}

void add_algorithm_charts(const Grids& grids, const AlgorithmColours& colours,
                          std::vector<Figure>& figures) {
  const auto charts_on = [&](TitledAxis axis) {
    std::vector<std::vector<Series>> charts;
    for (const Grid& grid : drawn_separately(grids))
      charts.push_back(algorithm_lines(grid, axis.kind, colours));
    return line_charts(size_axis, axis, charts);
  };
  const std::vector<Picture> times = charts_on(time_axis);
  const std::vector<Picture> rates = charts_on(bus_bandwidth_axis);
  for (std::size_t i = 0; i < times.size(); ++i) {
    figures.push_back({captioned(grids, grids[i], "Time"), times[i]});
    figures.push_back({captioned(grids, grids[i], "Bus bandwidth"), rates[i]});
  }
}

// A line for each setting, through `points_of(grid)`.
template <class Points>
std::vector<Series> overlaid(const Grids& grids, const Points& points_of) {
  std::vector<Series> all;
  for (const Grid& grid : grids) {
    all.push_back({grids.size() > 1 ? grid.setting->label : "hierarchical", Style::overlaid,
                   setting_colour(all.size()), points_of(grid)});
  }
  return all;
}

Picture fastest_chart(const Grids& grids, TitledAxis axis) {
  return line_chart(size_axis, axis, overlaid(grids, [&](const Grid& grid) {
                      std::vector<Point> points;
                      for (const Win& win : wins_of(grid))
                        points.push_back(point_on(axis.kind, grid, win.at->size, win.seconds()));
                      return points;
                    }));
}

std::vector<Point> ratios_of(const std::vector<TimeChange>& changes) {
  std::vector<Point> points;
  for (const TimeChange& change : changes) points.push_back({x_of(change.size()), change.ratio()});
  return points;
}

Figure settings_figure(const Grids& grids) {
  const auto slowdown = [&](const Grid& grid) {
    return ratios_of(changes_between(grids[0], grid));
  };
  return {"Time relative to " + grids.front().setting->label,
          line_chart(size_axis, {Axis::ratio, "relative time"}, overlaid(grids, slowdown))};
}

Figure hierarchy_figure(const Grids& grids) {
  std::vector<Series> all =
      overlaid(grids, [](const Grid& grid) { return ratios_of(changes_by_hierarchy(grid)); });
  Series flat{"the best flat algorithm", Style::reference, {}, all.front().points};
  for (Point& point : flat.points) point.y = 1;
  all.push_back(std::move(flat));
  return {"Time of hierarchical relative to flat",
          line_chart(size_axis, {Axis::ratio, "relative time"}, all)};
}

Figure winners_figure(const Grids& grids, const AlgorithmColours& colours) {
  const std::vector<Bytes>& sizes = grids.front().study->sizes;
  std::vector<std::string> columns;
  for (const Bytes size : sizes) columns.push_back(to_string(size));
  std::vector<Strip> strips;
  for (const Grid& grid : grids) {
    Strip& strip = strips.emplace_back(Strip{grids.size() > 1 ? grid.setting->label : ""});
    for (const Win& win : wins_of(grid)) {
      const auto column =
          static_cast<std::size_t>(std::ranges::find(sizes, win.at->requested) - sizes.begin());
      const std::string name = winner_text(grid, winning_ranges(grid, {win}).front());
      if (strip.spans.empty() || strip.spans.back().name != name)
        strip.spans.push_back({column, column, name, colours.of(win.algorithm)});
      strip.spans.back().last = column;
    }
  }
  return {"The fastest algorithm at each size", map_chart(columns, strips, size_axis.title)};
}

std::vector<Figure> curves(const Grids& grids) {
  const AlgorithmColours colours{grids};
  const bool contest = grids.front().algorithms.size() > 1;
  std::vector<Figure> figures;
  if (contest) figures.push_back(winners_figure(grids, colours));
  if (grids.size() > 1) {
    const std::string whose = contest ? " of the fastest algorithm" : "";
    figures.push_back({"Time" + whose, fastest_chart(grids, time_axis)});
    figures.push_back({"Bus bandwidth" + whose, fastest_chart(grids, bus_bandwidth_axis)});
  }
  if (contest || grids.size() == 1) add_algorithm_charts(grids, colours, figures);
  if (grids.size() > 1) figures.push_back(settings_figure(grids));
  figures.push_back(hierarchy_figure(grids));
  return figures;
}

// One bar for each setting, or a group of them where algorithms compete.
Figure ranking_figure(const Grids& grids) {
  constexpr std::size_t max_bars = 48;
  const AlgorithmColours colours{grids};
  const bool contest = grids.front().algorithms.size() > 1;
  const std::vector<Win> baseline = wins_of(grids.front());
  std::vector<Bar> bars;
  for (const Grid& grid : grids) {
    for (const Win& win : wins_of(grid)) {
      std::vector<Win> ranking = ranking_at(*win.at);
      std::erase_if(ranking, [&](const Win& entry) { return entry.algorithm == win.algorithm; });
      ranking.insert(ranking.begin(), win);
      const std::size_t room = std::max<std::size_t>(max_bars / grids.size(), 1);
      const std::size_t first = bars.size();
      for (const Win& entry : ranking) {
        if (bars.size() - first >= room && !is_asked_for(grid, entry.algorithm)) continue;
        bars.push_back({contest ? grid.algorithms[entry.algorithm] : grid.setting->label,
                        entry.seconds().value, time_text(*entry.outcome().prediction)});
      }
      bars[first].colour = contest ? colours.of(win.algorithm) : setting_colour(&grid - &grids[0]);
      if (contest && grids.size() > 1) bars[first].heading = grid.setting->label;
      if (&grid != &grids.front() && !baseline.empty())
        bars[first].text += fmt::format(" ({})", times(win.seconds() / baseline.front().seconds()));
    }
  }
  if (bars.size() < 2) return {};
  std::string caption = contest ? "Time, with the fastest in colour" : "Time";
  if (grids.size() > 1 && !baseline.empty())
    caption += fmt::format(" (in brackets, relative to {})", name_in_sentence(*grids[0].setting));
  return {caption, bar_chart(bars, full_width)};
}

}  // namespace

std::vector<Figure> figures_of(const Grids& grids) {
  std::vector<Figure> figures =
      has_one_size(grids) ? std::vector{ranking_figure(grids)} : curves(grids);
  std::vector<LoadedFabric> fabrics;
  for (const Grid& grid : drawn_separately(grids)) {
    const std::vector<Win> wins = wins_of(grid);
    if (wins.empty() || wins.back().seconds().value == 0) continue;
    const Win& win = wins.back();
    const std::string caption =
        fmt::format("Load on the cables: {}{}", grid.algorithms[win.algorithm],
                    has_one_size(grids) ? "" : " at " + to_string(win.at->size));
    fabrics.push_back({captioned(grids, grid, caption), &grid.setting->cluster(),
                       &win.outcome().prediction->link_loads, win.seconds()});
  }
  std::ranges::move(fabric_figures(fabrics), std::back_inserter(figures));
  return figures;
}

}  // namespace tutti::scenarios
