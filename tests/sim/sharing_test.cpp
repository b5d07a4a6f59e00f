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

  /// The flow moves its bytes `messages` times, one after another.
  void add(double start, double bytes, const Path& path, int messages = 1) {
    Timed& timed = flows_.emplace_back();
    timed.owner = this;
    timed.bytes = bytes;
    timed.messages = messages;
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
  std::uint64_t solved_rates() const { return sharing_.solved_rates(); }

 private:
  struct Timed final : sim::Event {
    void happen() override {
      end = owner->engine_.now().value;
      if (messages-- > 0) owner->sharing_.start(flow, bytes, *this);
    }

    Flows* owner = nullptr;
    sim::Sharing::Flow flow;
    double bytes = 0;
    double end = 0;
    int messages = 0;
  };

  sim::Engine engine_;
  sim::Sharing sharing_;
  std::vector<sim::Allocation::Resource> resources_;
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

// Whole numbers make many rates and times tie, and queues restart flows as they end.
TEST(Sharing, SolvingOnlyNearAChangeAgreesWithSolvingEverything) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const auto ends = [seed](bool bypass) {
      std::mt19937 random{seed};
      const std::size_t per_hop = 3 + (seed % 20);
      const auto from_one_to = [&](unsigned most) {
        return 1.0 + static_cast<double>(random() % most);
      };
      std::vector<double> capacities(3 * per_hop);
      for (double& capacity : capacities) capacity = 4 * from_one_to(seed % 2 == 0 ? 1 : 4);
      Flows flows{capacities, bypass};
      for (int i = 0; i < 150; ++i) {
        Flows::Path path;
        for (std::size_t hop = random() % 2; hop < 3; ++hop) {
          const std::size_t resource = (hop * per_hop) + (random() % per_hop);
          path.emplace_back(resource, from_one_to(2));
        }
        const double start = from_one_to(20);
        const double bytes = from_one_to(3);
        flows.add(start, bytes, path, static_cast<int>(from_one_to(3)));
      }
      return flows.ends();
    };
    SCOPED_TRACE(seed);
    expect_near(ends(true), ends(false));
  }
}

// Each flow shares one resource with the flow before it, and one with the flow after it.
TEST(Sharing, TheEndOfAFlowInALongChainReachesOnlyItsNeighbours) {
  constexpr std::size_t count = 500;
  Flows flows{std::vector<double>(count + 1, 2)};
  for (std::size_t i = 0; i < count; ++i)
    flows.add(0, 1 + static_cast<double>(i), {{i, 1}, {i + 1, 1}});
  const std::vector<double> ends = flows.ends();
  for (std::size_t i = 0; i + 1 < count; ++i)
    EXPECT_NEAR(ends[i], 1 + static_cast<double>(i), 1e-9);
  EXPECT_NEAR(ends.back(), count - 0.5, 1e-9);
  EXPECT_LT(flows.solved_rates(), 4 * count);
}

}  // namespace
}  // namespace tutti::test
