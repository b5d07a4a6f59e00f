#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/bisection/summary.hpp"
#include "scenarios/present/format/words.hpp"

namespace tutti::scenarios {
namespace {

constexpr double noticeable = 1.02;

Bandwidth ebb_of(const BisectionEstimate* estimate) { return estimate->summary.ebb; }

// The parts of a description that differ between the estimates, or those that do not.
std::string description_of(const BisectionEstimate& estimate, const Estimates& all,
                           bool differing) {
  const auto parts_of = [](const BisectionEstimate& each) {
    return std::vector<std::string>{
        each.setting->label, to_string(each.pattern), to_string(each.size),
        each.method == BisectionMethod::simulate ? "simulated" : "static"};
  };
  const std::vector<std::string> parts = parts_of(estimate);
  List kept;
  for (std::size_t i = differing ? 0 : 1; i < parts.size(); ++i) {
    const auto differs = [&](const BisectionEstimate& other) {
      return parts_of(other)[i] != parts[i];
    };
    if (std::ranges::any_of(all, differs) == differing) kept.emplace_back(parts[i]);
  }
  return to_text(kept);
}

bool crosses_cables(const BisectionCut& cut) {
  return std::isfinite(cut.bandwidth.value) && cut.full.value > 0;
}

std::string cut_text(const BisectionCut& cut) {
  if (!crosses_cables(cut)) return "-";
  return (cut.exact ? "" : "≤ ") + to_string(cut.bandwidth);
}

std::string cut_finding(const BisectionCut& cut) {
  if (!crosses_cables(cut)) return "The job is on one host, so no cable lies between its halves.";
  return fmt::format(
      "On paper, the narrowest cut between two halves of the hosts carries {}{} each way ({}): {} "
      "of full bisection.",
      cut.exact ? "" : "at most ", to_string(cut.bandwidth),
      cut.exact ? "exact" : "the narrowest found", percent(cut.bandwidth / cut.full));
}

Table comparison_table(const Estimates& estimates) {
  Table table{{"", "per rank", "± 95%", "per host", "% of uncontended", "flow mean", "cut",
               "hottest link"}};
  for (const BisectionEstimate& estimate : estimates) {
    if (estimate.skip) continue;
    const BisectionSummary& summary = estimate.summary;
    table.lines.push_back(
        {label_of(estimate, estimates), to_text(summary.ebb),
         summary.rounds < 2 || std::isinf(summary.ebb.value)
             ? "-"
             : to_text(Fraction{summary.confidence95 / summary.ebb}),
         to_text(summary.ebb_per_host), to_text(Fraction{summary.ebb_fraction}),
         to_text(Fraction{summary.mean_fraction}), cut_text(estimate.cut),
         estimate.hottest_links.empty() ? "" : estimate.hottest_links.front().name});
  }
  return table;
}

Table hottest_table(const BisectionEstimate& estimate) {
  Table table{{"link", "offered load", "mean flows", "max flows"}};
  for (const HotLink& hot : estimate.hottest_links) {
    table.lines.push_back({hot.name, percent(hot.load), fmt::format("{:.2f}", hot.mean_flows),
                           to_text(hot.max_flows)});
  }
  return table;
}

// The first, unless another is clearly slower.
const BisectionEstimate& estimate_to_detail(const std::vector<const BisectionEstimate*>& finished) {
  const BisectionEstimate* slowest = std::ranges::min(finished, {}, ebb_of);
  return *(ebb_of(finished.front()) / ebb_of(slowest) > noticeable ? slowest : finished.front());
}

std::vector<std::string> estimate_findings(const std::vector<const BisectionEstimate*>& finished,
                                           const Estimates& all) {
  const BisectionEstimate& first = *finished.front();
  if (all.size() == 1 || std::isinf(first.summary.ebb.value)) return findings_of(first.summary);
  std::vector<std::string> findings{headline_of(first.summary, " with " + label_of(first, all))};
  const auto [worst, best] = std::ranges::minmax(finished, {}, ebb_of);
  if (best->summary.ebb / worst->summary.ebb > noticeable) {
    findings.push_back(
        fmt::format("A rank gets most with {} ({}), and least with {} ({}): {} apart.",
                    label_of(*best, all), to_text(best->summary.ebb), label_of(*worst, all),
                    to_string(worst->summary.ebb), times(best->summary.ebb / worst->summary.ebb)));
  } else if (finished.size() > 1) {
    findings.push_back(fmt::format("{} is within 2% of that.",
                                   finished.size() == 2
                                       ? "The figure with " + label_of(*finished.back(), all)
                                       : "Every other case"));
  }
  return findings;
}

}  // namespace

std::string label_of(const BisectionEstimate& estimate, const Estimates& all) {
  return description_of(estimate, all, true);
}

std::string suffix_of(const BisectionEstimate& estimate, const Estimates& all) {
  return all.size() == 1 ? "" : fmt::format(" ({})", label_of(estimate, all));
}

Section section_of(const Estimates& estimates) {
  Section section{.title = "bisection bandwidth"};
  if (estimates.empty()) return section;
  const BisectionEstimate& first = estimates.front();
  if (const std::string common = description_of(first, estimates, false); !common.empty()) {
    section.title += fmt::format(" ({})", common);
  }
  const auto suffix = [&](const BisectionEstimate& estimate) {
    return suffix_of(estimate, estimates);
  };

  std::vector<const BisectionEstimate*> finished;
  for (const BisectionEstimate& estimate : estimates) {
    if (!estimate.skip) finished.push_back(&estimate);
  }
  if (estimates.size() > 1) section.answer = comparison_table(estimates);
  if (!finished.empty()) section.findings = estimate_findings(finished, estimates);
  const auto has_first_cut = [&](const BisectionEstimate& other) { return other.cut == first.cut; };
  if (std::ranges::all_of(estimates, has_first_cut))
    section.findings.push_back(cut_finding(first.cut));

  if (!finished.empty()) {
    const double error =
        std::ranges::max(estimates, {}, &BisectionEstimate::error_estimate).error_estimate;
    if (error > 0) {
      section.findings.push_back(
          fmt::format("Under this much contention, flows' times were rounded, so the mean is an "
                      "estimate within "
                      "about {}. --exact simulates every message at its own time.",
                      error_text(error)));
    }
    const BisectionEstimate& estimate = estimate_to_detail(finished);
    section.exhibits.push_back(
        {fmt::format("Flows of {}, by % of uncontended bandwidth{}",
                     detail::counted(estimate.summary.rounds, "round"), suffix(estimate)),
         histogram_table(estimate.summary)});
    if (!estimate.hottest_links.empty()) {
      section.exhibits.push_back({"The hottest links" + suffix(estimate), hottest_table(estimate)});
    }
  }
  std::ranges::move(skips_of(estimates), std::back_inserter(section.findings));
  for (const BisectionEstimate& estimate : estimates) {
    if (!estimate.flows.empty())
      section.exhibits.push_back({"Every flow" + suffix(estimate), flow_table(estimate.flows)});
  }
  return section;
}

}  // namespace tutti::scenarios
