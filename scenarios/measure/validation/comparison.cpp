#include "scenarios/measure/validation/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/checks.hpp"

namespace tutti::scenarios {
namespace {

void add_cases(const Study& study, const Grids& grids, std::vector<Comparison>& cases,
               Caveats& caveats) {
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) {
      for (const AlgorithmResult& each : at.algorithms) {
        if (!each.prediction) {
          ++caveats.unpredicted;
          continue;
        }
        cases.push_back({&study, grid.setting,
                         key_of(*grid.study, each.name, grid.setting->ranks(), at.size),
                         GridCell{&grid, &at, &each}, each.prediction->seconds, each.chosen});
      }
    }
  }
}

void add_cases(const Study& study, const PredictedBisections& bisections,
               std::vector<Comparison>& cases, Caveats& caveats) {
  for (const PredictedBisection& bisection : bisections) {
    if (bisection.skip) {
      ++caveats.unpredicted;
      continue;
    }
    const CaseKey key{.pattern = bisection.pattern,
                      .ranks = bisection.setting->ranks(),
                      .size = bisection.size,
                      .reps = std::any_cast<const BisectionStudy&>(study.subject).reps,
                      .rounds = bisection.summary.rounds};
    cases.push_back({&study, bisection.setting, key, &bisection,
                     bisection.summary.volume / bisection.summary.ebb});
  }
}

// All rounds of a stride are identical, so their number does not tell cases apart.
CaseKey comparable(CaseKey key) {
  if (!key.collective && key.pattern.kind == TrafficPattern::Kind::stride) key.rounds = 0;
  return key;
}

bool stands_for(const Measured& measured, const Setting& setting) {
  return measured.key.ranks == setting.placement().ranks() &&
         (measured.ranks_per_host == 0 ||
          std::min(measured.ranks_per_host, measured.key.ranks) == setting.ranks_per_host()) &&
         measured.placement.value_or(setting.placement_name) == setting.placement_name &&
         measured.variant.value_or(setting.variant.name) == setting.variant.name;
}

std::optional<Collective> collective_of(const Study& study) {
  const auto* subject = std::any_cast<CollectiveStudy>(&study.subject);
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
      fmt::format("the study '{}' has {}, and the measurements do not say which one was measured; "
                  "choose with --placement, or give their rows a 'placement' or 'variant'",
                  study.name, detail::listed(labels)));
}

// Gives each case its measured time, or counts it among the caveats.
void match(std::span<Comparison> cases, const std::vector<Measured>& measurements,
           Validation& validation) {
  std::map<CaseKey, std::vector<const Measured*>> by_key;
  for (const Measured& measured : measurements)
    by_key[comparable(measured.key)].push_back(&measured);
  for (Comparison& comparison : cases) {
    std::vector<const Measured*> found = by_key[comparable(comparison.key)];
    const auto ran_another = [&](const Measured* measured) {
      return !measured->chosen.empty() && measured->chosen != comparison.chosen;
    };
    if (found.empty()) {
      validation.caveats.unmeasured.push_back(comparison.key);
    } else if (std::erase_if(found, ran_another); found.empty()) {
      ++validation.caveats.other_choices;
    } else {
      std::ranges::sort(found, {}, &Measured::seconds);
      comparison.measured =
          0.5 * (found[(found.size() - 1) / 2]->seconds + found[found.size() / 2]->seconds);
      const std::optional<Collective> collective = comparison.key.collective;
      if (found.front()->back_to_back && collective && lets_ranks_run_ahead(*collective)) {
        ++validation.caveats.overlapping;
        comparison.counted = false;
      }
      validation.cases.push_back(std::move(comparison));
    }
  }
}

}  // namespace

Validation validate(const std::vector<StudyResult>& predictions, const Measurer& measure) {
  Validation validation;
  std::vector<Comparison> cases;
  for (const StudyResult& result : predictions) {
    if (const auto* grids = std::get_if<Grids>(&result.results))
      add_cases(*result.study, *grids, cases, validation.caveats);
    if (const auto* bisections = std::get_if<PredictedBisections>(&result.results))
      add_cases(*result.study, *bisections, cases, validation.caveats);
  }
  for (auto first = cases.begin(); first != cases.end();) {
    const auto last = std::find_if(
        first, cases.end(), [&](const Comparison& next) { return next.setting != first->setting; });
    match({first, last}, measure(*first->study, *first->setting), validation);
    first = last;
  }
  return validation;
}

Validation validate(const std::vector<StudyResult>& predictions,
                    const std::vector<Measured>& measurements) {
  Validation validation =
      validate(predictions, [&](const Study& /*study*/, const Setting& setting) {
        std::vector<Measured> own;
        std::ranges::copy_if(measurements, std::back_inserter(own), [&](const Measured& measured) {
          return stands_for(measured, setting);
        });
        return own;
      });
  std::set<CaseKey> compared;
  for (const Comparison& comparison : validation.cases) compared.insert(comparable(comparison.key));
  for (const Measured& measured : measurements) {
    if (!compared.contains(comparable(measured.key)))
      validation.caveats.unused.push_back(measured.key);
  }
  return validation;
}

void check_unambiguous(const Scenario& scenario, const std::vector<Measured>& measurements) {
  for (const Study& study : scenario.studies) {
    for (const Measured& measured : measurements) refuse_ambiguity(study, measured);
  }
}

}  // namespace tutti::scenarios
