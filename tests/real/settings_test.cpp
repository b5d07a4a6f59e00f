#include <gmock/gmock.h>

#include <cstdlib>

#include "real/job/environment.hpp"
#include "tests/real/ranks.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

real::Settings settings_in(const Environment& environment, const ConnectOptions& options = {}) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(name + "=" + value);
  std::vector<char*> pointers;
  for (std::string& variable : variables) pointers.push_back(variable.data());
  pointers.push_back(nullptr);
  struct Restore {
    char** original;
    ~Restore() { environ = original; }
  } const restore{std::exchange(environ, pointers.data())};
  return real::read_settings(options);
}

const Environment srun{{"SLURM_PROCID", "5"},
                       {"SLURM_STEP_NUM_TASKS", "8"},
                       {"SLURM_STEP_NUM_NODES", "4"},
                       {"SLURM_JOB_ID", "77"},
                       {"SLURM_STEP_ID", "0"},
                       {"SLURM_STEP_NODELIST", "r[2-3]n[07-09,12],gpu3"},
                       {"SLURM_TOPOLOGY_ADDR", "s0.s3.r2n08"}};

TEST(Settings, WithNoLauncherAProgramIsAJobOfOne) {
  EXPECT_EQ(settings_in({}).size, 1);
  EXPECT_EQ(settings_in({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}}).size, 1)
      << "a batch script";
  EXPECT_EQ(RankProcess("count + place", {}).wait().out, "rank 0 of 1 in 0/1\nok\n");
}

TEST(Settings, SrunsRanksMeetOnItsFirstHost) {
  const real::Settings settings = settings_in(srun);
  EXPECT_EQ(std::pair(settings.rank, settings.size), std::pair(5, 8));
  EXPECT_THAT(settings.rendezvous, StartsWith("r2n07:"));
  EXPECT_EQ(settings.location, "s0.s3.r2n08");
  EXPECT_NE(settings.rendezvous, settings_in(with(srun, {{"SLURM_STEP_ID", "1"}})).rendezvous);
  EXPECT_THAT(settings_in(with(srun, {{"SLURM_STEP_NUM_NODES", "1"}})).rendezvous, StartsWith("@"));
}

TEST(Settings, TheInnermostLauncherCounts) {
  const Environment torchrun = with(srun, {{"RANK", "11"},
                                           {"WORLD_SIZE", "16"},
                                           {"LOCAL_WORLD_SIZE", "2"},
                                           {"MASTER_ADDR", "fd00::1"},
                                           {"MASTER_PORT", "29500"}});
  EXPECT_EQ(settings_in(torchrun).rank, 11);
  EXPECT_EQ(settings_in(torchrun).rendezvous, "[fd00::1]:29501");
  const Environment own = with(torchrun, {{"TUTTI_RANK", "1"}, {"TUTTI_SIZE", "2"}});
  EXPECT_EQ(settings_in(own).rank, 1);
  EXPECT_EQ(settings_in(own, {.rank = 0}).rank, 0);
}

TEST(Settings, MpirunAcrossHostsUsesMpiUnlessToldWhereToMeet) {
  const Environment mpirun{{"OMPI_COMM_WORLD_RANK", "2"},
                           {"OMPI_COMM_WORLD_SIZE", "4"},
                           {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}};
  EXPECT_EQ(settings_in(mpirun).transport, "mpi");
  EXPECT_EQ(settings_in(with(mpirun, {{"TUTTI_RENDEZVOUS", "head:5000"}})).transport, "auto");
  EXPECT_EQ(settings_in(with(mpirun, {{"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}})).transport, "auto");
}

TEST(Settings, SlurmsTopologyIsOnlyAHint) {
  const auto location_for = [](const std::string& address) {
    return settings_in(with(srun, {{"SLURM_TOPOLOGY_ADDR", address}})).location;
  };
  EXPECT_EQ(location_for("top..spare.n3"), "top.spare.spare.n3");
  EXPECT_EQ(location_for(".island.n3"), "island.island.n3");
  EXPECT_THAT(location_for(std::string(300, 's') + ".leaf.n3"),
              testing::MatchesRegex("[0-9a-f]{1,16}\\.leaf\\.n3"));
  EXPECT_EQ(location_for("top." + std::string(300, 'n')), "");
  EXPECT_EQ(location_for("top."), "");
}

TEST(Settings, LaunchersNeverSplitAJobSilently) {
  const Environment alone{{"RANK", "0"}, {"WORLD_SIZE", "1"}};
  EXPECT_EQ(settings_in(alone).size, 1);
  EXPECT_THAT(error_of([&] { settings_in(with(srun, alone)); }),
              HasSubstr("WORLD_SIZE is 1, but SLURM_STEP_NUM_TASKS is 8"));
  EXPECT_EQ(settings_in(with(with(srun, alone), {{"TUTTI_SIZE", "1"}})).size, 1);
  EXPECT_EQ(settings_in(with(with(srun, alone), {{"TORCHELASTIC_RUN_ID", "none"}})).size, 1);
  EXPECT_THAT(error_of([] { settings_in({{"PMI_PORT", "host:1"}, {"PMI_ID", "0"}}); }),
              HasSubstr("PMI_PORT is set"));
  EXPECT_THAT(error_of([] { settings_in({{"PMIX_RANK", "0"}, {"PRTE_LAUNCHED", "1"}}); }),
              HasSubstr("PMIX_RANK is set"));
  EXPECT_EQ(settings_in(with(srun, {{"PMIX_RANK", "5"}})).size, 8);
}

TEST(Settings, BadValuesNameTheirVariable) {
  const std::vector<std::array<std::string, 3>> cases{
      {"TUTTI_RANK", "4", "has no rank 4"},
      {"TUTTI_RANK", "-1", "-1"},
      {"TUTTI_SIZE", "0", "1 to 65536"},
      {"TUTTI_SIZE", "4294967300", "1 to 65536"},
      {"TUTTI_RENDEZVOUS", "head", "host:port"},
      {"TUTTI_RENDEZVOUS", "head:65536", "host:port"},
      {"TUTTI_RENDEZVOUS", "::1:5000", "[IPv6]:port"},
      {"TUTTI_RENDEZVOUS", ":5000", "both a host and a port"},
      {"TUTTI_TRANSPORT", "tpc", "tcp"},
      {"TUTTI_INTERFACE", "lo7", "'lo'"},
      {"TUTTI_LOCATION", "pod1..node", "empty part"},
      {"TUTTI_TIMEOUT", "30", "unit"},
      {"TUTTI_TIMEOUT", "1ms", "between"},
      {"TUTTI_STRICT", "maybe", "maybe"},
      {"TUTTI_PROGRESS", "thraed", "thread"},
      {"TUTTI_LOG", "degub", "debug"},
      {"TUTTI_TUNING", "/no/such/file", "/no/such/file"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { settings_in(with({{"TUTTI_SIZE", "4"}}, {{bad[0], bad[1]}})); }),
                testing::AllOf(StartsWith(bad[0] + ": "), HasSubstr(bad[2])));
  }
  EXPECT_THAT(error_of([] { settings_in({{"TUTTI_RANK", "0"}}); }), HasSubstr("needs TUTTI_SIZE"));
  EXPECT_THAT(RankProcess("", {{"TUTTI_SIZE", "2"}}).wait().err, HasSubstr("TUTTI_RENDEZVOUS"));
}

}  // namespace
}  // namespace tutti::test
