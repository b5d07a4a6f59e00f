// The typed interface to predictions and bisection.
#include <tutti/bisection.hpp>
#include <tutti/predict.hpp>

#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

// A path has a latency of 2 µs, and a link carries 1 GB/s.
PlacedJob eight_hosts() {
  return PlacedJob{Cluster{"switch:hosts=8,bandwidth=1GB/s,latency=1us,host=ideal"}};
}

PlacedJob behind_one_uplink(const std::string& placement = "block") {
  return PlacedJob{
      Cluster{
          "leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,bandwidth=1GB/s,latency=0s,host=ideal"},
      {.placement = placement}};
}

TEST(PredictApi, FollowsTheFormulas) {
  const std::vector<SizeResult> sizes =
      predict(eight_hosts(),
              {.algorithms = {"ring", "recursive-doubling", "auto"}, .sizes = {{8'000'000}, {33}}});
  ASSERT_EQ(sizes.size(), 2);
  EXPECT_EQ(sizes[0].requested.value, 33);
  EXPECT_EQ(sizes[0].size.value, 32);
  const std::vector<AlgorithmResult>& algorithms = sizes[1].algorithms;
  const Prediction& ring = algorithms.at(0).prediction.value();
  EXPECT_NEAR(ring.seconds.value, 14 * (2e-6 + 1e-3), 1e-9);
  EXPECT_NEAR(ring.busbw.value, 14e6 / ring.seconds.value, 1);
  EXPECT_EQ(ring.messages, 14 * 8);
  EXPECT_EQ(ring.bottleneck.kind, Bottleneck::Kind::link);
  EXPECT_EQ(ring.bytes_by_level.at(1).bytes, 2 * 14 * 8e6);
  EXPECT_NEAR(algorithms.at(1).prediction.value().seconds.value, 3 * (2e-6 + 8e-3), 1e-9);
  // It sends the ring's bytes in fewer rounds.
  EXPECT_EQ(algorithms.at(2).chosen, "rabenseifner");
}

TEST(PredictApi, TakesSeveralJobsAndReportsProgress) {
  const std::vector jobs{behind_one_uplink(), behind_one_uplink("scattered")};
  EXPECT_EQ(jobs[1].host_of(1), "host4");
  StudyProgress last;
  const auto results = predict(
      jobs, {.algorithms = {"ring"}, .sizes = {{1 << 20}}},
      {.link_loads = true, .on_progress = [&](const StudyProgress& progress) { last = progress; }});
  const Prediction& block = results.at(0)[0].algorithms[0].prediction.value();
  const Prediction& scattered = results.at(1)[0].algorithms[0].prediction.value();
  EXPECT_NEAR(scattered.seconds / block.seconds, 4, 1e-6);
  EXPECT_NEAR(std::ranges::max(scattered.link_loads), 1, 1e-6);
  EXPECT_EQ(last.finished, 2);
  EXPECT_DOUBLE_EQ(last.share, 1);
}

TEST(PredictApi, ProgressRunsOnceThroughAllBatches) {
  std::vector<double> shares;
  predict_bisection(
      behind_one_uplink(), {.sizes = {{1000}, {2000}}},
      {.on_progress = [&](const StudyProgress& now) { shares.push_back(now.share); }});
  ASSERT_GT(shares.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(shares, [](double a, double b) { return a < b - 1e-9; }));
  EXPECT_NEAR(shares.back(), 1, 1e-9);
}

TEST(PredictApi, SaysWhyACaseHasNoPrediction) {
  const CollectiveStudy study{.algorithms = {"ring", "swing:dims=3x3"}, .sizes = {{1024}}};
  const auto skipped = predict(eight_hosts(), study, {.max_messages = 100})[0].algorithms;
  EXPECT_EQ(skipped[0].skip.value().cause, Skip::Cause::too_many_messages);
  EXPECT_EQ(skipped[0].skip.value().needed, 112);
  EXPECT_EQ(skipped[1].skip.value().cause, Skip::Cause::refused);
  const auto stopped = predict(eight_hosts(), study, {.stop = [] { return true; }})[0].algorithms;
  EXPECT_FALSE(stopped[0].prediction || stopped[0].skip);
}

TEST(PredictApi, RefusesABadStudy) {
  const std::vector<CollectiveStudy> studies{{.algorithms = {"rnig"}},
                                             {.algorithms = {}},
                                             {.sizes = {}},
                                             {.sizes = std::vector<Bytes>(1001)},
                                             {.op = Op::bit_and},
                                             {.root = 8},
                                             {.root = -1}};
  for (const CollectiveStudy& study : studies)
    EXPECT_THROW(predict(eight_hosts(), study), InputError);
  EXPECT_THROW(size_range({8}, {64}, 1), InputError);
  EXPECT_THROW(behind_one_uplink("cylic"), InputError);
}

TEST(BisectionApi, FourFlowsShareTheUplinkByEitherMethod) {
  const auto results = predict_bisection(
      behind_one_uplink(), {.patterns = {parse_traffic_pattern("stride:4")},
                            .methods = {BisectionMethod::simulate, BisectionMethod::static_load},
                            .keep_flows = true});
  ASSERT_EQ(results.size(), 2);
  for (const BisectionResult& result : results) {
    EXPECT_NEAR(result.summary.ebb.value, 0.25e9, 1e3);
    EXPECT_EQ(result.cut.bandwidth.value, 1e9);
    EXPECT_EQ(result.hottest_links.at(0).max_flows, 4);
    EXPECT_EQ(result.flows.size(), 8);
  }
}

TEST(BisectionApi, RefusesABadStudy) {
  const std::vector<BisectionStudy> studies{{.patterns = {}},
                                            {.patterns = {{TrafficPattern::Kind::stride, 8}}},
                                            {.patterns = {{TrafficPattern::Kind::stride, -1}}},
                                            {.sizes = {{0}}},
                                            {.rounds = 0},
                                            {.reps = 0},
                                            {.buckets = 0}};
  for (const BisectionStudy& study : studies)
    EXPECT_THROW(predict_bisection(eight_hosts(), study), InputError);
}

}  // namespace
}  // namespace tutti::test
