// Other programs' measurements. The logs are our own, in those programs' layouts.
#include "tests/scenarios/accuracy/logs.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "tests/scenarios/folder.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(NcclTestsLogs, GiveTheirRanksAndTheTimeInPlace) {
  const std::string log =
      nccl_run("all_reduce_perf", "1024 256 float sum -1 11.5 0.09 0.13 0 12.5 0.08 0.12 0\n") +
      nccl_run("sendrecv_perf", "1024 256 float sum -1 1 1 1 0 1 1 1 N/A\n") +
      nccl_run(
          "alltoall_perf",
          "0 0 half none -1 1 0 0 0 1 0 0 N/A\n4096 512 half none -1 1.2e+06 0 0 0 9 0 0 N/A\n");
  EXPECT_THAT(cases_in(log),
              ElementsAre("allreduce nccl 4/2 1024 12.5", "alltoall nccl 4/2 4096 1.2e+06"));
}

TEST(NcclTestsLogs, SurviveLabelsAndNcclsOwnMessages) {
  const std::string log = nccl_run(
      "all_gather_perf",
      "1024 64 float none -1alpha:11:20 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P\n"
      "beta:13:21 [0] NCCL INFO Connected all rings\n"
      "  20.0 0.05 0.04 0 21.0 0.05 0.04 0\n");
  for (const std::string label :
       {"", " 0: ", "[1,0]<stdout>:", "[0] ", "alpha: ", "\x1b[1;36malpha:\x1b[0m ", "\x1b[32m"}) {
    std::string labelled;
    for (const std::string_view line : detail::split(log, '\n'))
      labelled += fmt::format("{}{}\n", label, line);
    EXPECT_THAT(cases_in(labelled), ElementsAre("allgather nccl 4/2 1024 21")) << label;
  }
}

TEST(NcclTestsLogs, AskForWhatABareTableDoesNotSay) {
  const std::string table =
      "8 2 float sum -1 30 0 0 0 31 0 0 0\n16 4 float sum 32 0 0 0e+00 33 0 0 0e+00\n";
  EXPECT_THAT(cases_in(table), ElementsAre(AllOf(HasSubstr("log:1"), HasSubstr("--collective"))));
  EXPECT_THAT(cases_in(table, {Collective::allreduce}), ElementsAre(HasSubstr("--ranks")));
  EXPECT_THAT(cases_in(table, {Collective::allreduce, "nccl:algorithm=tree", 16}),
              ElementsAre("allreduce nccl:algorithm=tree 16/0 8 31",
                          "allreduce nccl:algorithm=tree 16/0 16 33"));
}

TEST(NcclTestsLogs, AreRefusedIfWrongOrCutShort) {
  EXPECT_THAT(cases_in(nccl_run("all_reduce_perf", "8 2 float sum -1 30 0 0 0 31 0 0 2\n")),
              ElementsAre(AllOf(HasSubstr("log:8"), HasSubstr("wrong results"))));
  EXPECT_THAT(cases_in(nccl_run("all_reduce_perf", "8 2 float sum -1 30 0 0 0 3\n")),
              ElementsAre(HasSubstr("columns")));
}

TEST(OsuLogs, GiveOneRanksBlock) {
  const std::string log = R"(
# OSU MPI Allgather Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
2                       3.50              3.00              4.00        1000
# OSU MPI Latency Test v7.4
# Size       Avg Latency(us)
1                       0.20
# OSU MPI-CUDA Reduce_scatter Latency Test v5.6.2
# Size       Avg Latency(us)
64                      7.25
# OSU MPI Barrier Latency Test v7.4
# Avg Latency(us)
             1.75
)";
  EXPECT_THAT(cases_in(log), ElementsAre(AllOf(HasSubstr("log:5"), HasSubstr("--ranks"))));
  EXPECT_THAT(cases_in(log, {.ranks = 8}),
              ElementsAre("allgather auto 8/0 16 3.5", "reduce-scatter auto 8/0 64 7.25",
                          "barrier auto 8/0 0 1.75"));
}

TEST(ImbLogs, GiveTheSlowestRankForEachCountOfProcesses) {
  const std::string log = R"(
#    Intel(R) MPI Benchmarks 2021.7, MPI-1 part
# Benchmarking PingPong
# #processes = 2
       #bytes #repetitions      t[usec]   Mbytes/sec
            4         1000         0.30        13.33
# Benchmarking Alltoall
# #processes = 2
# ( 2 additional processes waiting in MPI_Barrier)
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
            0         1000         0.03         0.04         0.03
           16         1000         1.00         3.00         2.00
      4194304  out-of-mem.; needed X=   1.001 GB; use flag "-mem X"
# Benchmarking Bcast
# #processes = 4
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
           16         1000         4.00         6.00         5.00
           32 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over
# Benchmarking Barrier
# #processes = 4
 #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
         1000         0.50         0.70         0.60
)";
  EXPECT_THAT(cases_in(log), ElementsAre("alltoall auto 2/0 32 3", "broadcast auto 4/0 16 6",
                                         "barrier auto 4/0 0 0.7"));
}

TEST(CsvFiles, AreReadAsSpreadsheetsSaveThem) {
  const auto expected = ElementsAre("allgather nccl:algorithm=ring,protocol=ll 6/2 240 1500");
  EXPECT_THAT(cases_in("collective,algorithm,ranks,ranks_per_host,bytes,seconds\nallgather,\"nccl:"
                       "protocol=LL,algorithm=ring\",6,2,256,0.0015\n,,,,,\n"),
              expected);
  EXPECT_THAT(cases_in("sep=;\nSeconds;Bytes;Note;Ranks;Ranks per "
                       "host;Collective;Algorithm\n1,5E-03;256;x;6;2;allgather;nccl:algorithm=ring,"
                       "protocol=ll\n"),
              expected);
  EXPECT_THAT(cases_in("Runs of May,,,,,\n,,,,,\ncollective,algorithm,ranks,ranks_per_host,bytes,"
                       "seconds\nallreduce,ring,4.0,2.0,256.0,0.0015\n"),
              ElementsAre("allreduce ring 4/2 256 1500"));
}

TEST(CsvFiles, AreRefusedWithTheLine) {
  const std::string heading = "collective,algorithm,ranks,ranks_per_host,bytes,seconds\n";
  for (const auto& [row, cause] : {std::pair{"allreduce,rign,4,1,8,1", "ring"},
                                   {"allreduce,ring,0,1,8,1", "ranks"},
                                   {"allreduce,ring,4,1,8,0,5", "7 cells"},
                                   {"allreduce,ring,4,1,8,0", "above 0"},
                                   {"allreduce,ring,4,1,8", "no seconds"}}) {
    EXPECT_THAT(cases_in(heading + row), ElementsAre(AllOf(HasSubstr("log:2"), HasSubstr(cause))));
  }
}

TEST(EmptyLogs, AreRefusedAsSuch) {
  EXPECT_THAT(cases_in(""), ElementsAre("log: the file is empty"));
}

using MeasuredFiles = InFolder;

TEST_F(MeasuredFiles, AnAllreduceCountsEvenIfItBeatsTheRing) {
  folder.write(
      "n.log",
      nccl_run("all_reduce_perf", "1073741824 268435456 float sum -1 100 0 0 0 100 0 0 0\n") +
          nccl_run("all_gather_perf", "1073741824 67108864 float none -1 9000 0 0 0 9000 0 0 0\n"));
  const Json answer = json_of(here(
      "tutti validate --measured n.log --cluster rails:hosts=4,bandwidth=400Gbps,host=dgx-h100"));
  EXPECT_THAT(column_of<bool>(answer["rows"], "counted"), ElementsAre(true, true));
  const std::vector<double> errors = column_of<double>(answer["rows"], "error");
  EXPECT_NEAR(answer["summary"]["median_error"], (std::abs(errors[0]) + std::abs(errors[1])) / 2,
              1e-9);
}

TEST_F(MeasuredFiles, SayWhyAClusterCannotBeTheOneThatRanThem) {
  folder.write("n.log", nccl_run("all_reduce_perf", "8 2 float sum -1 30 0 0 0 31 0 0 0\n"));
  const std::string validate =
      here("tutti validate --measured n.log --cluster rails:bandwidth=1Gbps");
  EXPECT_THAT(refusal_of(validate + ",hosts=2"), HasSubstr("no GPUs"));
  EXPECT_THAT(refusal_of(validate + ",hosts=1,host=dgx-h100"),
              HasSubstr("the cluster has 1 host, but a measured job ran on 2"));
}

TEST_F(MeasuredFiles, ThatDisagreeSaySo) {
  folder.write("o.log", fmt::format("{0}8 2.00\n{0}8 6.00\n",
                                    "# OSU MPI Reduce Latency Test\n# Size Avg Latency(us)\n"));
  EXPECT_THAT(
      prose_of(here(
          "tutti validate --measured o.log --ranks 2 --cluster switch:hosts=2,bandwidth=1Gbps")),
      HasSubstr("differ by up to 3.00×"));
}

TEST_F(MeasuredFiles, OfCallsThatOverlappedAreShownButNotCounted) {
  folder.write("m.json", R"({"schema": 1, "rows": [
    {"collective": "broadcast", "algorithm": "binomial", "ranks": 2, "bytes": 8, "seconds": 1, "iters": 9},
    {"collective": "broadcast", "algorithm": "binomial", "ranks": 2, "bytes": 16, "seconds": 1, "iters": 9, "separate": true}]})");
  EXPECT_THAT(column_of<bool>(
                  rows_of(here(
                      "tutti validate --measured m.json --cluster switch:hosts=2,bandwidth=1Gbps")),
                  "counted"),
              ElementsAre(false, true));
}

TEST_F(MeasuredFiles, CountOnceWhenRanksPicksSomeOfThem) {
  folder.write(
      "m.csv",
      "collective,algorithm,ranks,bytes,seconds\nallreduce,ring,2,64,1\nallreduce,ring,4,64,2\n");
  const std::string validate =
      here("tutti validate --measured m.csv --cluster switch:hosts=4,bandwidth=1Gbps --ranks ");
  EXPECT_THAT(column_of<double>(rows_of(validate + "4"), "measured_seconds"), ElementsAre(2));
  EXPECT_THAT(refusal_of(validate + "3"), HasSubstr("2 measurements went unused"));
}

TEST_F(MeasuredFiles, OfNcclServeAClusterOnWhichItWouldChooseOtherwise) {
  folder.write("m.json", R"({"schema": 1, "rows": [{"collective": "allgather", "algorithm": "nccl",
    "chosen": "multi-ring:channels=8", "ranks": 2, "bytes": 1024, "measured_seconds": 1}]})");
  EXPECT_EQ(rows_of(here("tutti validate --measured m.json --cluster "
                         "switch:hosts=2,bandwidth=1Gbps,host.gpus=1"))
                .size(),
            1);
}

}  // namespace
}  // namespace tutti::test
