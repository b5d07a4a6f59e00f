#include <fmt/core.h>

#include <algorithm>

#include "scenarios/output/words.hpp"
#include "scenarios/prediction/answers.hpp"
#include "scenarios/prediction/winners.hpp"

namespace tutti::scenarios {
namespace {

using Line = std::vector<std::string>;

std::string title_of(const std::vector<Grid>& grids) {
  const CollectiveStudy& study = *grids.front().study;
  std::string title{name_of(study.collective)};
  if (study.collective != Collective::barrier)
    title += fmt::format(" of {}", name_of(study.call.type));
  if (reduces(study.collective) && study.call.op != Op::sum) {
    title += fmt::format(" with {}", name_of(study.call.op));
  }
  return title;
}

std::string name_of(const Grid& grid, const Win& entry) {
  const std::string& chosen = entry.outcome().chosen;
  return chosen.empty() ? grid.algorithms[entry.algorithm] : fmt::format("auto ({})", chosen);
}

Line joined(Line line, const Line& more) {
  line.insert(line.end(), more.begin(), more.end());
  return line;
}

Line explanation_titles() { return {"time", "bus bw", "× bound", "mostly", "busiest"}; }

Line explanation_of(const Grid& grid, const Win& entry) {
  const Explanation& result = *entry.outcome().result;
  const Dominant dominant = dominant_of(result);
  if (result.seconds.value == 0) return {to_string(result.seconds)};
  const double busy = result.bottleneck.busy / result.seconds;
  constexpr double hardly = 0.05;
  return {to_string(result.seconds), to_string(grid.bus_bandwidth(entry.at->size, result.seconds)),
          times(result.seconds / entry.at->lower_bound),
          fmt::format("{} {}", dominant.name, percent(dominant.share)),
          busy < hardly ? ""
                        : fmt::format("{} {}", name_of(result.bottleneck, grid.setting->cluster),
                                      percent(busy))};
}

Table reigns_table(const std::vector<Grid>& grids) {
  Table table{{"sizes", "fastest", "crossover"}};
  if (grids.size() > 1) table.titles.insert(table.titles.begin(), "");
  for (const Grid& grid : grids) {
    std::string label = grid.setting->label;
    for (const Reign& reign : reigns_of(wins_of(grid))) {
      Line line{range_text(reign.first, reign.last), grid.algorithms[reign.algorithm],
                reign.crossover ? "near " + to_string(*reign.crossover) : ""};
      table.lines.push_back(grids.size() > 1 ? joined({std::exchange(label, "")}, line) : line);
    }
  }
  return table;
}

// At a single size: every algorithm, the fastest first.
Table ranking_table(const std::vector<Grid>& grids) {
  Table table{joined({"algorithm"}, explanation_titles())};
  if (grids.size() > 1) table.titles.insert(table.titles.begin(), "");
  for (const Grid& grid : grids) {
    std::string label = grid.setting->label;
    for (const Win& win : wins_of(grid)) {
      for (const Win& entry : ranking_at(*win.at)) {
        const Line line = joined({name_of(grid, entry)}, explanation_of(grid, entry));
        table.lines.push_back(grids.size() > 1 ? joined({std::exchange(label, "")}, line) : line);
      }
    }
  }
  return table;
}

Table wins_table(const Grid& grid) {
  Table table{joined({"size", "algorithm"}, explanation_titles())};
  for (const Win& win : wins_of(grid)) {
    table.lines.push_back(
        joined({to_string(win.at->size), name_of(grid, win)}, explanation_of(grid, win)));
  }
  return table;
}

// `512K`, as sizes may be typed.
std::string short_size(Bytes size) {
  std::string text = to_string(size);
  std::erase(text, ' ');
  return text.substr(0, text.find('i'));
}

std::string slowdown_cell(const Win& win, const Outcome& outcome) {
  if (!outcome.result) return "-";
  const double ratio = outcome.result->seconds / win.seconds();
  if (&outcome == &win.outcome() || outcome.result->seconds == win.seconds()) return "1";
  const std::string text = times(ratio);
  return text.substr(0, text.find("×"));
}

Table slowdown_table(const Grid& grid) {
  const std::vector<Win> wins = wins_of(grid);
  Table table{{""}};
  for (const Win& win : wins) table.titles.push_back(short_size(win.at->size));
  for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
    Line& line = table.lines.emplace_back(Line{grid.algorithms[i]});
    for (const Win& win : wins) line.push_back(slowdown_cell(win, win.at->outcomes[i]));
  }
  return table;
}

Table side_by_side(const std::vector<Grid>& grids) {
  Table table{{"size"}};
  std::vector<std::vector<Win>> wins;
  for (const Grid& grid : grids) {
    table.titles.push_back(grid.setting->label);
    wins.push_back(wins_of(grid));
  }
  for (const Bytes asked : grids.front().study->sizes.list()) {
    Line line{to_string(asked)};
    const Win* first = win_at(wins.front(), asked);
    for (const std::vector<Win>& column : wins) {
      const Win* win = win_at(column, asked);
      line.push_back(win == nullptr ? "-" : to_string(win->seconds()));
      if (win != nullptr && first != nullptr && win != first) {
        line.back() += fmt::format(" {:>6}", times(win->seconds() / first->seconds()));
      }
    }
    if (std::ranges::count(line, "-") < std::ssize(wins)) table.lines.push_back(line);
  }
  return table;
}

void add_tables(const std::vector<Grid>& grids, Section& section) {
  const bool contest = grids.front().algorithms.size() > 1;
  const bool sweep = !grids.front().setting->variant.empty();
  if (sweep) {
    section.answer = side_by_side(grids);
    if (contest) section.exhibits.push_back({"The fastest algorithm by size", reigns_table(grids)});
  } else if (contest) {
    section.answer = reigns_table(grids);
  } else {
    section.findings.insert(section.findings.begin(), section.answer_in_words.begin(),
                            section.answer_in_words.end());
    section.answer_in_words.clear();
  }
  for (const Grid& grid : grids) {
    if (wins_of(grid).empty()) continue;
    section.exhibits.push_back(
        {captioned(grids, grid, contest ? "The fastest at each size" : "At each size"),
         wins_table(grid)});
    if (!contest) continue;
    section.exhibits.push_back(
        {captioned(grids, grid, "Each algorithm's time over the fastest"), slowdown_table(grid)});
  }
}

}  // namespace

bool has_one_size(const std::vector<Grid>& grids) {
  return std::ranges::all_of(grids, [](const Grid& grid) { return grid.sizes.size() == 1; });
}

std::string captioned(const std::vector<Grid>& grids, const Grid& grid, std::string_view caption) {
  if (grids.size() == 1) return std::string{caption};
  return fmt::format("{} ({})", caption, grid.setting->label);
}

Section section_of(const std::vector<Grid>& grids) {
  Section section{.title = title_of(grids),
                  .answer_in_words = winners_of(grids),
                  .findings = findings_of(grids)};
  std::ranges::move(skips_of(grids), std::back_inserter(section.findings));
  if (has_one_size(grids)) {
    section.answer = ranking_table(grids);
  } else {
    add_tables(grids, section);
  }
  return section;
}

}  // namespace tutti::scenarios
