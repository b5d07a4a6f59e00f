// The sentences that sum up a study. Here the wording is the point.
#include "algorithms/base/text.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// In Markdown, each is on one line.
std::vector<std::string> findings_of(const std::string& scenario) {
  const TemporaryFolder folder;
  const std::string page =
      output_of("tutti run --format markdown " + folder.write("s.yaml", scenario));
  std::vector<std::string> findings;
  for (const std::string_view line : detail::split(page, '\n')) {
    if (line.starts_with("- ")) findings.emplace_back(line.substr(2));
  }
  return findings;
}

TEST(Findings, AreAtMostFiveWithTheLargestChangeFirstAndTheGainKept) {
  EXPECT_THAT(
      findings_of(R"(
cluster: {kind: switch, hosts: 2, bandwidth: 1GB/s, latency: 0s, host: ideal}
sweep: {bandwidth: [1GB/s, 500MB/s, 1.25GB/s, 100MB/s, 250MB/s, 800MB/s, 1.001GB/s]}
studies: [{collective: broadcast, algorithms: binomial, sizes: 1MB}])"),
      ElementsAre("bandwidth=100MB/s takes 10.0× as long as bandwidth=1GB/s (1 ms → 10 ms).",
                  HasSubstr("bandwidth=250MB/s takes 4.00× as long"),
                  HasSubstr("bandwidth=1.25GB/s takes 20% less time than"),
                  HasSubstr("binomial takes 1 ms with bandwidth=1GB/s")));
}

TEST(Findings, NameTheLinkThatAChangeMakesTheBottleneck) {
  EXPECT_THAT(findings_of(R"(
cluster: {kind: switch, hosts: 4, bandwidth: 1GB/s, latency: 0s, host: ideal}
sweep: [{name: healthy}, {name: same}, {name: slow, degrade: {host3: 25%}}]
studies: [{collective: allgather, algorithms: ring, sizes: 4MB}])"),
              ElementsAre(AllOf(HasSubstr("(3 ms → 12 ms)"), HasSubstr("host3")),
                          "“same” is as fast as “healthy”, within 2%.", HasSubstr("ring takes")));
}

TEST(Findings, CompareCasesThatDifferInOneThing) {
  // Stride 1 sends one flow over each leaf's uplinks, and stride 4 all four.
  const std::vector<std::string> findings = findings_of(R"(
cluster: {kind: leaf-spine, leaves: 2, hosts_per_leaf: 4, spines: 2, bandwidth: 1GB/s}
sweep: {spines: [2, 1]}
studies: [{bisection: {pattern: ["stride:1", "stride:4"], method: static}}])");
  EXPECT_THAT(
      findings,
      AllOf(
          Contains("A rank gets 50% less bandwidth with “spines=1, stride:4” than with “spines=2, "
                   "stride:4” (500 MB/s → 250 MB/s)."),
          Not(Contains(HasSubstr("75% less")))));
}

TEST(Findings, AutoHasNoCrossoverWithTheAlgorithmThatItChose) {
  const std::string command =
      "tutti predict broadcast --sizes 8B..64MiB --cluster switch:hosts=16,bandwidth=1GB/s";
  const std::string largest = rows_of(command + " --algorithms auto").back().at("chosen");
  const std::string text = output_of(command + " --algorithms auto," + largest);
  EXPECT_THAT(text, AllOf(HasSubstr("crossover"), HasSubstr("auto ("), Not(HasSubstr("near"))));
}

TEST(Findings, LatencyIsNotBlamedWhileALinkIsBusyMostOfTheTime) {
  std::size_t hidden = 0;
  for (const Json& row : rows_of("tutti predict allreduce --sizes 1KiB..4MiB --factor 2 --cluster "
                                 "switch:hosts=8,bandwidth=1GB/s,latency=100us")) {
    if (!row.contains("seconds")) continue;
    const double half = row["seconds"].get<double>() / 2;
    const bool is_busy = row["bottleneck_seconds"] > half;
    if (row["critical_path"]["latency"] <= half) continue;
    EXPECT_EQ(row["dominant"], is_busy ? "bandwidth" : "latency") << row;
    hidden += is_busy ? 1 : 0;
  }
  EXPECT_GT(hidden, 0);
}

}  // namespace
}  // namespace tutti::test
