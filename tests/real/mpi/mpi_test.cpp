#include <fmt/core.h>

#include "algorithms/base/files.hpp"
#include "tests/real/launch/jobs.hpp"

namespace tutti::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Mpi {
  std::string launcher;
  std::string suffix;  ///< of the programs that were built for it
};

std::ostream& operator<<(std::ostream& stream, const Mpi& mpi) { return stream << mpi.launcher; }

const Mpi found{TUTTI_MPIEXEC, ""};
const Mpi mpich{"mpirun.mpich", "-mpich"};

// Both stay on loopback. Neither frees all its memory, so leaks cannot be told from tutti's.
// In a bare root, both would ask a name server for this host, and UCX would complain of /sys.
Outcome mpirun(const Mpi& mpi, int ranks, std::string_view command,
               std::string_view settings = "TUTTI_TRANSPORT=mpi") {
  return shell(fmt::format(R"(
    export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 UCX_TLS=self,sm UCX_MEM_EVENTS=no {3}
    export RES_OPTIONS=attempts:0 UCX_LOG_FILE=stderr
    if {0} --version | grep -q HYDRA; then
      {0} -launcher fork -hosts 127.0.0.1 -iface lo -np {1} {2}
    else
      {0} --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 \
        --mca pml ob1 --mca btl vader,self \
        --mca odls_base_sigkill_timeout 0 -np {1} {2}
    fi)",
                           mpi.launcher, ranks, command, settings));
}

class EachMpi : public testing::TestWithParam<Mpi> {
 protected:
  // connect() takes an endpoint library that is loaded already.
  static Outcome run(int ranks, std::string_view command,
                     std::string_view settings = "TUTTI_TRANSPORT=mpi") {
    const auto endpoint =
        library_dir() / fmt::format("libtutti-mpi-endpoint{}.so", GetParam().suffix);
    return mpirun(GetParam(), ranks,
                  fmt::format("env LD_PRELOAD={} {}",
                              GetParam().suffix.empty() ? "" : endpoint.string(), command),
                  settings);
  }

 private:
  void SetUp() override {
    if (!exists(program("mpi-application" + GetParam().suffix)) ||
        shell("command -v " + GetParam().launcher).status != 0) {
      GTEST_SKIP() << GetParam().launcher << " is not installed";
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Mpi, EachMpi, testing::Values(found, mpich),
                         [](const auto& info) { return info.index == 0 ? "Found" : "Mpich"; });

TEST_P(EachMpi, TheChannelConformsAndTheCatalogueIsRight) {
  for (int ranks = 1; ranks <= 5; ++ranks) {
    EXPECT_THAT(run(ranks, "test-rank conformance + catalogue + keyed" +
                               std::string{ranks <= 3 ? " + messages" : ""}),
                Prints("ok"))
        << ranks << " ranks";
  }
}

TEST_P(EachMpi, ProgressesInTheBackground) {
  const TemporaryFolder folder;
  EXPECT_THAT(run(2,
                  "test-rank conformance + messages + threads + background " +
                      (folder.path() / "done").string(),
                  "TUTTI_TRANSPORT=mpi TUTTI_PROGRESS=thread"),
              Prints("ok"));
  EXPECT_THAT(
      mpirun(GetParam(), 2, "mpi-application" + GetParam().suffix, "TUTTI_PROGRESS=thread").err,
      HasSubstr("MPI_THREAD_MULTIPLE"));
}

TEST_P(EachMpi, MatchesManyPendingMessagesInReverse) {
  EXPECT_THAT(run(2, "test-rank reverse 20000 + shorter"), Prints("ok"));
}

TEST_P(EachMpi, TheLogShowsCallsAndTheirSummary) {
  EXPECT_THAT(run(2, "test-rank count", "TUTTI_TRANSPORT=mpi TUTTI_LOG=debug").err,
              AllOf(HasSubstr("[1] allreduce of 1 float32 with sum (call 1) by "),
                    HasSubstr("[1] calls: allreduce=1")));
}

TEST_P(EachMpi, AMessageThatDoesNotComeNamesTheRank) {
  EXPECT_THAT(run(2, "test-rank miss leave"),
              FailsWith(1, "counts on it for a message of 7 float32"));
  EXPECT_THAT(run(2, "test-rank miss count"),
              FailsWith(1, "rank 0 has 8 float32, but rank 1 has 7"));
}

TEST_P(EachMpi, StartsAProgramThatUsesTuttisOwnTransports) {
  EXPECT_THAT(run(3, "rank-program hello", ""), Prints("rank 2 of 3: sum 6, 1 hosts"));
}

TEST_P(EachMpi, WrapsAnApplicationsCommunicator) {
  const Outcome job = mpirun(GetParam(), 3, "mpi-application" + GetParam().suffix, "");
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_THAT(sorted_lines(job.out),
              ElementsAre("0: rank 1 of 2, sum 2, got 0, size 3, refused refused refused",
                          "1: rank 0 of 1, sum 1, got 1, size 3, refused refused refused",
                          "2: rank 0 of 2, sum 2, got 2, size 3, refused refused refused"));
}

TEST_P(EachMpi, CountsPastTwoToThe31) {
  if (shell("awk '/MemAvailable/ { exit $2 < 6000000 }' /proc/meminfo").status != 0) {
    GTEST_SKIP() << "less than 6 GB of memory is free";
  }
  EXPECT_THAT(run(2, "rank-program huge"), Prints("aaaaa"));
}

TEST_P(EachMpi, MismatchedCallsEndTheJobAndNameTheDifference) {
  for (const char* settings : {"TUTTI_TRANSPORT=mpi", "TUTTI_TRANSPORT=mpi TUTTI_STRICT=1"}) {
    const Outcome counts = run(2, "test-rank disagree count", settings);
    EXPECT_NE(counts.status, 0);
    EXPECT_THAT(counts.err, AllOf(HasSubstr("8 float32"), HasSubstr("7 float32"),
                                  HasSubstr("rank 0"), HasSubstr("rank 1")));
  }
  const Outcome roots = run(2, "test-rank disagree waiting");
  EXPECT_NE(roots.status, 0);
  EXPECT_THAT(roots.err, AllOf(HasSubstr("root 0"), HasSubstr("root 1")));
}

TEST_P(EachMpi, ARankThatLeavesEarlyIsNamed) {
  const Outcome job = run(2, "test-rank leave");
  EXPECT_NE(job.status, 0);
  EXPECT_THAT(job.err,
              testing::ContainsRegex("rank 1 on .* has left the job, but rank 0 .* allreduce"));
}

TEST_P(EachMpi, ASlowRankRaisesNoAlarmAndBurnsNoCore) {
  const Outcome job = run(2, "test-rank dawdle 2.5");
  ASSERT_THAT(job, Prints("ok"));
  // Each rank prints the CPU time of its wait, and then `ok`.
  const std::vector<std::string> lines = sorted_lines(job.out);
  ASSERT_THAT(lines, ElementsAre(testing::_, testing::_, "ok", "ok"));
  for (const std::string& seconds : {lines[0], lines[1]}) EXPECT_LT(std::stod(seconds), 1.2);
}

TEST_P(EachMpi, AnOperatorThatThrowsEndsTheJob) {
  EXPECT_THAT(run(2, "test-rank throw"), FailsWith(1, "the operator gave up"));
}

TEST_P(EachMpi, ShrinkIsRefusedAndTheJobGoesOn) {
  EXPECT_THAT(run(2, "test-rank refused + count"), Prints("shrink() is not possible over MPI"));
}

TEST_P(EachMpi, ARankMayCallExit) { EXPECT_THAT(run(2, "test-rank exit"), Prints("ok")); }

TEST_P(EachMpi, ARankAbortsTheJobWithItsStatus) {
  EXPECT_THAT(run(2, "test-rank abort 7"), FailsWith(7, "out of coffee"));
}

TEST_P(EachMpi, ThePreloadChangesNoResult) {
  const std::string application = "mpi-unaware" + GetParam().suffix;
  const auto preload = library_dir() / fmt::format("libtutti-mpi{}.so", GetParam().suffix);
  // MPICH spins, so more ranks than cores are slow.
  const int ranks = GetParam().suffix.empty() ? 5 : 3;
  // Output goes through a file: when a rank logs, the mpirun of Open MPI 5.0 moves a line that it
  // has read only in part to standard error.
  const auto wrapped = [&](std::string_view settings, std::string_view wrapper) {
    const TemporaryFolder folder;
    const std::string output = folder.write("output", "");
    Outcome job =
        mpirun(GetParam(), ranks,
               fmt::format(R"(sh -c 'exec "$@" >>"$0"' '{}' {} {})", output, wrapper, application),
               settings);
    job.out = detail::read_text_file(output);
    return job;
  };
  const Outcome plain = wrapped("", "");
  ASSERT_THAT(plain, Prints("intercommunicator"));
  const auto preloaded = [&](std::string_view settings, std::string_view wrapper = "") {
    return wrapped(settings, fmt::format("{} env LD_PRELOAD={}", wrapper, preload.string()));
  };
  const Outcome on_two_hosts = preloaded(
      "TUTTI_LOG=info",
      R"(sh -c 'TUTTI_LOCATION=host$(((${OMPI_COMM_WORLD_RANK:-$PMI_RANK}) % 2)) exec "$@"' sh)");
  EXPECT_EQ(on_two_hosts.out, plain.out);
  EXPECT_THAT(on_two_hosts.err, AllOf(HasSubstr("[0] linked to rank 2 on host0 by shm"),
                                      Not(HasSubstr("[2] linked to rank 1 on host1"))));
  const Outcome through_mpi = preloaded("TUTTI_LOG=info TUTTI_TRANSPORT=mpi");
  EXPECT_EQ(through_mpi.out, plain.out);
  EXPECT_THAT(through_mpi.err, Not(HasSubstr("by shm")));
  const Outcome loaded = preloaded("TUTTI_LOG=summary");
  EXPECT_EQ(loaded.status, 0) << loaded.err;
  EXPECT_EQ(loaded.out, plain.out);
  // Each line is a call, but for maxloc's five; MPI gets the intercommunicator and the gatherv.
  const std::size_t handled = sorted_lines(plain.out).size() - 4 - 1;
  EXPECT_THAT(loaded.err, HasSubstr(fmt::format("rank 1: handled={} forwarded=2", handled)));
}

TEST_P(EachMpi, ThePreloadRecordsEveryKindOfCall) {
  if (!exists(program("tutti")) || !exists(library_dir() / "libtutti-otf2.so"))
    GTEST_SKIP() << "the command or OTF2 is not built";
  const TemporaryFolder folder;
  const std::string path = folder.path();
  const auto preload = library_dir() / fmt::format("libtutti-mpi{}.so", GetParam().suffix);
  const Outcome job =
      mpirun(GetParam(), 3,
             fmt::format("env LD_PRELOAD={} mpi-recorded{}", preload.string(), GetParam().suffix),
             "TUTTI_RECORD=" + path);
  ASSERT_EQ(job.status, 0) << job;
  const std::string profile = "tutti profile " + path + " --format csv";
  EXPECT_EQ(shell(profile + " | grep ^MPI_Sendrecv | cut -d, -f6").out, "1\n");
  // A receive has the size of its message, and not that of its buffer.
  EXPECT_THAT(
      sorted_lines(shell(profile + " | cut -d, -f1-3").out),
      testing::IsSupersetOf({"MPI_Sendrecv,1,80", "MPI_Irecv,3,160", "MPI_Isend,3,320",
                             "MPI_Startall,2,480", "MPI_Mrecv,1,160", "MPI_Gatherv,1,24",
                             "MPI_Alltoallv,1,36", "MPI_Allgather,1,60", "MPI_Iallreduce,1,400",
                             "MPI_Bcast,1,200", "MPI_Comm_dup,1,0", "MPI_Neighbor_alltoallv,1,24",
                             "MPI_Ineighbor_allgather,1,56"}));
  EXPECT_THAT(shell("tutti replay --details " + path + " --cluster switch:hosts=3,bandwidth=1GB/s"),
              Prints("MPI_Alltoallv"));
}

TEST_P(EachMpi, TheTransportIsRecordedToo) {
  if (!exists(program("recorded-program"))) GTEST_SKIP() << "the command or OTF2 is not built";
  const TemporaryFolder folder;
  const std::string path = folder.path();
  EXPECT_EQ(run(2, "recorded-program", "TUTTI_TRANSPORT=mpi TUTTI_RECORD=" + path).status, 0);
  EXPECT_EQ(shell("tutti profile " + path + " --format csv | grep ^barrier | cut -d, -f6").out,
            "1\n");
}

TEST_P(EachMpi, ThePreloadServesProgramsAsPeopleWriteThem) {
  const auto preload = library_dir() / fmt::format("libtutti-mpi{}.so", GetParam().suffix);
  for (const char* habit :
       {"tail", "aliases", "errors", "fortran", "types", "session", "pending", "handles"}) {
    const Outcome job = mpirun(GetParam(), 2,
                               fmt::format("env LD_PRELOAD={} mpi-habits{} {}", preload.string(),
                                           GetParam().suffix, habit),
                               "RANK=0 WORLD_SIZE=1 SLURM_TOPOLOGY_ADDR=.island.n3 "
                               "OMPI_MCA_btl_vader_single_copy_mechanism=none");
    EXPECT_EQ(job.status, 0) << habit << '\n' << job;
    EXPECT_EQ(job.out, "ok\nok\n") << habit;
  }
}

TEST_P(EachMpi, ThePreloadLeavesGpuMemoryAndDoubtfulDatatypesToMpi) {
  const auto preload = library_dir() / fmt::format("libtutti-mpi{}.so", GetParam().suffix);
  const auto log_of = [&](const char* habit, const char* ranks_with_gpu) {
    const Outcome job =
        mpirun(GetParam(), 2,
               fmt::format(R"(sh -c 'case ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} in {}) mock={};; esac
                              LD_PRELOAD="{} $mock" exec mpi-habits{} {}')",
                           ranks_with_gpu, (library_dir() / "libmock-cuda.so").string(),
                           preload.string(), GetParam().suffix, habit),
               "TUTTI_LOG=debug");
    EXPECT_EQ(job.out, "ok\nok\n") << job;
    return job.err;
  };
  const auto on_both_ranks = [](const std::string& text) {
    return AllOf(HasSubstr("rank 0: " + text), HasSubstr("rank 1: " + text));
  };
  EXPECT_THAT(log_of("gpu", "1"), on_both_ranks("handled=3 forwarded=7"));
  EXPECT_THAT(log_of("unreadable", "*"), on_both_ranks("handled=0 forwarded=1"));
  EXPECT_THAT(log_of("derived", "none"), AllOf(on_both_ranks("handled=1 forwarded=2"),
                                               on_both_ranks("MPI_Allreduce goes to MPI"),
                                               HasSubstr("[1] broadcast of 8 uint8, root 0")));
}

TEST_P(EachMpi, AProgramMayConnectTwiceAndFork) {
  for (const char* settings : {"TUTTI_TRANSPORT=auto", "TUTTI_TRANSPORT=mpi"})
    EXPECT_THAT(run(2, "test-rank again + child", settings), Prints("ok")) << settings;
}

TEST_P(EachMpi, AFailedRankDoesNotWaitForTheOthers) {
  for (const char* settings : {"TUTTI_TRANSPORT=auto", "TUTTI_TRANSPORT=mpi"}) {
    for (const std::string how : {"exit", "return"}) {
      // The rank's own status counts, because the mpirun of MPICH 4.2 often loses it.
      const Outcome job =
          run(2, "sh -c 'rank-program " + how + " || { echo status $?; exit 1; }'", settings);
      EXPECT_THAT(job.out, HasSubstr("status 3")) << settings;
      EXPECT_THAT(job.err, Not(HasSubstr("lingers"))) << settings;
    }
  }
}

TEST_P(EachMpi, StaleVariablesOfPyTorchAreAnError) {
  const Outcome job = run(2, "rank-program hello", "RANK=0 WORLD_SIZE=1");
  EXPECT_THAT(job, FailsWith(1, "WORLD_SIZE is 1, but"));
}

TEST(Mpi, ALauncherThatGivesNoSizeIsAnError) {
  if (shell("command -v mpirun.mpich").status != 0) GTEST_SKIP() << "MPICH is not installed";
  const Outcome job = mpirun(mpich, 2, "-pmi-port rank-program hello", "");
  EXPECT_THAT(job.err, HasSubstr("PMI_PORT is set"));
  EXPECT_THAT(job.out, Not(HasSubstr("rank 0 of 1")));
}

TEST(Mpi, ThePreloadRefusesAProgramOfAnotherMpi) {
  if (!exists(program("mpi-unaware-mpich")) ||
      shell(found.launcher + " --version | grep HYDRA").status == 0) {
    GTEST_SKIP() << "it takes two different MPIs";
  }
  const auto preload = library_dir() / "libtutti-mpi.so";
  EXPECT_THAT(
      mpirun(mpich, 1, fmt::format("env LD_PRELOAD={} mpi-unaware-mpich", preload.string()), ""),
      FailsWith(1, "built for another MPI"));
}

TEST(Mpi, TheRealLibraryAnswersInTheCommandEvenWithSimGridLoadedFirst) {
  if (!exists(program("tutti"))) GTEST_SKIP() << "the command is not built";
  const Outcome job =
      mpirun(found, 2,
             R"sh(env LD_PRELOAD="$(pkg-config --variable=libdir simgrid)/libsimgrid.so" \
         tutti bench allreduce --transport mpi --sizes 1KiB --iters 2)sh",
             "");
  EXPECT_THAT(job, Prints("2 ranks on 1 host, transport mpi"));
}

TEST(Mpi, TheWrongLauncherIsAnErrorAndNotSeveralJobsOfOneRank) {
  EXPECT_THAT(
      shell("ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 "
            "OMPI_MCA_btl=self "
            "UCX_TLS=self TUTTI_RANK=0 TUTTI_SIZE=2 TUTTI_TRANSPORT=mpi rank-program hello"),
      FailsWith(1, "the launcher started 2 ranks, but MPI sees 1"));
}

}  // namespace
}  // namespace tutti::test
