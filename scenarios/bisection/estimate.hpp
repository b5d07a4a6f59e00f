// Bisection bandwidth of a described cluster: on paper, and under a pattern of traffic.
#pragma once

#include "scenarios/bisection/summary.hpp"
#include "scenarios/report/page.hpp"
#include "scenarios/study/runner.hpp"
#include "scenarios/study/study.hpp"
#include "sim/topology/congestion.hpp"
#include "sim/topology/cut.hpp"

namespace tutti::scenarios {

struct BisectionEstimate {
  const Setting* setting = nullptr;
  bisection::Pattern pattern;
  Method method = Method::simulate;
  Bytes size;
  topology::Cut cut;
  std::string skipped{};
  BisectionSummary summary{};
  std::vector<topology::HotLink> links{};  ///< all that were used, the hottest first
  std::vector<Row> pairs{};
};

/// Throws InputError if a pattern gives no flow, or the study is past a limit.
void check_bisection(const BisectionStudy& study, const std::vector<Setting>& settings);

/// One for each setting, pattern, method and size, apart from those that were interrupted.
/// They point to the settings. Throws InputError.
std::vector<BisectionEstimate> estimate_bisection(const BisectionStudy& study,
                                                  const std::vector<Setting>& settings,
                                                  const Runner& runner);

std::vector<Row> rows_of(const std::vector<BisectionEstimate>& estimates);

/// What tells one estimate from the others: `cyclic, one-way`.
std::string label_of(const BisectionEstimate& estimate, const std::vector<BisectionEstimate>& all);
Section section_of(const std::vector<BisectionEstimate>& estimates);
std::vector<Figure> figures_of(const std::vector<BisectionEstimate>& estimates);

}  // namespace tutti::scenarios
