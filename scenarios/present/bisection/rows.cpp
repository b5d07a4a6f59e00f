#include <fmt/core.h>

#include <algorithm>

#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/bisection/summary.hpp"
#include "scenarios/present/common/fields.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"

namespace tutti::scenarios {
namespace {

std::string skip_reason(const PredictedBisection& bisection) {
  if (bisection.skip->cause != Skip::Cause::too_many_messages) return reason_of(*bisection.skip);
  return reason_of(*bisection.skip) + ", or with --method static, which needs no simulation";
}

}  // namespace

Row row_of(const PredictedBisection& bisection) {
  Row row{{"pattern", to_string(bisection.pattern)}, {"method", name_of(bisection.method)}};
  append(row, fields_of(*bisection.setting));
  append(row, {{"bytes", bisection.size},
               {"cut_bandwidth", bisection.cut.bandwidth},
               {"cut_exact", bisection.cut.exact}});
  if (bisection.skip) {
    row.push_back({"skipped", skip_reason(bisection)});
    return row;
  }
  append(row, fields_of(bisection.summary));
  List hottest;
  for (const HotLink& hot : bisection.hottest_links) {
    hottest.emplace_back(Row{{"link", hot.name},
                             {"load", hot.load},
                             {"mean_flows", hot.mean_flows},
                             {"most_flows", hot.max_flows}});
  }
  row.push_back({"hottest_links", hottest});
  if (!bisection.flows.empty()) row.push_back({"pairs", flow_list(bisection.flows)});
  append(row, accuracy_fields(bisection));
  return row;
}

std::vector<Row> rows_of(const PredictedBisections& bisections) {
  std::vector<Row> rows;
  for (const PredictedBisection& bisection : bisections) rows.push_back(row_of(bisection));
  return rows;
}

std::vector<Timing> timings_of(const PredictedBisections& bisections) {
  std::vector<Timing> timings;
  if (bisections.empty()) return timings;
  const auto question_of = [](const PredictedBisection& each) {
    return std::tuple{each.pattern, each.method, each.size};
  };
  const auto main = std::tuple{bisections.front().pattern, bisections.front().method,
                               std::ranges::max(bisections, {}, &PredictedBisection::size).size};
  const bool has_one = std::ranges::count(bisections, main, question_of) == std::ssize(bisections);
  for (const PredictedBisection& each : bisections) {
    Timing& timing = timings.emplace_back(Timing{each.setting, each.setting->label});
    if (!has_one) {
      timing.question = fmt::format("for {} flows of {} ({})", to_string(each.pattern),
                                    to_string(each.size), name_of(each.method));
    }
    timing.size = each.size;
    // The mean time of a flow.
    if (!each.skip) timing.seconds = each.summary.volume / each.summary.ebb;
    timing.is_contender = question_of(each) == main;
  }
  return timings;
}

std::vector<std::string> skips_of(const PredictedBisections& bisections) {
  std::vector<std::string> skips;
  for (const PredictedBisection& bisection : bisections) {
    if (bisection.skip)
      skips.push_back(
          fmt::format("Skipped{}: {}.", suffix_of(bisection, bisections), skip_reason(bisection)));
  }
  return skips;
}

}  // namespace tutti::scenarios
