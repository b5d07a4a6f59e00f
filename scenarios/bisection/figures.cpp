#include <fmt/core.h>

#include <algorithm>

#include "scenarios/bisection/estimate.hpp"
#include "scenarios/report/charts.hpp"
#include "scenarios/report/fabric.hpp"

namespace tutti::scenarios {

std::vector<Figure> figures_of(const std::vector<BisectionEstimate>& estimates) {
  constexpr std::size_t most_drawn_alone = 4;
  std::vector<Bar> bars;
  std::vector<Figure> figures;
  std::vector<Figure> fabrics;
  for (const BisectionEstimate& estimate : estimates) {
    if (!estimate.skipped.empty()) continue;
    const BisectionSummary& summary = estimate.summary;
    bars.push_back(
        {label_of(estimate, estimates), summary.ebb.value,
         fmt::format("{} ({})", to_text(summary.ebb), to_text(Fraction{summary.ebb_fraction}))});
    if (bars.size() > most_drawn_alone) continue;

    const std::string which = estimates.size() == 1 ? "" : fmt::format(" ({})", bars.back().name);
    figures.push_back({"Flows by their bandwidth" + which,
                       histogram_chart(summary.histogram, "share of what the flow gets alone")});
    const Cluster& cluster = estimate.setting->cluster;
    std::vector<float> loads(topology::link_count(cluster));
    for (const topology::HotLink& hot : estimate.links)
      loads[hot.link] = static_cast<float>(hot.load);
    fabrics.push_back(fabric_figure("What the flows ask of each cable" + which, cluster, loads));
  }
  if (bars.size() > 1) {
    figures.insert(figures.begin(),
                   {"Effective bandwidth of a rank, and its share of what a flow gets alone",
                    bar_chart(bars), true});
  }
  std::ranges::move(fabrics, std::back_inserter(figures));
  return figures;
}

}  // namespace tutti::scenarios
