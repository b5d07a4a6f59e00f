// Recordings of real jobs. Those under the preload library are in tests/real/mpi/.
#include <fmt/core.h>

#include "tests/scenarios/recording/made_up.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

void expect_valid_archive(const std::string& folder) {
  if (shell("command -v otf2-print").status != 0) return;
  const Outcome printed = shell("otf2-print -A -Werror " + folder + "/traces.otf2");
  EXPECT_EQ(printed.status, 0);
  EXPECT_EQ(printed.err, "");
  EXPECT_THAT(printed.out, testing::Not(HasSubstr("INVALID")));
}

TEST(RecordedJobs, NameTheLateRankOnEachTransportAndReplay) {
  const TemporaryFolder folder;
  const std::string path = folder.path();
  folder.write("notes.txt", "kept");
  for (const char* flags : {"--transport shm", "--transport tcp", "-x TUTTI_PROGRESS=thread"}) {
    output_of(fmt::format("tutti launch -n 3 {} --record {} -- recorded-program", flags, path));
    EXPECT_EQ(output_of("ls " + path), "notes.txt\ntraces\ntraces.def\ntraces.otf2\n");
    expect_valid_archive(path);
    const Json rows = rows_of("tutti profile " + path);
    EXPECT_EQ(row_of_call(rows, "barrier").at("latest_rank"), 1) << flags;
    EXPECT_GT(row_of_call(rows, "barrier").at("waiting_seconds"), 0.15);
    EXPECT_EQ(row_of_call(rows, "allreduce").at("calls"), 7);
    EXPECT_EQ(row_of_call(rows, "broadcast").at("bytes"), 1000);
    EXPECT_EQ(row_of_call(rows, "recv").at("calls"), 2);
    // A string is sent with its length.
    EXPECT_NEAR(row_of_call(rows, "recv").at("bytes"), 1000 + 300, 16);
    const Json replayed =
        rows_of("tutti replay " + path + " --cluster switch:hosts=3,bandwidth=1GB/s");
    EXPECT_GT(replayed.at(0).at("seconds"), 0.3);
  }
}

TEST(RecordedJobs, ARankWithAnotherClockIsNotTakenForLate) {
  if (shell("unshare -UrT --monotonic 1000 true").status != 0)
    GTEST_SKIP() << "time namespaces are not available";
  const TemporaryFolder folder;
  output_of(
      fmt::format("tutti launch -n 3 --transport tcp --record {} -- "
                  "sh -c 'exec unshare -UrTf --monotonic $((TUTTI_RANK * 1000)) recorded-program'",
                  folder.path().string()));
  const Json row = row_of_call(rows_of("tutti profile " + folder.path().string()), "barrier");
  EXPECT_EQ(row.at("latest_rank"), 1);
}

TEST(RecordedJobs, ThreadsThatSplitAtOnceMatchUp) {
  const TemporaryFolder folder;
  const std::string path = folder.path();
  output_of("tutti launch -n 2 -x TUTTI_PROGRESS=thread --record " + path +
            " -- test-rank threads");
  EXPECT_FALSE(json_of("tutti profile " + path).contains("defect"));
}

TEST(RecordedJobs, ACrashLeavesEveryFinishedCall) {
  const TemporaryFolder folder;
  const std::string path = folder.path();
  EXPECT_NE(shell("tutti launch -n 2 --record " + path + " -- recorded-program crash").status, 0);
  expect_valid_archive(path);
  const Json result = json_of("tutti profile " + path);
  EXPECT_GE(row_of_call(result.at("rows"), "allreduce").at("calls"), 5);
  EXPECT_THAT(result.at("defect").get<std::string>(), HasSubstr("cut short"));
}

TEST(RecordedJobs, TheLibraryIsLoadedOnlyToRecord) {
  const TemporaryFolder folder;
  const std::string loads = "LD_DEBUG=files recorded-program 2>&1 | grep -c libtutti-otf2";
  EXPECT_EQ(shell(loads).out, "0\n");
  EXPECT_NE(shell("TUTTI_RECORD=" + folder.path().string() + " " + loads).out, "0\n");
  EXPECT_TRUE(exists(folder.path() / "traces.otf2"));
}

TEST(RecordedJobs, AFolderThatCannotBeWrittenFailsOnEveryRank) {
  const TemporaryFolder folder;
  const std::string file = folder.write("file", "");
  EXPECT_THAT(refusal_of("tutti launch -n 2 --record " + file + " -- true"),
              HasSubstr("cannot write"));
  const Outcome outcome =
      shell("tutti launch -n 2 -x TUTTI_RECORD=" + file + " -- recorded-program");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("TUTTI_RECORD: rank 0: cannot write"));
}

}  // namespace
}  // namespace tutti::test
