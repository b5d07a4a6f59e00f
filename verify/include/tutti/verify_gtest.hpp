// Checks of an algorithm for a GoogleTest suite. Link tutti::verify and rapidcheck.
//
//   TEST(MyRing, IsRight) {
//     EXPECT_TRUE(tutti::verify::is_correct(my_ring()));
//     EXPECT_TRUE(tutti::verify::matches_reference(my_ring()));
//   }
#pragma once

#include <gtest/gtest.h>

#include <tutti/generators.hpp>
#include <tutti/verify.hpp>

namespace tutti::verify {

/// What `tutti verify` checks. A failure holds the smallest counterexample.
inline testing::AssertionResult is_correct(const Algorithm& algorithm, const Scope& scope = {}) {
  const Report report = check(Choice{algorithm}, scope);
  if (report.counterexample) {
    return testing::AssertionFailure()
           << algorithm.name << " fails with " << report.counterexample->text;
  }
  if (report.verdict == Verdict::skipped) {
    return testing::AssertionFailure() << algorithm.name << " serves no case: " << report.refusal;
  }
  return testing::AssertionSuccess() << name_of(report.verdict) << ", " << report.cases << " cases";
}

/// Real data on random clusters. RapidCheck prints its seed, and the trial that fails, shrunk.
inline testing::AssertionResult matches_reference(const Algorithm& algorithm) {
  const Choice choice{algorithm};
  std::string wrong;
  const bool holds = rc::check(algorithm.name + " matches the serial reference", [&] {
    const Trial trial = *trials();
    const std::string found = run_trial({&choice, 1}, trial);
    if (found.empty()) return;
    wrong = to_string(trial) + ": " + found;
    RC_FAIL(found);
  });
  return holds ? testing::AssertionSuccess() : testing::AssertionFailure() << wrong;
}

}  // namespace tutti::verify
