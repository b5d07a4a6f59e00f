#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "scenarios/present/format/words.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {
namespace {

using Line = std::vector<std::string>;

std::string title_of(const Grids& grids) {
  const CollectiveStudy& study = *grids.front().study;
  std::string title{name_of(study.collective)};
  if (study.collective != Collective::barrier) {
    const std::string size = study.sizes.size() == 1 ? to_string(study.sizes.front()) + " of " : "";
    title += fmt::format(" of {}{}", size, name_of(study.type));
  }
  if (reduces(study.collective) && study.op != Op::sum) {
    title += fmt::format(" with {}", name_of(study.op));
  }
  return title;
}

std::string entrant_name(const Grid& grid, const Win& entry) {
  const AlgorithmResult& outcome = entry.outcome();
  const std::string& name = grid.algorithms[entry.algorithm];
  if (outcome.chosen.empty()) return name;
  if (outcome.protocol.empty()) return fmt::format("{} ({})", name, outcome.chosen);
  return fmt::format("{} ({}, {})", name, algorithm_run(grid, outcome), outcome.protocol);
}

Line concatenated(Line line, const Line& more) {
  line.insert(line.end(), more.begin(), more.end());
  return line;
}

Line explanation_titles() { return {"time", "bus bw", "× bound", "limited by", "busiest"}; }

Line explanation_of(const Win& entry) {
  const Prediction& result = *entry.outcome().prediction;
  const Dominant dominant = dominant_of(result);
  if (result.seconds.value == 0) return {to_string(result.seconds)};
  const double busy = result.bottleneck.busy / result.seconds;
  constexpr double hardly = 0.05;
  return {time_text(result), to_string(result.busbw), times(result.seconds / entry.at->lower_bound),
          fmt::format("{} {}", name_of(dominant.part), percent(dominant.share)),
          busy < hardly ? "" : fmt::format("{} {}", name_of(result.bottleneck), percent(busy))};
}

Table winning_ranges_table(const Grids& grids) {
  Table table{{"sizes", "fastest", "crossover"}};
  if (grids.size() > 1) table.titles.insert(table.titles.begin(), "");
  for (const Grid& grid : grids) {
    std::string label = grid.setting->label;
    for (const WinningRange& range : winning_ranges(grid, wins_of(grid))) {
      Line line{range_text(range.first, range.last), winner_text(grid, range),
                range.crossover ? "near " + to_string(*range.crossover) : ""};
      table.lines.push_back(grids.size() > 1 ? concatenated({std::exchange(label, "")}, line)
                                             : line);
    }
  }
  return table;
}

// At a single size: every algorithm, the fastest first.
Table ranking_table(const Grids& grids) {
  Table table{concatenated({"algorithm"}, explanation_titles())};
  if (grids.size() > 1) table.titles.insert(table.titles.begin(), "");
  for (const Grid& grid : grids) {
    std::string label = grid.setting->label;
    for (const Win& win : wins_of(grid)) {
      const WinningRange lead = winning_ranges(grid, {win}).front();
      for (const Win& entry : ranking_at(*win.at)) {
        const bool tied = std::ranges::count(lead.ties, entry.algorithm) > 0 ||
                          (entry.algorithm == win.algorithm && !lead.ties.empty());
        const Line line = concatenated({entrant_name(grid, entry) + (tied ? " (tied)" : "")},
                                       explanation_of(entry));
        table.lines.push_back(grids.size() > 1 ? concatenated({std::exchange(label, "")}, line)
                                               : line);
      }
      for (const std::size_t i : lead.left_out) {
        const Line line{grid.algorithms[i], "left out"};
        table.lines.push_back(grids.size() > 1 ? concatenated({""}, line) : line);
      }
    }
  }
  return table;
}

Table wins_table(const Grid& grid) {
  Table table{concatenated({"size", "algorithm"}, explanation_titles())};
  for (const Win& win : wins_of(grid)) {
    table.lines.push_back(
        concatenated({to_string(win.at->size), entrant_name(grid, win)}, explanation_of(win)));
  }
  return table;
}

// `512K`, as sizes may be typed.
std::string short_size(Bytes size) {
  std::string text = to_string(size);
  std::erase(text, ' ');
  return text.substr(0, text.find('i'));
}

std::string slowdown_cell(const Win& win, const AlgorithmResult& outcome) {
  if (!outcome.prediction) return "-";
  const double ratio = outcome.prediction->seconds / win.seconds();
  if (&outcome == &win.outcome() || outcome.prediction->seconds == win.seconds()) return "1";
  return ratio_text(ratio);
}

Table slowdown_table(const Grid& grid) {
  const std::vector<Win> wins = wins_of(grid);
  Table table{{""}};
  for (const Win& win : wins) table.titles.push_back(short_size(win.at->size));
  for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
    Line& line = table.lines.emplace_back(Line{grid.algorithms[i]});
    for (const Win& win : wins) line.push_back(slowdown_cell(win, win.at->algorithms[i]));
  }
  return table;
}

Table side_by_side(const Grids& grids) {
  Table table{{"size"}};
  std::vector<std::vector<Win>> wins;
  for (const Grid& grid : grids) {
    table.titles.push_back(grid.setting->label);
    wins.push_back(wins_of(grid));
  }
  for (const Bytes requested : grids.front().study->sizes) {
    Line line{to_string(requested)};
    const Win* first = win_at(wins.front(), requested);
    for (const std::vector<Win>& column : wins) {
      const Win* win = win_at(column, requested);
      line.push_back(win == nullptr ? "-" : time_text(*win->outcome().prediction));
      if (win != nullptr && first != nullptr && win != first) {
        line.back() += fmt::format(" {:>6}", times(win->seconds() / first->seconds()));
      }
    }
    if (std::ranges::count(line, "-") < std::ssize(wins)) table.lines.push_back(line);
  }
  return table;
}

void add_tables(const Grids& grids, Section& section) {
  const bool contest = grids.front().algorithms.size() > 1;
  const bool sweep = !grids.front().setting->variant.name.empty();
  if (sweep) {
    section.answer = side_by_side(grids);
    if (contest)
      section.exhibits.push_back({"The fastest algorithm by size", winning_ranges_table(grids)});
  } else if (contest) {
    section.answer = winning_ranges_table(grids);
  }
  for (const Grid& grid : grids) {
    if (wins_of(grid).empty()) continue;
    section.exhibits.push_back(
        {captioned(grids, grid, contest ? "The fastest at each size" : "At each size"),
         wins_table(grid), /*is_detail=*/sweep || contest});
    if (!contest) continue;
    section.exhibits.push_back(
        {captioned(grids, grid, "Each algorithm's time relative to the fastest"),
         slowdown_table(grid)});
  }
}

}  // namespace

bool has_one_size(const Grids& grids) {
  return std::ranges::all_of(grids, [](const Grid& grid) { return grid.sizes.size() == 1; });
}

std::string captioned(const Grids& grids, const Grid& grid, std::string_view caption) {
  if (grids.size() == 1) return std::string{caption};
  return fmt::format("{} ({})", caption, grid.setting->label);
}

Section section_of(const Grids& grids) {
  Section section{.title = title_of(grids),
                  .headline = headline_of(grids),
                  .findings = findings_of(grids),
                  .notes = notes_of(grids)};
  if (has_one_size(grids)) {
    section.answer = ranking_table(grids);
  } else {
    add_tables(grids, section);
  }
  return section;
}

}  // namespace tutti::scenarios
