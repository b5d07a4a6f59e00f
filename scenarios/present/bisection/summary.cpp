#include "scenarios/present/bisection/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::scenarios {
namespace {

Row flow_row(const FlowResult& flow) {
  return {{"round", flow.round},
          {"from", flow.from},
          {"to", flow.to},
          {"seconds", flow.seconds},
          {"bandwidth", flow.bandwidth},
          {"fraction", Fraction{flow.fraction}}};
}

}  // namespace

Row fields_of(const BisectionSummary& summary) {
  Row by_host;
  for (const auto& [name, ebb] : summary.by_host) by_host.push_back({name, ebb});
  return {{"rounds", summary.rounds},
          {"ebb", summary.ebb},
          {"ebb_per_host", summary.ebb_per_host},
          {"ebb_fraction", Fraction{summary.ebb_fraction}},
          {"mean_fraction", Fraction{summary.mean_fraction}},
          {"confidence95", summary.confidence95},
          {"histogram", List(summary.histogram.begin(), summary.histogram.end())},
          {"ebb_by_rank", List(summary.by_rank.begin(), summary.by_rank.end())},
          {"ebb_by_host", std::move(by_host)}};
}

std::string headline_of(const BisectionSummary& summary, std::string_view context) {
  if (!std::isfinite(summary.ebb.value))
    return "No flow leaves its host, and transfers inside a host take no time in this model.";
  std::string text = fmt::format("Effective bisection bandwidth{} is {} per rank", context,
                                 to_string(summary.ebb));
  if (summary.confidence95.value > 0) {
    text +=
        fmt::format(" (± {:.1f}% at 95% confidence)", 100 * (summary.confidence95 / summary.ebb));
  }
  text += fmt::format(": {} of what a flow gets without contention.",
                      to_text(Fraction{summary.ebb_fraction}));
  if (summary.by_host.size() == summary.by_rank.size()) return text;
  return text + fmt::format(" A host gets {} over all its ranks.", to_string(summary.ebb_per_host));
}

std::vector<std::string> findings_of(const BisectionSummary& summary) {
  std::vector<std::string> findings{headline_of(summary)};
  if (!std::isfinite(summary.ebb.value)) return findings;
  std::vector<BisectionSummary::Receiver> hosts = summary.by_host;
  std::erase_if(hosts, [](const auto& host) { return host.ebb.value == 0; });
  const auto [slowest, fastest] = std::ranges::minmax(hosts, {}, &BisectionSummary::Receiver::ebb);
  if (fastest.ebb / slowest.ebb > 1.02) {
    findings.push_back(
        fmt::format("The mean bandwidth of a host's incoming flows ranges from {} ({}) to {} ({}).",
                    to_string(slowest.ebb), slowest.name, to_string(fastest.ebb), fastest.name));
  }
  return findings;
}

Table histogram_table(const BisectionSummary& summary) {
  constexpr double max_bar_length = 40;
  const std::vector<std::uint64_t>& bins = summary.histogram;
  const auto most = static_cast<double>(std::ranges::max(bins));
  const double step = 100.0 / static_cast<double>(bins.size());
  Table table{{"% of uncontended", "flows"}};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    std::string bar;
    const double length = std::ceil(max_bar_length * static_cast<double>(bins[i]) / most);
    for (int drawn = 0; drawn < length; ++drawn) bar += "█";
    const double from = step * static_cast<double>(i);
    table.lines.push_back(
        {fmt::format("{:.3g}-{:.3g}%", from, from + step), to_text(bins[i]), bar});
  }
  return table;
}

List flow_list(const std::vector<FlowResult>& flows) {
  List list;
  for (const FlowResult& flow : flows) list.emplace_back(flow_row(flow));
  return list;
}

Table flow_table(const std::vector<FlowResult>& flows) {
  std::vector<Row> rows;
  for (const FlowResult& flow : flows) rows.push_back(flow_row(flow));
  return table_of(rows, {"round", "from", "to", "seconds", "bandwidth", "fraction"});
}

}  // namespace tutti::scenarios
