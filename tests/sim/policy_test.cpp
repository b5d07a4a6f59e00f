#include "sim/predict/policy.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tutti::test {
namespace {

using enum sim::Decision::Action;

sim::Prospects costly_case(double error) {
  return {.error = error, .tolerance = 0.004, .spent = 3e4, .next_samples = 6e4, .in_full = 2e7};
}

TEST(Policy, SamplesUntilTheyAgree) {
  EXPECT_EQ(sim::decide(costly_case(0.02)).action, sample_more);
  EXPECT_EQ(sim::decide(costly_case(0.003)).action, accept);
}

TEST(Policy, DoesNotTrustTheAgreementOfTinySamples) {
  sim::Prospects prospects = costly_case(0.001);
  prospects.spent = 100;
  prospects.next_samples = 200;
  EXPECT_EQ(sim::decide(prospects).action, sample_more);
}

TEST(Policy, RunsInFullWhereSamplesCannotBeTrustedUnlessALimitForbidsIt) {
  sim::Prospects prospects = costly_case(0);
  prospects.lasting_error = 0.15;
  EXPECT_EQ(sim::decide(prospects).action, run_in_full);
  prospects.may_run_in_full = false;
  EXPECT_EQ(sim::decide(prospects).action, accept);
}

TEST(Policy, NeverSpendsAQuarterMoreThanTheWholeOnModerateErrors) {
  std::mt19937 random{1};
  const auto between = [&](double least, double most) {
    return least * std::pow(most / least, std::generate_canonical<double, 32>(random));
  };
  int full_runs = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    sim::Prospects now = costly_case(between(0.001, sim::large_error));
    now.in_full = between(1.5e5, 1e9);
    sim::Decision::Action action = sample_more;
    while ((action = sim::decide(now).action) == sample_more) {
      now.spent += now.next_samples;
      now.next_samples *= 2;
      now.error = between(0.001, sim::large_error);
    }
    full_runs += action == run_in_full ? 1 : 0;
    EXPECT_LE(now.spent + (action == run_in_full ? now.in_full : 0), 1.25 * now.in_full) << trial;
  }
  EXPECT_GT(full_runs, 100);
}

}  // namespace
}  // namespace tutti::test
