#include <fmt/core.h>

#include <algorithm>

#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/html/charts.hpp"
#include "scenarios/present/html/fabric.hpp"

namespace tutti::scenarios {

std::vector<Figure> figures_of(const Estimates& estimates) {
  constexpr std::size_t max_drawn_separately = 4;
  std::vector<Bar> bars;
  std::vector<Figure> figures;
  std::vector<Figure> fabrics;
  for (const BisectionEstimate& estimate : estimates) {
    if (estimate.skip) continue;
    const BisectionSummary& summary = estimate.summary;
    bars.push_back(
        {label_of(estimate, estimates), summary.ebb.value,
         fmt::format("{} ({})", to_text(summary.ebb), to_text(Fraction{summary.ebb_fraction}))});
    if (bars.size() > max_drawn_separately) continue;

    const std::string which = suffix_of(estimate, estimates);
    figures.push_back({"Flows by their bandwidth" + which,
                       histogram_chart(summary.histogram, "% of uncontended bandwidth")});
    fabrics.push_back(fabric_figure("Offered load on each cable" + which,
                                    estimate.setting->cluster(), estimate.link_loads));
  }
  if (bars.size() > 1) {
    figures.insert(figures.begin(), {"Effective bandwidth per rank, and its % of uncontended",
                                     bar_chart(bars), true});
  }
  std::ranges::move(fabrics, std::back_inserter(figures));
  return figures;
}

}  // namespace tutti::scenarios
