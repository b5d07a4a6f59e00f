// Flows on bare resources, against max-min shares that are worked out by hand.
#include "sim/engine/sharing.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tutti::test {
namespace {

class Flows {
 public:
  /// Pairs of a resource's index and the flow's coefficient on it.
  using Path = std::vector<std::pair<std::size_t, double>>;

  explicit Flows(const std::vector<double>& capacities, bool bypass = true)
      : sharing_(engine_, bypass, nullptr), resources_(capacities.size()) {
    for (std::size_t i = 0; i < capacities.size(); ++i) resources_[i].capacity = capacities[i];
  }

  void add(double start, double bytes, const Path& path) {
    Timed& timed = flows_.emplace_back();
    timed.owner = this;
    timed.bytes = bytes;
    timed.flow.peak_rate = sim::unlimited;
    for (const auto& [index, coefficient] : path) {
      timed.flow.usages.push_back({&resources_[index], coefficient});
      timed.flow.peak_rate =
          std::min(timed.flow.peak_rate, resources_[index].capacity / coefficient);
    }
    engine_.at({start}, timed);
  }

  std::vector<double> ends() {
    engine_.run();
    std::vector<double> times;
    for (const Timed& timed : flows_) times.push_back(timed.end);
    return times;
  }

  std::uint64_t contended_flows() const { return sharing_.contended_flows(); }

 private:
  struct Timed final : sim::Event {
    void happen() override {
      end = owner->engine_.now().value;
      if (!std::exchange(started, true)) owner->sharing_.start(flow, bytes, *this);
    }

    Flows* owner = nullptr;
    sim::Sharing::Flow flow;
    double bytes = 0;
    double end = 0;
    bool started = false;
  };

  sim::Engine engine_;
  sim::Sharing sharing_;
  std::vector<sim::Sharing::Resource> resources_;
  std::deque<Timed> flows_;
};

void expect_near(const std::vector<double>& ends, const std::vector<double>& expected) {
  ASSERT_EQ(ends.size(), expected.size());
  for (std::size_t i = 0; i < ends.size(); ++i) EXPECT_NEAR(ends[i], expected[i], 1e-9) << i;
}

TEST(Sharing, AFlowThatStartsAsAnotherEndsNeedsNoSolver) {
  Flows flows{{10}};
  flows.add(0, 10, {{0, 1}});
  flows.add(1, 10, {{0, 1}});
  expect_near(flows.ends(), {1, 2});
  EXPECT_EQ(flows.contended_flows(), 0U);
}

TEST(Sharing, ACoefficientCountsAsThatManyFlows) {
  Flows flows{{12}};
  flows.add(0, 3, {{0, 3}});
  flows.add(0, 15, {{0, 1}});
  expect_near(flows.ends(), {1, 2});
}

// From time 1, the second flow is held to 2 by another resource, which leaves 8 to the first.
TEST(Sharing, ALaterOverloadFreesBandwidthOnAnEarlierOne) {
  Flows flows{{10, 6}};
  flows.add(0, 13, {{0, 1}});
  flows.add(0, 9, {{0, 1}, {1, 1}});
  flows.add(1, 4, {{1, 1}});
  flows.add(1, 4, {{1, 1}});
  expect_near(flows.ends(), {2, 3, 3, 3});
}

TEST(Sharing, HidingResourcesFromTheSolverChangesNoTime) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    const auto ends = [seed](bool bypass) {
      std::mt19937 random{seed};
      std::uniform_real_distribution<double> between{1, 10};
      std::vector<double> capacities(12);
      for (double& capacity : capacities) capacity = between(random) * between(random);
      Flows flows{capacities, bypass};
      for (int i = 0; i < 40; ++i) {
        const Flows::Path path{{random() % 4, 1}, {4 + (random() % 4), 2}, {8 + (random() % 4), 1}};
        const double start = between(random);
        flows.add(start, between(random), path);
      }
      return flows.ends();
    };
    SCOPED_TRACE(seed);
    expect_near(ends(true), ends(false));
  }
}

}  // namespace
}  // namespace tutti::test
