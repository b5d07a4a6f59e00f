// The rules of `tutti tune --for openmpi`, as Open MPI itself follows them.
#include <fmt/core.h>

#include <map>
#include <sstream>

#include "tests/algorithms/variants.hpp"
#include "tests/scenarios/folder.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class OpenMpi : public InFolder {
 protected:
  using Traffic = std::map<int, std::pair<long, long>>;

  void SetUp() override {
    if (shell("command -v open-mpi-call && command -v mpirun.openmpi").status != 0)
      GTEST_SKIP() << "Open MPI is not installed";
  }

  // Keeps the flags that `tune` prints, and gives its warnings.
  std::string tune(const std::string& words) {
    const Json answer = json_of(here(
        "tutti tune --for openmpi --output 'the rules' --cluster switch:hosts=4,bandwidth=1Gbps " +
        words));
    flags = answer["usage"];
    flags.erase(0, flags.find("--mca"));
    return answer["warnings"].dump();
  }

  Outcome run(int ranks, const std::string& words) const {
    return shell(
        here(fmt::format("ASAN_OPTIONS=detect_leaks=0 RES_OPTIONS=attempts:0 "
                         "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -np {} "
                         "--mca btl self,vader --mca mpi_yield_when_idle 1 {} {}",
                         ranks, flags, words)));
  }

  // By Open MPI's own monitoring: the bytes and messages that rank 0's collectives sent each peer.
  Traffic traffic_of(int ranks, const std::string& call) const {
    const Outcome job = run(ranks,
                            "--mca pml ob1,monitoring --mca pml_monitoring_enable 2 --mca "
                            "pml_monitoring_enable_output 3 "
                            "--mca pml_monitoring_filename seen open-mpi-call " +
                                call);
    EXPECT_EQ(job.status, 0) << job.err;
    std::istringstream lines{
        output_of(here("awk '$1 == \"I\" { print $3, $4, $6 }' seen.0.prof && rm seen.*"))};
    Traffic traffic;
    for (int peer = 0; lines >> peer;) lines >> traffic[peer].first >> traffic[peer].second;
    return traffic;
  }

  std::string flags;
};

TEST_F(OpenMpi, FollowsTheRulesBySizeAndOnlyAtTheirRankCount) {
  constexpr long n = 1 << 20;
  const Traffic untuned = traffic_of(4, "allreduce 1048576");
  const Traffic fewer = traffic_of(3, "allreduce 1048576");
  const Traffic more = traffic_of(5, "allreduce 1048576");
  tune("allreduce --unsafe --algorithms ring,recursive-doubling --sizes 8B..1MiB");
  const Traffic ring{{1, {6 * n / 4, 6}}};
  EXPECT_NE(untuned, ring);
  EXPECT_EQ(traffic_of(4, "allreduce 1048576"), ring);
  EXPECT_EQ(traffic_of(4, "allreduce 16"), (Traffic{{1, {16, 1}}, {2, {16, 1}}}));
  // Open MPI never takes this one for long vectors by itself.
  tune("allreduce --algorithms recursive-doubling --sizes 1MiB");
  EXPECT_EQ(traffic_of(4, "allreduce 1048576"), (Traffic{{1, {n, 1}}, {2, {n, 1}}}));
  EXPECT_EQ(traffic_of(3, "allreduce 1048576"), fewer);
  EXPECT_EQ(traffic_of(5, "allreduce 1048576"), more);
}

TEST_F(OpenMpi, CountsSizesAndSegmentsAsTuttiDoes) {
  constexpr long n = 1 << 20;
  // Each rule holds only from n/2 to 2n, so a block's size would miss it.
  const std::vector<std::tuple<std::string, std::string, Traffic>> cases{
      {"broadcast", "chain:segment=16KiB", {{1, {n, 64}}}},
      {"allgather", "ring", {{1, {3 * n / 4, 3}}}},
      {"alltoall", "bruck", {{1, {n / 2, 1}}, {2, {n / 2, 1}}}},
      {"reduce-scatter", "ring", {{1, {3 * n / 4, 3}}}},
      {"reduce", "reduce-scatter-gather", {{1, {n / 2, 1}}, {2, {n / 4, 1}}}}};
  for (const auto& [collective, algorithm, expected] : cases) {
    tune(collective + " --unsafe --sizes 1MiB --algorithms " + algorithm);
    EXPECT_EQ(traffic_of(4, collective + " 1048576"), expected) << collective;
  }
}

TEST_F(OpenMpi, KnowsEveryAlgorithmByTheNumberInTheFile) {
  const std::string known = output_of("ompi_info --param coll tuned --level 9 --parsable");
  const std::map<std::string, std::vector<std::string>> offered{
      {"allreduce", {"recursive-doubling", "ring", "segmented-ring", "rabenseifner"}},
      {"reduce", {"binomial", "chain", "pipelined-tree", "reduce-scatter-gather"}},
      {"broadcast", {"binomial", "knomial", "scatter-allgather", "chain", "pipelined-tree"}},
      {"allgather", {"bruck", "recursive-doubling", "ring"}},
      {"reduce_scatter", {"recursive-halving", "ring", "ordered-halving"}},
      {"alltoall", {"pairwise", "bruck"}}};
  for (const auto& [collective, algorithms] : offered) {
    for (const std::string& algorithm : algorithms) {
      tune(collective + " --unsafe --sizes 1KiB --algorithms " + algorithm);
      const std::string rule = output_of(here("awk '$1 == 512 { print $2 \":\" $6 }' 'the rules'"));
      ASSERT_NE(rule, "");
      const std::string line = fmt::format("_{}_algorithm:enumerator:value:{}",
                                           collective == "broadcast" ? "bcast" : collective, rule);
      EXPECT_NE(known.find(line), std::string::npos) << line;
    }
  }
}

TEST_F(OpenMpi, RulesLeaveCallsInPlaceAloneAndSuitOtherComponents) {
  tune("allgather --algorithms bruck --sizes 0,1KiB");
  EXPECT_THAT(read("the rules"),
              testing::AllOf(HasSubstr("  0 0 0 0  # its own choice\n  1 2 2 0  # bruck"),
                             HasSubstr("Open MPI 4 and 5")));
  EXPECT_THAT(flags, HasSubstr("--mca coll_hcoll_enable 0"));
}

TEST_F(OpenMpi, DefaultRulesAreRightForEveryLegalCall) {
  EXPECT_THAT(tune("--sizes 8B..1MiB"), Not(HasSubstr("WRONG")));
  for (const std::string call :
       {"ordered 16", "ordered 4096", "ordered 262144", "mixed 16", "mixed 1048576"})
    EXPECT_EQ(run(4, "open-mpi-call " + call).status, 0) << call;
}

TEST_F(OpenMpi, EveryAlgorithmWithoutAHazardServesThoseCalls) {
  for (const Algorithm* algorithm : whole_catalogue()) {
    const OpenMpiAlgorithm& theirs = algorithm->open_mpi;
    if (theirs.number == 0 || theirs.hazard != OpenMpiAlgorithm::Hazard::none) continue;
    tune(fmt::format("{} --algorithms {} --ranks 3 --sizes 256KiB", name_of(algorithm->collective),
                     algorithm->name));
    const std::string call = reduces(algorithm->collective) ? "ordered" : "mixed";
    EXPECT_EQ(run(3, "open-mpi-call " + call + " 262144").status, 0) << theirs.name;
  }
}

TEST_F(OpenMpi, UnsafeRulesComeWithAWarningThatIsTrue) {
  const std::string reductions = "allreduce,reduce,reduce-scatter --sizes 8B..1MiB --unsafe";
  EXPECT_THAT(tune(reductions), HasSubstr("non-commutative"));
  EXPECT_THAT(read("the rules"), HasSubstr("WRONG"));
  EXPECT_THAT(run(4, "open-mpi-call ordered 65536").out, HasSubstr("wrong order"));
  EXPECT_THAT(tune(reductions + " --keep-order"), Not(HasSubstr("WRONG")));
  EXPECT_THAT(tune("broadcast --algorithms chain --sizes 1MiB --unsafe"),
              HasSubstr("same datatype"));
  EXPECT_NE(run(4, "--timeout 20 open-mpi-call mixed 1048576").status, 0);
}

}  // namespace
}  // namespace tutti::test
