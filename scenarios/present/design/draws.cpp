#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/base/text.hpp"
#include "scenarios/present/common/contrasts.hpp"
#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/design/design.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/points.hpp"
#include "scenarios/studies/comparisons.hpp"

namespace tutti::scenarios {
namespace {

Table draws_table(const std::vector<Timing>& timings, bool names_questions, bool names_entrants) {
  std::vector<Row> lines;
  for (const Timing& timing : timings) {
    const Distribution& all = *timing.distribution;
    if (all.times.empty()) continue;
    Row& line = lines.emplace_back(Row{{"case", timing.label},
                                       {"median", all.median()},
                                       {"95%", all.p95()},
                                       {"worst", all.worst()},
                                       {"worst_draw", all.worst_draw},
                                       {"disconnected", all.disconnected}});
    if (names_questions && !timing.question.empty()) line.push_back({"", timing.question});
    if (names_entrants && !timing.entrant.empty()) line.push_back({"algorithm", timing.entrant});
  }
  return table_of(
      lines, {"case", "", "algorithm", "median", "95%", "worst", "worst_draw", "disconnected"});
}

bool varies(const Distribution& all) { return all.worst() > (1 + 1e-6) * all.times.front(); }

std::string spread_finding(const Timing& timing, bool is_alone) {
  const Distribution& all = *timing.distribution;
  const std::string with = is_alone ? "" : " with " + name_in_sentence(*timing.setting);
  if (!varies(all)) {
    return fmt::format("Every {}draw{} takes {}{}.", all.disconnected > 0 ? "connected " : "", with,
                       to_string(all.median()), question_suffix(timing));
  }
  return fmt::format(
      "The median draw{} takes {}{}, 95% of the draws take at most {}, and the worst takes {}.",
      with, to_string(all.median()), question_suffix(timing), to_string(all.p95()),
      to_string(all.worst()));
}

Contrast contrast_of_draws(const Timing& timing, const Timing& base) {
  Contrast contrast{name_in_sentence(*timing.setting), name_in_sentence(*base.setting), "",
                    timing.time_for_work() / base.time_for_work(), least_change};
  const Distribution& all = *timing.distribution;
  const double worst = all.worst().value / timing.work / base.time_for_work();
  const bool differs = std::abs(contrast.ratio - 1) >= least_change;
  if (!differs && !varies(all)) return contrast;
  contrast.sentence = fmt::format(
      "In the median, {} {} {} ({} → {}{}).", contrast.subject,
      differs ? comparison_of(contrast.ratio) : "is within " + percent(least_change) + " of",
      contrast.baseline, to_string(base.typical()), to_string(timing.typical()),
      question_suffix(timing));
  if (all.worst() >= (1 + least_change) * all.median()) {
    contrast.sentence += fmt::format(" Its worst draw {} that baseline ({}).", comparison_of(worst),
                                     to_string(all.worst()));
  }
  return contrast;
}

std::string disconnection_finding(const std::vector<Timing>& best) {
  std::vector<std::string> parts;
  for (const Timing& timing : best) {
    const Distribution& all = *timing.distribution;
    if (all.disconnected == 0) continue;
    parts.push_back(fmt::format("{} of {} draws{}", all.disconnected, all.draws,
                                timing.setting->variant.name.empty() && best.size() == 1
                                    ? ""
                                    : " with " + name_in_sentence(*timing.setting)));
  }
  if (parts.empty()) return "";
  return fmt::format("The job is disconnected in {}. The times exclude those draws.",
                     detail::first_few(parts));
}

// The first case that differs from this one only in the last swept key, or else the first of all.
const Timing& baseline_of_draws(const std::vector<Timing>& best, const Timing& timing) {
  const std::vector<SweptValue>& own = timing.setting->variant.values;
  const Timing& sibling = *std::ranges::find_if(best, [&](const Timing& other) {
    const std::vector<SweptValue>& its = other.setting->variant.values;
    return its.size() == own.size() &&
           (own.empty() || std::ranges::equal(std::span{its}.first(its.size() - 1),
                                              std::span{own}.first(own.size() - 1), {},
                                              &SweptValue::value, &SweptValue::value));
  });
  return &sibling == &timing || timing.setting->variant.named_by_user ? best.front() : sibling;
}

std::vector<std::string> draw_findings(const std::vector<Timing>& best) {
  std::vector<Contrast> contrasts;
  for (const Timing& timing : std::span{best}.subspan(1)) {
    const Timing& base = baseline_of_draws(best, timing);
    if (base.typical().value > 0) contrasts.push_back(contrast_of_draws(timing, base));
  }
  std::vector<std::string> findings = findings_of(contrasts, max_findings - 2);
  findings.push_back(disconnection_finding(best));
  findings.push_back(spread_finding(best.front(), best.size() == 1));
  std::erase(findings, "");
  return findings;
}

// The medians of the algorithms that the user asked for, in the setting of `first`.
std::string medians_finding(const std::vector<Timing>& timings, const Timing& first,
                            bool is_alone) {
  std::vector<std::string> medians;
  for (const Timing& timing : timings) {
    if (timing.setting == first.setting && timing.is_contender && timing.is_asked_for &&
        !timing.distribution->times.empty())
      medians.push_back(fmt::format("{} for {}", to_string(timing.typical()), timing.entrant));
  }
  if (medians.empty()) return "";
  return fmt::format("The median time{}{} is {}.", question_suffix(first),
                     is_alone ? "" : " with " + name_in_sentence(*first.setting),
                     detail::listed(medians));
}

Figure draws_figure(const std::vector<Timing>& best) {
  constexpr std::size_t max_rows = 40;
  std::vector<Spread> spreads;
  for (const Timing& timing : std::span{best}.first(std::min(best.size(), max_rows))) {
    const Distribution& all = *timing.distribution;
    spreads.push_back(
        {timing.label, all.times, all.median(), all.p95(),
         all.disconnected == 0 ? "" : fmt::format("{} disconnected", all.disconnected)});
  }
  return {
      fmt::format("The time of each draw{}{}", question_suffix(best.front()),
                  best.size() > max_rows ? fmt::format(", in the first {} cases", max_rows) : ""),
      spread_chart(spreads)};
}

}  // namespace

Row fields_of(const Distribution& distribution) {
  Row fields{{"draws", distribution.draws}};
  if (!distribution.times.empty()) {
    append(fields, {{"median_seconds", distribution.median()},
                    {"p95_seconds", distribution.p95()},
                    {"worst_seconds", distribution.worst()},
                    {"worst_draw", distribution.worst_draw}});
  }
  fields.push_back({"disconnected", distribution.disconnected});
  const std::size_t counted = distribution.disconnected + distribution.times.size();
  if (counted < distribution.draws) fields.push_back({"unfinished", distribution.draws - counted});
  return fields;
}

void present_draws(Section& section, const std::vector<Timing>& timings, bool with_figures) {
  const std::vector<Timing> best = best_of_each_setting(timings);
  if (best.empty()) return;
  const bool is_contest = std::ranges::any_of(
      timings, [&](const Timing& timing) { return timing.entrant != timings.front().entrant; });
  constexpr std::string_view of_first = ", in the first draw";
  for (Exhibit& exhibit : section.exhibits) exhibit.caption += of_first;
  for (Figure& figure : section.figures) figure.caption += of_first;
  replace_answer(section, draws_table(best, /*names_questions=*/false, is_contest),
                 "The first draw");
  if (timings.size() > best.size()) {
    section.exhibits.insert(
        section.exhibits.begin(),
        {"The draws of every case", draws_table(timings, /*names_questions=*/true, is_contest)});
  }
  section.findings = draw_findings(best);
  if (const std::string medians = medians_finding(timings, best.front(), best.size() == 1);
      is_contest && !medians.empty()) {
    section.findings.resize(std::min(section.findings.size(), max_findings - 2));
    section.findings.push_back(medians);
  }
  if (std::ranges::any_of(best, [](const Timing& timing) {
        const Distribution& all = *timing.distribution;
        return all.disconnected + all.times.size() < all.draws;
      }))
    section.notes.emplace_back("Some draws were skipped or interrupted, and have no time.");
  if (with_figures) section.figures.insert(section.figures.begin(), draws_figure(best));
}

}  // namespace tutti::scenarios
