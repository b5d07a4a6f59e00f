// Checks of an algorithm for a GoogleTest suite. Link tutti::verify and rapidcheck.
//
//   TEST(MyRing, IsRight) {
//     EXPECT_TRUE(tutti::verify::is_correct(my_ring()));
//     EXPECT_TRUE(tutti::verify::matches_reference(my_ring(), "segment=1KiB"));
//   }
#pragma once

#include <gtest/gtest.h>

#include <tutti/generators.hpp>
#include <tutti/verify.hpp>

namespace tutti::verify {

/// Runs the checks of `tutti verify`. A failure's message has the smallest counterexample.
inline testing::AssertionResult is_correct(const Choice& choice, const Scope& scope = {}) {
  const Report report = check(choice, scope);
  if (report.counterexample) {
    return testing::AssertionFailure()
           << choice.algorithm().name << " fails with " << report.counterexample->text;
  }
  if (report.verdict == Verdict::untested) {
    return testing::AssertionFailure() << choice.text() << " is untested: " << report.refusal;
  }
  return testing::AssertionSuccess() << name_of(report.verdict) << ", " << report.cases << " cases";
}

inline testing::AssertionResult is_correct(const Algorithm& algorithm, const Scope& scope = {}) {
  return is_correct(Choice{algorithm}, scope);
}

/// Checks the algorithm with these settings, as in `dims=2x3x4`.
testing::AssertionResult is_correct(const Algorithm& algorithm,
                                    const std::convertible_to<std::string_view> auto& settings,
                                    const Scope& scope = {}) {
  return is_correct(Choice{algorithm, settings}, scope);
}

/// Runs the algorithm with real data on random clusters, and then on long vectors. RapidCheck
/// prints its seed and, after a failure, the shrunk trial.
inline testing::AssertionResult matches_reference(const Choice& choice) {
  std::string wrong;
  bool has_moved_data = false;
  const auto passes = [&](const Trial& trial) {
    has_moved_data = has_moved_data || (trial.setting.ranks() > 1 && trial.count > 0);
    const std::string found = run_trial({&choice, 1}, trial);
    if (!found.empty()) wrong = to_string(trial) + ": " + found;
    return found.empty();
  };
  const bool holds = rc::check(choice.text() + " matches the serial reference", [&] {
    const std::optional<Trial> trial = served_trial(choice, *trials());
    if (trial && !passes(*trial)) RC_FAIL(wrong);
  });
  if (!holds || !std::ranges::all_of(long_trials(choice), passes)) {
    return testing::AssertionFailure() << wrong;
  }
  if (has_moved_data) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << choice.text() << " is untested: it refuses every trial that moves data between ranks";
}

inline testing::AssertionResult matches_reference(const Algorithm& algorithm,
                                                  std::string_view settings = {}) {
  return matches_reference(Choice{algorithm, settings});
}

}  // namespace tutti::verify
