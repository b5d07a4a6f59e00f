#include "scenarios/validation/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "scenarios/bisection/estimate.hpp"
#include "scenarios/output/words.hpp"
#include "scenarios/prediction/grid.hpp"

namespace tutti::scenarios {
namespace {

std::vector<Comparison> predict(const CollectiveStudy& subject, const Study& study,
                                const Runner& runner, std::size_t& skipped) {
  std::vector<Comparison> cases;
  for (const Grid& grid : predict_grids(subject, study.settings, runner)) {
    for (const SizeOutcomes& at : grid.sizes) {
      for (std::size_t i = 0; i < at.outcomes.size(); ++i) {
        const Outcome& outcome = at.outcomes[i];
        if (!outcome.result) {
          ++skipped;
          continue;
        }
        const CaseKey key = key_of(subject.collective, grid.algorithms[i],
                                   grid.setting->placement.ranks(), at.size, subject.call);
        Row row = row_of(grid, at, i);
        append(row, {{"type", name_of(key.type)}});
        if (reduces(subject.collective)) row.push_back({"op", name_of(key.op)});
        if (has_root(subject.collective)) row.push_back({"root", key.root});
        cases.push_back({&study, grid.setting, key, row, outcome.result->seconds, outcome.chosen});
      }
    }
  }
  return cases;
}

std::vector<Comparison> predict(const BisectionStudy& subject, const Study& study,
                                const Runner& runner, std::size_t& skipped) {
  std::vector<Comparison> cases;
  for (const BisectionEstimate& estimate : estimate_bisection(subject, study.settings, runner)) {
    if (!estimate.skipped.empty()) {
      ++skipped;
      continue;
    }
    const CaseKey key{.algorithm = to_string(estimate.pattern),
                      .ranks = estimate.setting->placement.ranks(),
                      .size = estimate.size,
                      .reps = subject.options.reps,
                      .rounds = estimate.summary.rounds};
    const Seconds seconds = estimate.summary.volume / estimate.summary.ebb;
    Row row = rows_of({estimate}).front();
    if (find_field(row, "reps") == nullptr) row.push_back({"reps", key.reps});
    row.push_back({"seconds", seconds});
    cases.push_back({&study, estimate.setting, key, row, seconds});
  }
  return cases;
}

// All rounds of a stride are alike, so their number does not tell cases apart.
CaseKey comparable(CaseKey key) {
  if (!key.collective && key.algorithm.starts_with("stride")) key.rounds = 0;
  return key;
}

std::string describe(const CaseKey& key) {
  return key.collective
             ? fmt::format("{} {} of {} on {}", name_of(*key.collective), key.algorithm,
                           to_string(key.size), counted(key.ranks, "rank"))
             : fmt::format("{} bisection of {} in {} on {}", key.algorithm, to_string(key.size),
                           counted(key.rounds, "round"), counted(key.ranks, "rank"));
}

// In these, a rank that is done starts the next call while the others are still in this one.
bool calls_overlap(const CaseKey& key) {
  return key.collective && (has_root(*key.collective) || key.collective == Collective::scan ||
                            key.collective == Collective::exscan);
}

bool stands_for(const Measured& measured, const Setting& setting) {
  return measured.key.ranks == setting.placement.ranks() &&
         measured.placement.value_or(setting.placement_name) == setting.placement_name &&
         measured.variant.value_or(setting.variant) == setting.variant;
}

std::optional<Collective> collective_of(const Study& study) {
  const auto* subject = std::get_if<CollectiveStudy>(&study.subject);
  return subject != nullptr ? std::optional{subject->collective} : std::nullopt;
}

void refuse_ambiguity(const Study& study, const Measured& measured) {
  if (measured.key.collective != collective_of(study)) return;
  std::vector<std::string> labels;
  for (const Setting& setting : study.settings) {
    if (stands_for(measured, setting)) labels.push_back(setting.label);
  }
  if (labels.size() < 2) return;
  throw InputError(
      fmt::format("the study '{}' has {}, and the measurements do not say which they are of; "
                  "choose with --placement, "
                  "or give their rows a 'placement' or 'variant'",
                  study.name, listed(labels)));
}

// Gives each case its measured time, and counts what is worth a note.
class Matcher {
 public:
  void add(std::span<Comparison> cases, const std::vector<Measured>& measurements) {
    std::map<CaseKey, std::vector<const Measured*>> by_key;
    for (const Measured& measured : measurements)
      by_key[comparable(measured.key)].push_back(&measured);
    for (Comparison& comparison : cases) {
      std::vector<const Measured*> found = by_key[comparable(comparison.key)];
      const auto ran_another = [&](const Measured* measured) {
        return !measured->chosen.empty() && measured->chosen != comparison.chosen;
      };
      if (found.empty()) {
        if (unmeasured_++ == 0) first_unmeasured_ = describe(comparison.key);
      } else if (std::erase_if(found, ran_another); found.empty()) {
        ++other_choices_;
      } else {
        std::ranges::sort(found, {}, &Measured::seconds);
        comparison.measured =
            0.5 * (found[(found.size() - 1) / 2]->seconds + found[found.size() / 2]->seconds);
        if (found.front()->back_to_back && calls_overlap(comparison.key)) ++overlapping_;
        validation_.cases.push_back(std::move(comparison));
      }
    }
  }

  Validation finish(std::size_t skipped) {
    const auto note = [&](std::size_t count, const std::string& text) {
      if (count > 0)
        validation_.notes.push_back(fmt::format("{} {}.", counted(count, "case"), text));
    };
    note(skipped, "had no prediction; 'tutti run' or 'tutti predict' says why");
    note(unmeasured_, "had no measurement, such as " + first_unmeasured_);
    note(other_choices_,
         "of auto ran another algorithm than predicted and cannot be compared; give the job the "
         "cluster's locations (tutti launch --cluster) and the same tuning file");
    note(overlapping_,
         "had calls timed back to back, where they overlap and look faster than one call is; "
         "measure with 'tutti bench --separate'");
    if (!validation_.cases.empty()) return std::move(validation_);
    std::string why;
    for (const std::string& text : validation_.notes) why += " " + text;
    throw InputError("there is nothing to compare." + why);
  }

 private:
  Validation validation_;
  std::size_t unmeasured_ = 0;
  std::size_t other_choices_ = 0;
  std::size_t overlapping_ = 0;
  std::string first_unmeasured_;
};

}  // namespace

Validation validate(const Scenario& scenario, const Measurer& measure, const Runner& runner) {
  std::vector<Comparison> cases;
  std::size_t skipped = 0;
  for (const Study& study : scenario.studies) {
    const auto predict_study = [&](const auto& subject) {
      return predict(subject, study, runner, skipped);
    };
    std::ranges::move(std::visit(predict_study, study.subject), std::back_inserter(cases));
  }
  Matcher matcher;
  for (auto first = cases.begin(); first != cases.end();) {
    const auto last = std::find_if(
        first, cases.end(), [&](const Comparison& next) { return next.setting != first->setting; });
    matcher.add({first, last}, measure(*first->study, *first->setting));
    first = last;
  }
  return matcher.finish(skipped);
}

Validation validate(const Scenario& scenario, const std::vector<Measured>& measurements,
                    const Runner& runner) {
  for (const Study& study : scenario.studies) {
    for (const Measured& measured : measurements) refuse_ambiguity(study, measured);
  }
  const auto measure = [&](const Study& /*study*/, const Setting& setting) {
    std::vector<Measured> own;
    std::ranges::copy_if(measurements, std::back_inserter(own),
                         [&](const Measured& measured) { return stands_for(measured, setting); });
    return own;
  };
  Validation validation = validate(scenario, measure, runner);

  std::set<CaseKey> compared;
  for (const Comparison& comparison : validation.cases) compared.insert(comparable(comparison.key));
  const auto unused = [&](const Measured& measured) {
    return !compared.contains(comparable(measured.key));
  };
  if (const auto first = std::ranges::find_if(measurements, unused); first != measurements.end()) {
    validation.notes.push_back(fmt::format(
        "{} went unused, such as {}.",
        counted(std::ranges::count_if(measurements, unused), "measurement"), describe(first->key)));
  }
  return validation;
}

std::vector<Contest> contests_of(std::span<const Comparison> cases) {
  std::vector<Contest> contests;
  for (auto first = cases.begin(); first != cases.end();) {
    std::vector<const Comparison*> entrants;
    auto next = first;
    for (; next != cases.end() && next->setting == first->setting &&
           next->key.size == first->key.size;
         ++next) {
      if (next->key.collective && next->chosen.empty()) entrants.push_back(&*next);
    }
    first = next;
    if (entrants.size() < 2) continue;
    contests.push_back({std::ranges::min(entrants, {}, &Comparison::predicted),
                        std::ranges::min(entrants, {}, &Comparison::measured)});
  }
  return contests;
}

}  // namespace tutti::scenarios
