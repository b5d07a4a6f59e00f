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

Bandwidth ebb_of(const PredictedBisection* bisection) { return bisection->summary.ebb; }

std::vector<std::string> parts_of(const PredictedBisection& bisection) {
  return {bisection.setting->label, to_string(bisection.pattern), to_string(bisection.size),
          bisection.method == BisectionMethod::simulate ? "simulated" : "static"};
}

// The parts of a description that differ between the cases, or those that do not.
std::string description_of(const PredictedBisection& bisection, const PredictedBisections& all,
                           bool differing) {
  const std::vector<std::string> parts = parts_of(bisection);
  List kept;
  for (std::size_t i = differing ? 0 : 1; i < parts.size(); ++i) {
    const auto differs = [&](const PredictedBisection& other) {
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

Table comparison_table(const PredictedBisections& bisections) {
  Table table{{"", "per rank", "± 95%", "per host", "% of uncontended", "flow mean", "cut",
               "hottest link"}};
  for (const PredictedBisection& bisection : bisections) {
    if (bisection.skip) continue;
    const BisectionSummary& summary = bisection.summary;
    table.lines.push_back(
        {label_of(bisection, bisections), to_text(summary.ebb),
         summary.rounds < 2 || std::isinf(summary.ebb.value)
             ? "-"
             : to_text(Fraction{summary.confidence95 / summary.ebb}),
         to_text(summary.ebb_per_host), to_text(Fraction{summary.ebb_fraction}),
         to_text(Fraction{summary.mean_fraction}), cut_text(bisection.cut),
         bisection.hottest_links.empty() ? "" : bisection.hottest_links.front().name});
  }
  return table;
}

Table hottest_table(const PredictedBisection& bisection) {
  Table table{{"link", "offered load", "mean flows", "max flows"}};
  for (const HotLink& hot : bisection.hottest_links) {
    table.lines.push_back({hot.name, percent(hot.load), fmt::format("{:.2f}", hot.mean_flows),
                           to_text(hot.max_flows)});
  }
  return table;
}

// The first, unless another is clearly slower.
const PredictedBisection& case_to_detail(const std::vector<const PredictedBisection*>& finished) {
  const PredictedBisection* slowest = std::ranges::min(finished, {}, ebb_of);
  return *(ebb_of(finished.front()) / ebb_of(slowest) > 1 + least_change ? slowest
                                                                         : finished.front());
}

std::string name_of_case(const PredictedBisection& bisection, const PredictedBisections& all) {
  const std::string label = label_of(bisection, all);
  if (label == bisection.setting->label) return name_in_sentence(*bisection.setting);
  return label.find(',') == std::string::npos ? label : "“" + label + "”";
}

// The baseline is the same case with one part changed: the first part that differs from the first
// case's.
std::optional<Contrast> contrast_of(const PredictedBisection& bisection,
                                    const PredictedBisections& all) {
  std::vector<std::string> parts = parts_of(bisection);
  const std::vector<std::string> first = parts_of(all.front());
  const auto [differing, in_first] = std::ranges::mismatch(parts, first);
  if (differing == parts.end()) return std::nullopt;
  *differing = *in_first;
  const auto base = std::ranges::find(all, parts, parts_of);
  if (base == all.end() || base->skip) return std::nullopt;
  const BisectionSummary& before = base->summary;
  const BisectionSummary& after = bisection.summary;
  if (!std::isfinite(before.ebb.value) || !std::isfinite(after.ebb.value)) return std::nullopt;
  const double noise = std::hypot(before.confidence95 / before.ebb, after.confidence95 / after.ebb);
  Contrast contrast{name_of_case(bisection, all), name_of_case(*base, all), "",
                    before.ebb / after.ebb, std::max(least_change, noise)};
  if (std::abs(contrast.ratio - 1) < contrast.noise) return contrast;
  const double gain = 1 / contrast.ratio;
  contrast.sentence = fmt::format(
      "A rank gets {} with {} {} with {} ({} → {}).",
      gain >= 2 ? times(gain) + " as much bandwidth"
                : percent(std::abs(gain - 1)) + (gain > 1 ? " more bandwidth" : " less bandwidth"),
      contrast.subject, gain >= 2 ? "as" : "than", contrast.baseline, to_string(before.ebb),
      to_string(after.ebb));
  return contrast;
}

std::vector<std::string> findings_of_all(const std::vector<const PredictedBisection*>& finished,
                                         const PredictedBisections& all) {
  const PredictedBisection& first = *finished.front();
  if (all.size() == 1 || std::isinf(first.summary.ebb.value)) return findings_of(first.summary);
  std::vector<Contrast> contrasts;
  for (const PredictedBisection* bisection : finished) {
    if (const auto contrast = contrast_of(*bisection, all)) contrasts.push_back(*contrast);
  }
  // Two findings are reserved: the mean before these, and the cut after them.
  std::vector<std::string> findings = findings_of(contrasts, max_findings - 2);
  findings.insert(findings.begin(),
                  headline_of(first.summary, " with " + name_of_case(first, all)));
  return findings;
}

}  // namespace

std::string label_of(const PredictedBisection& bisection, const PredictedBisections& all) {
  return description_of(bisection, all, true);
}

std::string suffix_of(const PredictedBisection& bisection, const PredictedBisections& all) {
  return all.size() == 1 ? "" : fmt::format(" ({})", label_of(bisection, all));
}

Section section_of(const PredictedBisections& bisections) {
  Section section{.title = "bisection bandwidth"};
  if (bisections.empty()) return section;
  const PredictedBisection& first = bisections.front();
  if (const std::string common = description_of(first, bisections, false); !common.empty()) {
    section.title += fmt::format(" ({})", common);
  }

  std::vector<const PredictedBisection*> finished;
  for (const PredictedBisection& bisection : bisections) {
    if (!bisection.skip) finished.push_back(&bisection);
  }
  if (bisections.size() > 1) section.answer = comparison_table(bisections);
  if (!finished.empty()) section.findings = findings_of_all(finished, bisections);
  const auto has_first_cut = [&](const PredictedBisection& other) {
    return other.cut == first.cut;
  };
  if (std::ranges::all_of(bisections, has_first_cut))
    section.findings.push_back(cut_finding(first.cut));

  if (!finished.empty()) {
    const double error =
        std::ranges::max(bisections, {}, &PredictedBisection::error_estimate).error_estimate;
    if (error > 0) {
      section.notes.push_back(
          "Under this much contention, flows' times were rounded, so the mean is an estimate. " +
          sampling_error_note(error));
    }
    const PredictedBisection& bisection = case_to_detail(finished);
    section.exhibits.push_back({fmt::format("Flows of {}, by % of uncontended bandwidth{}",
                                            detail::counted(bisection.summary.rounds, "round"),
                                            suffix_of(bisection, bisections)),
                                histogram_table(bisection.summary)});
    if (!bisection.hottest_links.empty()) {
      section.exhibits.push_back(
          {"The hottest links" + suffix_of(bisection, bisections), hottest_table(bisection)});
    }
  }
  std::ranges::move(skips_of(bisections), std::back_inserter(section.notes));
  for (const PredictedBisection& bisection : bisections) {
    if (!bisection.flows.empty())
      section.exhibits.push_back({"Every flow" + suffix_of(bisection, bisections),
                                  flow_table(bisection.flows), /*is_detail=*/false});
  }
  return section;
}

}  // namespace tutti::scenarios
