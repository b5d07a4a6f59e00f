#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/design/design.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/points.hpp"
#include "scenarios/present/html/scale.hpp"

namespace tutti::scenarios {
namespace {

// A variant that takes at most this much longer than the fastest is good enough.
constexpr double tolerated_lag = 0.05;

struct PricedCase {
  const Timing* timing = nullptr;
  double cost = 0;
  double lag = 1;  // its time over that of the fastest case, with or without a price

  bool is_good_enough() const { return lag <= 1 + tolerated_lag + 1e-9; }
  std::string name() const {
    const Setting& setting = *timing->setting;
    return timing->label == setting.label ? name_in_sentence(setting) : "“" + timing->label + "”";
  }
};

void sort_by_cost(std::vector<PricedCase>& cases) {
  std::ranges::stable_sort(cases, {},
                           [](const PricedCase& each) { return std::pair{each.cost, each.lag}; });
}

// The cheapest first. There are none unless a sweep has prices, and something to compare.
std::vector<PricedCase> priced_cases(const std::vector<Timing>& best) {
  if (best.size() < 2 || best.front().setting->variant.name == best.back().setting->variant.name)
    return {};
  const double fastest = std::ranges::min(best, {}, &Timing::time_for_work).time_for_work();
  std::vector<PricedCase> cases;
  for (const Timing& timing : best) {
    if (const std::optional<double> cost = timing.setting->cluster().cost(); cost && fastest > 0)
      cases.push_back({&timing, *cost, timing.time_for_work() / fastest});
  }
  sort_by_cost(cases);
  return cases;
}

// Those that are faster than every cheaper one.
std::vector<PricedCase> worth_their_cost(const std::vector<PricedCase>& cases) {
  std::vector<PricedCase> front;
  for (const PricedCase& each : cases) {
    if (front.empty() || each.lag < front.back().lag - 1e-9) front.push_back(each);
  }
  return front;
}

std::string lag_text(double lag) {
  return lag < 1.0005 ? "as fast"
         : lag < 2    ? fmt::format("{:.1f}% slower", 100 * (lag - 1))
                      : times(lag) + " as slow";
}

std::string cheapest_finding(const std::vector<PricedCase>& cases, const std::string& scope) {
  const std::string within =
      fmt::format("within {} of the fastest{}", percent(tolerated_lag), scope);
  const auto choice = std::ranges::find_if(cases, &PricedCase::is_good_enough);
  const PricedCase fastest = worth_their_cost(cases).back();
  if (choice == cases.end()) {
    return fmt::format("No variant with a price is {}. The nearest is {}, which is {}.", within,
                       fastest.name(), lag_text(fastest.lag));
  }
  std::string text = fmt::format("The cheapest variant {} is {}, at a cost of {}.", within,
                                 choice->name(), cost_text(choice->cost));
  if (fastest.cost > choice->cost) {
    text += fmt::format(" It costs {} less than {}, and is {}.",
                        percent(1 - (choice->cost / fastest.cost)), fastest.name(),
                        lag_text(choice->lag / fastest.lag));
  }
  if (choice == cases.begin()) return text;
  const PricedCase runner_up = worth_their_cost({cases.begin(), choice}).back();
  return text + fmt::format(" The best of the cheaper ones, {}, would save {} but is {}.",
                            runner_up.name(), percent(1 - (runner_up.cost / choice->cost)),
                            lag_text(runner_up.lag));
}

Table costs_table(const std::vector<PricedCase>& cases, bool has_times) {
  std::vector<Row> lines;
  const std::string lag = has_times ? "vs fastest" : "vs fastest, at worst";
  for (const PricedCase& each : cases) {
    const Timing& timing = *each.timing;
    const Cluster& cluster = timing.setting->cluster();
    Row& line = lines.emplace_back(Row{{"variant", timing.label},
                                       {"switches", cluster.switches()},
                                       {"cables", cluster.cables()},
                                       {"cost", cost_text(each.cost)},
                                       {lag, times(each.lag)}});
    if (has_times) line.push_back({timing.distribution ? "median" : "time", timing.typical()});
  }
  return table_of(lines, {"variant", "switches", "cables", "cost", "time", "median", lag});
}

void tabulate_costs(Section& section, const std::vector<PricedCase>& cases, bool has_times) {
  constexpr std::size_t max_lines = 20;
  const bool is_long = cases.size() > max_lines;
  replace_answer(section, costs_table(is_long ? worth_their_cost(cases) : cases, has_times),
                 "The times of all cases");
  if (!is_long) return;
  section.exhibits.insert(section.exhibits.begin(),
                          {"All variants, the cheapest first", costs_table(cases, has_times)});
  section.notes.push_back(
      fmt::format("Of {}, the table lists only those that are faster than every cheaper one.",
                  detail::counted(cases.size(), "variant")));
}

Figure cost_figure(const std::vector<PricedCase>& cases) {
  // Steps of different batches are scaled to the tokens of one of them.
  const Timing& unit = *cases.front().timing;
  const Seconds fastest = (1 / cases.front().lag) * unit.typical();
  const auto choice = std::ranges::find_if(cases, &PricedCase::is_good_enough);
  std::vector<PricedPoint> points;
  std::vector<const Timing*> drawn;
  const auto add = [&](const PricedCase& each, std::string_view colour) {
    if (std::ranges::count(drawn, each.timing) > 0) return;
    drawn.push_back(each.timing);
    points.push_back({each.timing->label, each.cost, each.lag * fastest, colour});
  };
  if (choice != cases.end()) add(*choice, nth_colour(1));
  for (const PricedCase& each : worth_their_cost(cases)) add(each, nth_colour(0));
  for (const PricedCase& each : cases) add(each, colours::reference);
  return {fmt::format("Time against cost{}. Green: the recommended variant. Blue: faster than "
                      "every cheaper one",
                      question_suffix(unit)),
          cost_chart(points, (1 + tolerated_lag) * fastest,
                     percent(tolerated_lag) + " slower than the fastest")};
}

}  // namespace

void present_costs(Section& section, const std::vector<Timing>& best, bool with_figures) {
  const std::vector<PricedCase> cases = priced_cases(best);
  if (cases.empty()) return;
  tabulate_costs(section, cases, /*has_times=*/true);
  section.findings.insert(section.findings.begin(),
                          cheapest_finding(cases, question_suffix(best.front())));
  section.findings.resize(std::min(section.findings.size(), max_findings));
  if (with_figures) section.figures.insert(section.figures.begin(), cost_figure(cases));
}

std::optional<Section> overall_choice(const std::vector<std::vector<Timing>>& best_by_study) {
  // Studies that share a variant share its cluster object.
  using Identity = std::pair<std::string, const topology::Topology*>;
  std::map<Identity, std::vector<PricedCase>> by_variant;
  std::size_t studies = 0;
  for (const std::vector<Timing>& best : best_by_study) {
    const std::vector<PricedCase> cases = priced_cases(best);
    if (!cases.empty()) ++studies;
    for (const PricedCase& each : cases) {
      const Setting& setting = *each.timing->setting;
      by_variant[{setting.label, &setting.cluster().topology()}].push_back(each);
    }
  }
  std::vector<PricedCase> common;
  for (const auto& [identity, cases] : by_variant) {
    if (cases.size() == studies) common.push_back(std::ranges::max(cases, {}, &PricedCase::lag));
  }
  if (studies < 2 || common.size() < 2) return std::nullopt;
  sort_by_cost(common);
  Section section{.title = "All priced studies together",
                  .findings = {cheapest_finding(common, " in every study")}};
  tabulate_costs(section, common, /*has_times=*/false);
  return section;
}

}  // namespace tutti::scenarios
