#include <fmt/core.h>

#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/bisection/summary.hpp"
#include "scenarios/present/common/fields.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"

namespace tutti::scenarios {
namespace {

std::string skip_reason(const BisectionEstimate& estimate) {
  if (estimate.skip->cause != Skip::Cause::too_many_messages) return reason_of(*estimate.skip);
  return reason_of(*estimate.skip) + ", or with --method static, which needs no simulation";
}

}  // namespace

Row row_of(const BisectionEstimate& estimate) {
  Row row{{"pattern", to_string(estimate.pattern)}, {"method", name_of(estimate.method)}};
  append(row, fields_of(*estimate.setting));
  append(row, {{"bytes", estimate.size},
               {"cut_bandwidth", estimate.cut.bandwidth},
               {"cut_exact", estimate.cut.exact}});
  if (estimate.skip) {
    row.push_back({"skipped", skip_reason(estimate)});
    return row;
  }
  append(row, fields_of(estimate.summary));
  List hottest;
  for (const HotLink& hot : estimate.hottest_links) {
    hottest.emplace_back(Row{{"link", hot.name},
                             {"load", hot.load},
                             {"mean_flows", hot.mean_flows},
                             {"most_flows", hot.max_flows}});
  }
  row.push_back({"hottest_links", hottest});
  if (!estimate.flows.empty()) row.push_back({"pairs", flow_list(estimate.flows)});
  append(row, accuracy_fields(estimate));
  return row;
}

std::vector<Row> rows_of(const Estimates& estimates) {
  std::vector<Row> rows;
  for (const BisectionEstimate& estimate : estimates) rows.push_back(row_of(estimate));
  return rows;
}

std::vector<std::string> skips_of(const Estimates& estimates) {
  std::vector<std::string> skips;
  for (const BisectionEstimate& estimate : estimates) {
    if (estimate.skip)
      skips.push_back(
          fmt::format("Skipped{}: {}.", suffix_of(estimate, estimates), skip_reason(estimate)));
  }
  return skips;
}

}  // namespace tutti::scenarios
