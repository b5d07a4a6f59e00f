// --distributed, under real launchers.
#include <fmt/core.h>

#include "tests/scenarios/design/study.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

const std::string launch = "tutti launch --no-label -n 3 -- ";
const std::string run_mine = "tutti run my.yaml --format json";

class Distributed : public WithScenario {
 protected:
  // The last study needs a second batch that depends on the first.
  Distributed() {
    folder.write("my.yaml", small_fabric + R"(sweep: {spines: [1, 2]}
studies:
  - {collective: allreduce, algorithms: [ring, auto], sizes: [8B, 1MB], job: {placement: random}, draws: 3}
  - bisection: {rounds: 4}
  - {workload: {steps: [{compute: 1ms}, {collective: barrier}]}, job: {slow: {1: 2}}}
)");
  }
};

TEST_F(Distributed, PrintsOnceWhatOneProcessPrints) {
  const std::string cluster = " --cluster switch:hosts=4,bandwidth=1GB/s";
  for (const std::string& command : {run_mine, "tutti predict barrier" + cluster,
                                     "tutti tune broadcast --sizes 64KiB --output tuning" + cluster,
                                     std::string{"tutti verify barrier --ranks 3"}}) {
    EXPECT_EQ(output_of(here(launch + command + " --distributed")), output_of(here(command)));
  }
}

TEST_F(Distributed, OnlyRankZeroNeedsTheCache) {
  const std::string command =
      here(launch + "sh -c '" + run_mine + " --distributed --cache c$TUTTI_RANK'");
  const std::string first = output_of(command);
  const Outcome second = shell(command);
  EXPECT_EQ(second.out, first);
  EXPECT_THAT(second.err, HasSubstr("stored 0"));
  EXPECT_EQ(output_of(here("find c1 c2 -type f")), "");
}

TEST_F(Distributed, RanksWithOtherInputsAreRefused) {
  const Outcome outcome =
      shell(here(launch + "sh -c '" + run_mine + " --distributed --seed $TUTTI_RANK'"));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1 differs from rank 0"));
}

TEST_F(Distributed, AWorkerThatDiesCostsOnlyItsCase) {
  const std::string command =
      "tutti predict barrier --cluster switch:hosts=2,bandwidth=1GB/s --format json --plugin " +
      dying_plugin();
  const Outcome outcome = shell(launch + command + " --distributed");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, shell(command).out);
}

TEST_F(Distributed, AnErrorInAnyWorkerIsReportedOnce) {
  folder.write("my.yaml", small_fabric + R"(sweep: {spines: [1, 2, 3]}
studies:
  - workload: {steps: [{recv: -1, size: 8B}, {collective: barrier}, {send: 1, size: 8B}]}
)");
  const Outcome alone = shell(here(run_mine));
  ASSERT_EQ(alone.status, 1) << alone.err;
  const Outcome outcome = shell(here(launch + run_mine + " --distributed"));
  EXPECT_EQ(outcome.status, 1);
  const std::string start = alone.err.substr(0, 30);
  EXPECT_THAT(outcome.err, HasSubstr(start));
  EXPECT_EQ(outcome.err.find(start), outcome.err.rfind(start));
}

TEST_F(Distributed, RunsUnderMpirun) {
  if (shell("command -v mpirun.openmpi").status != 0) GTEST_SKIP() << "Open MPI is not installed";
  const std::string expected = output_of(here(run_mine));
  // Across hosts, MPI carries the messages.
  for (const char* transport : {"auto", "mpi"}) {
    if (sanitized && transport == std::string{"mpi"}) continue;  // Open MPI leaks
    EXPECT_EQ(
        output_of(here(fmt::format("TUTTI_TRANSPORT={} mpirun.openmpi --allow-run-as-root "
                                   "--oversubscribe --mca btl self,vader -np 2 {} --distributed",
                                   transport, run_mine))),
        expected);
  }
}

TEST_F(Distributed, RunsUnderSrun) {
  if (shell("command -v slurmctld slurmd srun && unshare --net --pid --fork true").status != 0)
    GTEST_SKIP() << "it needs Slurm, and root for its namespaces";
  EXPECT_EQ(output_of(here(fmt::format("{} 'srun -N3 {} --distributed'",
                                       (source_dir() / "tests/real/launch/in_slurm.sh").string(),
                                       run_mine))),
            output_of(here(run_mine)));
}

}  // namespace
}  // namespace tutti::test
