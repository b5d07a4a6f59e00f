#include <fmt/core.h>

#include <algorithm>

#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/fabric/fabric.hpp"
#include "scenarios/present/html/bars.hpp"
#include "scenarios/present/html/charts.hpp"

namespace tutti::scenarios {

std::vector<Figure> figures_of(const PredictedBisections& bisections) {
  std::vector<Bar> bars;
  std::vector<Histogram> histograms;
  std::vector<LoadedFabric> fabrics;
  for (const PredictedBisection& bisection : bisections) {
    if (bisection.skip) continue;
    const BisectionSummary& summary = bisection.summary;
    const std::string label = label_of(bisection, bisections);
    const std::string_view colour = setting_colour(bars.size());
    bars.push_back(
        {label, summary.ebb.value,
         fmt::format("{} ({})", to_text(summary.ebb), to_text(Fraction{summary.ebb_fraction})),
         colour});
    if (bars.size() > max_drawn_separately) continue;
    histograms.push_back({label, colour, summary.histogram});
    fabrics.push_back({"Offered load on each cable" + suffix_of(bisection, bisections),
                       &bisection.setting->cluster(), &bisection.link_loads});
  }
  std::vector<Figure> figures;
  if (bars.size() > 1)
    figures.push_back(
        {"Bandwidth per rank (in brackets, of an uncontended flow)", bar_chart(bars, half_width)});
  figures.push_back(
      {"Flows by their bandwidth", histogram_chart(histograms, "% of uncontended bandwidth")});
  std::ranges::move(fabric_figures(fabrics), std::back_inserter(figures));
  return figures;
}

}  // namespace tutti::scenarios
