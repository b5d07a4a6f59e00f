#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/bisection/bisection.hpp"
#include "scenarios/present/bisection/summary.hpp"
#include "scenarios/present/common/contrasts.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/studies/comparisons.hpp"

namespace tutti::scenarios {
namespace {

Bandwidth ebb_of(const BisectionEstimate* estimate) { return estimate->summary.ebb; }

std::vector<std::string> parts_of(const BisectionEstimate& estimate) {
  return {estimate.setting->label, to_string(estimate.pattern), to_string(estimate.size),
          estimate.method == BisectionMethod::simulate ? "simulated" : "static"};
}

// The parts of a description that differ between the estimates, or those that do not.
std::string description_of(const BisectionEstimate& estimate, const Estimates& all,
                           bool differing) {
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
  return *(ebb_of(finished.front()) / ebb_of(slowest) > 1 + least_change ? slowest
                                                                         : finished.front());
}

std::string name_of_case(const BisectionEstimate& estimate, const Estimates& all) {
  const std::string label = description_of(estimate, all, true);
  if (label == estimate.setting->label) return name_in_sentence(*estimate.setting);
  return label.find(',') == std::string::npos ? label : "“" + label + "”";
}

// Its baseline differs from it in one part: the first in which it differs from the first estimate.
std::optional<Contrast> contrast_of(const BisectionEstimate& estimate, const Estimates& all) {
  std::vector<std::string> parts = parts_of(estimate);
  const std::vector<std::string> first = parts_of(all.front());
  const auto [differing, in_first] = std::ranges::mismatch(parts, first);
  if (differing == parts.end()) return std::nullopt;
  *differing = *in_first;
  const auto base = std::ranges::find(all, parts, parts_of);
  if (base == all.end() || base->skip) return std::nullopt;
  const BisectionSummary& before = base->summary;
  const BisectionSummary& after = estimate.summary;
  if (!std::isfinite(before.ebb.value) || !std::isfinite(after.ebb.value)) return std::nullopt;
  const double noise = std::hypot(before.confidence95 / before.ebb, after.confidence95 / after.ebb);
  Contrast contrast{name_of_case(estimate, all), name_of_case(*base, all), "",
                    before.ebb / after.ebb, std::max(least_change, noise)};
  if (std::abs(contrast.ratio - 1) < contrast.noise) return contrast;
  const double gain = 1 / contrast.ratio;
  contrast.sentence =
      fmt::format("A rank gets {} with {} {} with {} ({} → {}).",
                  gain >= 2 ? times(gain) + " as much"
                            : percent(std::abs(gain - 1)) + (gain > 1 ? " more" : " less"),
                  contrast.subject, gain >= 2 ? "as" : "than", contrast.baseline,
                  to_string(before.ebb), to_string(after.ebb));
  return contrast;
}

std::vector<std::string> estimate_findings(const std::vector<const BisectionEstimate*>& finished,
                                           const Estimates& all) {
  const BisectionEstimate& first = *finished.front();
  if (all.size() == 1 || std::isinf(first.summary.ebb.value)) return findings_of(first.summary);
  std::vector<Contrast> contrasts;
  for (const BisectionEstimate* estimate : finished) {
    if (const auto contrast = contrast_of(*estimate, all)) contrasts.push_back(*contrast);
  }
  // The mean comes before them, and the cut after.
  std::vector<std::string> findings = findings_of(contrasts, max_findings - 2);
  findings.insert(findings.begin(),
                  headline_of(first.summary, " with " + name_of_case(first, all)));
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
      section.notes.push_back(
          fmt::format("Under this much contention, flows' times were rounded, so the mean is an "
                      "estimate within about {}. --exact simulates every message at its own time.",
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
  std::ranges::move(skips_of(estimates), std::back_inserter(section.notes));
  for (const BisectionEstimate& estimate : estimates) {
    if (!estimate.flows.empty())
      section.exhibits.push_back({"Every flow" + suffix(estimate), flow_table(estimate.flows)});
  }
  return section;
}

}  // namespace tutti::scenarios
