// What a study of any kind says of its draws and of the prices of its variants.
#pragma once

#include "scenarios/present/format/page.hpp"
#include "scenarios/studies/timing.hpp"

namespace tutti::scenarios {

Row fields_of(const Distribution& distribution);

/// Replaces the section's answer and findings, which are about the first draw, with those of all.
void present_draws(Section& section, const std::vector<Timing>& timings, bool with_figures);

/// If the variants have prices, names the cheapest of those that are nearly the fastest. `best` is
/// from best_of_each_setting.
void present_costs(Section& section, const std::vector<Timing>& best, bool with_figures);

/// The same over several studies, if they have priced variants in common.
std::optional<Section> overall_choice(const std::vector<std::vector<Timing>>& best_by_study);

/// ` at 64 MiB`, ` for “training”`, or nothing.
inline std::string question_suffix(const Timing& timing) {
  return timing.question.empty() ? "" : " " + timing.question;
}

/// The section's old answer becomes its first exhibit.
inline void replace_answer(Section& section, Table answer, std::string caption_of_old) {
  if (!section.answer.lines.empty())
    section.exhibits.insert(section.exhibits.begin(), {std::move(caption_of_old), section.answer});
  section.answer = std::move(answer);
  section.headline.clear();
}

}  // namespace tutti::scenarios
