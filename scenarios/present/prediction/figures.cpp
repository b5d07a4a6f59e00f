#include <fmt/core.h>

#include <algorithm>

#include "scenarios/present/html/charts.hpp"
#include "scenarios/present/html/fabric.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {
namespace {

using Style = Series::Style;

// Later settings appear only where settings are compared.
constexpr std::size_t max_drawn_separately = 4;

double x_of(Bytes size) { return static_cast<double>(size.value); }

double value_on(Axis axis, const Grid& grid, Bytes size, Seconds time) {
  return axis == Axis::seconds ? time.value : grid.bus_bandwidth(size, time).value;
}

std::string algorithms_chart(const Grid& grid, Axis axis) {
  const std::vector<Win> wins = wins_of(grid);
  std::vector<Series> all;
  for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
    const bool ever_wins = std::ranges::count(wins, i, &Win::algorithm) > 0;
    Series series{grid.algorithms[i], i, ever_wins ? Style::bold : Style::thin};
    for (const SizeResult& at : grid.sizes) {
      const std::optional<Prediction>& result = at.algorithms[i].prediction;
      if (result)
        series.points.push_back({x_of(at.size), value_on(axis, grid, at.size, result->seconds)});
    }
    all.push_back(std::move(series));
  }
  Series bound{axis == Axis::seconds ? "lower bound" : "upper bound", 0, Style::reference};
  for (const SizeResult& at : grid.sizes) {
    bound.points.push_back({x_of(at.size), value_on(axis, grid, at.size, at.lower_bound)});
  }
  all.push_back(std::move(bound));
  return line_chart(Axis::bytes, axis, all);
}

// With a line, named `equal`, where the ratio is 1.
std::string ratio_chart(std::vector<Series> all, std::string equal) {
  Series level{std::move(equal), 0, Style::reference};
  for (const Series& series : all) {
    if (series.points.size() > level.points.size()) level.points = series.points;
  }
  for (Point& point : level.points) point.y = 1;
  all.push_back(std::move(level));
  return line_chart(Axis::bytes, Axis::ratio, all);
}

Figure hierarchy_figure(const Grids& grids) {
  std::vector<Series> all;
  for (const Grid& grid : grids) {
    Series series{grid.setting->label, all.size()};
    for (const TimeChange& change : changes_by_hierarchy(grid)) {
      series.points.push_back({x_of(change.size), 1 / change.ratio()});
    }
    all.push_back(std::move(series));
  }
  return {"Hierarchy: how many times as fast as the best flat algorithm", ratio_chart(all, "flat")};
}

std::vector<Point> slowdowns(const Grid& grid, const Grid& base,
                             std::optional<std::size_t> algorithm) {
  std::vector<Point> points;
  for (const TimeChange& change : changes_between(base, grid, algorithm))
    points.push_back({x_of(change.size), change.ratio()});
  return points;
}

// Two settings leave room for a line for each algorithm.
Figure settings_figure(const Grids& grids) {
  const Grid& base = grids.front();
  const bool pair = grids.size() == 2 && base.algorithms.size() > 1;
  std::vector<Series> all;
  for (std::size_t i = 0; pair && i < base.algorithms.size(); ++i) {
    all.push_back({base.algorithms[i], i, Style::thin, slowdowns(grids.back(), base, i)});
  }
  for (std::size_t i = 1; i < grids.size(); ++i) {
    all.push_back({pair ? "the best of each" : grids[i].setting->label, pair ? all.size() : i,
                   Style::bold, slowdowns(grids[i], base, std::nullopt)});
  }
  return {fmt::format("{}: {} over that with {}",
                      base.setting->variant.name.empty() ? "Placement" : "What if",
                      pair ? "the time with " + grids.back().setting->label : "the best time",
                      base.setting->label),
          ratio_chart(all, "no change")};
}

Figure winners_figure(const Grids& grids) {
  const std::vector<Bytes>& sizes = grids.front().study->sizes;
  std::vector<std::string> columns;
  for (const Bytes size : sizes) columns.push_back(to_string(size));
  std::vector<Strip> strips;
  for (const Grid& grid : grids) {
    Strip& strip = strips.emplace_back(Strip{grid.setting->label});
    for (const Win& win : wins_of(grid)) {
      const auto column =
          static_cast<std::size_t>(std::ranges::find(sizes, win.at->requested) - sizes.begin());
      const std::string name =
          grid.algorithms[win.algorithm] + caveats_of(grid, winning_ranges({win}).front());
      if (strip.spans.empty() || strip.spans.back().name != name) {
        strip.spans.push_back({column, column, name, win.algorithm});
      }
      strip.spans.back().last = column;
    }
  }
  return {"The fastest algorithm at each size", map_chart(columns, strips), true};
}

Bar bar_of(std::string name, const Win& entry) {
  return {std::move(name), entry.seconds().value, time_text(*entry.outcome().prediction),
          entry.algorithm};
}

std::vector<Figure> rankings(const Grids& grids) {
  std::vector<Figure> figures;
  std::vector<Bar> best;
  for (const Grid& grid : grids) {
    for (const Win& win : wins_of(grid)) {
      best.push_back(bar_of(grid.setting->label, win));
      best.back().text += " " + grid.algorithms[win.algorithm];
      if (grid.algorithms.size() == 1 && grids.size() > 1) continue;
      std::vector<Bar> bars;
      for (const Win& entry : ranking_at(*win.at))
        bars.push_back(bar_of(grid.algorithms[entry.algorithm], entry));
      if (figures.size() < max_drawn_separately)
        figures.push_back({captioned(grids, grid, "Time"), bar_chart(bars)});
    }
  }
  if (grids.size() > 1) figures.insert(figures.begin(), {"The best time", bar_chart(best)});
  return figures;
}

std::vector<Figure> curves(const Grids& grids) {
  std::vector<Figure> figures;
  if (grids.front().algorithms.size() > 1) figures.push_back(winners_figure(grids));
  for (std::size_t i = 0; i < std::min(grids.size(), max_drawn_separately); ++i) {
    figures.push_back(
        {captioned(grids, grids[i], "Time"), algorithms_chart(grids[i], Axis::seconds)});
    figures.push_back(
        {captioned(grids, grids[i], "Bus bandwidth"), algorithms_chart(grids[i], Axis::bandwidth)});
    if (i > 0) continue;
    figures.push_back(hierarchy_figure(grids));
    figures.push_back(settings_figure(grids));
  }
  return figures;
}

}  // namespace

std::vector<Figure> figures_of(const Grids& grids) {
  std::vector<Figure> figures = has_one_size(grids) ? rankings(grids) : curves(grids);
  for (std::size_t i = 0; i < std::min(grids.size(), max_drawn_separately); ++i) {
    const std::vector<Win> wins = wins_of(grids[i]);
    if (wins.empty() || wins.back().outcome().prediction->link_loads.empty()) continue;
    const Win& win = wins.back();
    const std::string caption =
        fmt::format("Load on the cables during {} at {}", grids[i].algorithms[win.algorithm],
                    to_string(win.at->size));
    figures.push_back(fabric_figure(captioned(grids, grids[i], caption),
                                    grids[i].setting->cluster(),
                                    win.outcome().prediction->link_loads));
  }
  return figures;
}

}  // namespace tutti::scenarios
