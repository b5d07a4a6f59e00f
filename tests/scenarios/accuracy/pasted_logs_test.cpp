// Logs as people paste them: with prefixes and messages, cut short, or mixed.
#include <gmock/gmock.h>

#include "algorithms/base/text.hpp"
#include "tests/scenarios/accuracy/logs.hpp"

namespace tutti::test {
namespace {

using scenarios::LogFacts;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// The cases, followed by the notes on rows that were left out.
std::vector<std::string> cases_and_gaps_in(const std::string& text, const LogFacts& facts = {}) {
  std::vector<std::string> lines = cases_in(text, facts);
  scenarios::Measurements measurements;
  scenarios::read_measurements(text, "log", facts, measurements);
  for (const std::string& note : measurements.notes) {
    if (note.starts_with("Rows")) lines.push_back(note);
  }
  return lines;
}

constexpr const char* allreduce_row =
    "1000000 250000 float sum -1 101.0 9.90 14.85 0 100.0 10.00 15.00 0\n";
constexpr const char* allgather_row =
    "1000000 62500 float none -1 51.0 19.61 14.71 0 50.0 20.00 15.00 0\n";
constexpr const char* osu_heading =
    "# OSU MPI Allreduce Latency Test v7.4\n# Size Avg Latency(us)\n";
constexpr const char* imb_heading =
    "# Benchmarking Allreduce\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] "
    "t_avg[usec]\n";

// As versions before 2.16 print a run.
std::string unnamed_run(const std::string& rows) {
  const std::string run = nccl_run("", rows);
  return run.substr(run.find('\n') + 1);
}

std::string replaced(std::string text, std::string_view old, std::string_view by) {
  return text.replace(text.find(old), old.size(), by);
}

TEST(PastedLogs, OfEveryFormatMayHaveAnyPrefix) {
  const std::string json = R"({"schema": 1,
    "rows": [{"collective": "allreduce", "algorithm": "auto", "ranks": 4,
              "bytes": 1000000, "seconds": 1e-4}]})";
  for (const std::string& log :
       {nccl_run("all_reduce_perf", allreduce_row), osu_heading + std::string{"1000000 100.00\n"},
        imb_heading + std::string{"1000000 40 90.00 100.00 95.00\n"}, json}) {
    for (const char* prefix :
         {"{}: ", "[1,{}]<stdout>:", "Mon May  4 10:00:{:02} 2026[1,0]<stdout>:",
          "[job@1,0]<stdout>: ", "2026-05-04T10:00:{:02}.123456789Z ",
          "2026-05-04T10:00:{:02}Z stdout F ", "[pod/launcher-x7k2p/main] ", "launcher-1  | ",
          "May  4 10:00:{:02} node-7 bench[311]: ", "1777888800.{:06} ", "{:6}\t", "> ",
          "#12 3.{:03} ", "\x1b[36m(Worker pid=9{})\x1b[0m ",
          "2026-05-04 10:00:{:02},5 - INFO - "}) {
      std::string pasted = "me@head:~$ ./run.sh\n";
      int number = 0;
      for (const std::string_view line : detail::split(log, '\n'))
        pasted += fmt::format(fmt::runtime(prefix), ++number) + std::string{line} + "\n";
      EXPECT_THAT(cases_and_gaps_in(pasted + "me@head:~$ exit\n", {.ranks = 4}),
                  ElementsAre(testing::MatchesRegex("allreduce .* 4/. 1000000 100")))
          << pasted;
    }
  }
}

TEST(PastedLogs, KeepTheRowsAroundCommentsAndMessages) {
  const std::string noise =
      "# the switch was rebooted here\n[node:77] 3 more processes have sent help message\n"
      " 0 0x0000000000012c20 handler()  ???:0\n2 total processes killed\n# 32 1.00 1.00 1.00 "
      "1.00\n";
  const auto expected = ElementsAre("allreduce auto 4/0 8 2.5", "allreduce auto 4/0 64 3.5");
  EXPECT_THAT(
      cases_and_gaps_in(osu_heading + ("8 2.50[node:77] warning\n" + noise) + "64 3.50\n" + noise,
                        {.ranks = 4}),
      expected);
  EXPECT_THAT(cases_and_gaps_in(imb_heading + ("8 10 2.00 2.50 2.20\n" + noise) +
                                "64 10 3.00 3.50 3.20\n" + noise),
              expected);
}

TEST(PastedLogs, NameTheRowsThatCannotBeReadForCertain) {
  for (const char* row : {"64 3", "64", "64 3,50", "text64 3.50", "4 3.50"}) {
    EXPECT_THAT(cases_and_gaps_in(osu_heading + std::string{"8 2.50\n"} + row, {.ranks = 4}),
                ElementsAre("allreduce auto 4/0 8 2.5", HasSubstr("log:4")))
        << row;
  }
  EXPECT_THAT(cases_and_gaps_in(imb_heading + std::string{"8 10 2.00 2.50 2.20\n64 10 3.00 3."}),
              ElementsAre("allreduce auto 4/0 8 2.5", HasSubstr("log:5")));
  for (const char* row :
       {"8 2 float sum -1 alpha: Test NCCL failure\n", "8 8 fp4 sum -1 1.0 0 0 0 1.0 0 0 0\n"}) {
    EXPECT_THAT(cases_and_gaps_in(nccl_run("all_reduce_perf", allreduce_row + std::string{row})),
                ElementsAre("allreduce nccl 4/2 1000000 100", HasSubstr("log:9")));
  }
}

TEST(NcclTestsLogs, MayBeBrokenAnywhereInARow) {
  // The host's name starts with a digit, as a container's may.
  const std::string message = "7f3a:11:20 [0] NCCL INFO 1000000 Bytes -> Algo 1 time 64.000000\n";
  for (const std::string& piece : {message, std::string{"[1,0]<stdout>:"}}) {
    for (const char* end : {" -1", "14.85 0", "15.00 0"}) {
      const std::string log =
          nccl_run("all_reduce_perf", message + replaced(allreduce_row, end, end + piece));
      std::string tagged;
      for (const std::string_view line : detail::split(log, '\n'))
        tagged += fmt::format("[1,0]<stdout>:{}\n", line);
      EXPECT_THAT(cases_and_gaps_in(tagged), ElementsAre("allreduce nccl 4/2 1000000 100")) << log;
    }
  }
}

TEST(NcclTestsLogs, AreReadByTheirHeading) {
  for (const auto& [columns, cells] :
       {std::pair{"redop root time algbw busbw #wrong", "none -1 50.0 20.00 15.00 0"},
        {"redop time algbw busbw error time algbw busbw error",
         "50.0 20.00 15.00 N/A 9.0 111.11 83.33 N/A"},
        {"redop root time algbw busbw #wrong i_min i_max i_p99 i_cv% time algbw busbw #wrong i_min "
         "i_max i_p99 i_cv% timestamp",
         "none -1 50.0 20.00 15.00 0 1.0 2.0 3.0 4.0 9.0 111.11 83.33 N/A 1.0 2.0 3.0 4.0 "
         "2026-05-04 10:00:00"}}) {
    EXPECT_THAT(cases_and_gaps_in(nccl_run(
                    "alltoall_perf",
                    fmt::format("# size count type {}\n1000000 62500 float {}\n", columns, cells))),
                ElementsAre("alltoall nccl 4/2 1000000 50"));
  }
}

TEST(NcclTestsLogs, WithSomeRanksCutOutNeedTheirNumber) {
  const std::string whole = nccl_run("all_reduce_perf", allreduce_row);
  for (const auto& [first, after] :
       {std::pair{"#  Rank  0", "#  Rank  3"}, {"#  Rank  2", "#       size"}}) {
    const std::string cut = whole.substr(0, whole.find(first)) + whole.substr(whole.find(after));
    EXPECT_THAT(cases_in(cut), ElementsAre(HasSubstr("--ranks")));
    EXPECT_THAT(cases_in(cut, {.ranks = 4}), ElementsAre("allreduce nccl 4/0 1000000 100"));
    EXPECT_THAT(cases_in(cut, {.ranks = 8}), ElementsAre(HasSubstr("busbw")));
  }
  EXPECT_THAT(cases_in(replaced(whole, "Rank  2", "Rank  1")), ElementsAre(HasSubstr("twice")));
}

TEST(NcclTestsLogs, OnUnevenHostsNeedAHostfileUnlessOnlyTheLastHasFewer) {
  const std::string log = nccl_run("all_reduce_perf", allreduce_row);
  EXPECT_THAT(cases_in(replaced(log, "13 on beta", "13 on alpha")),
              ElementsAre("allreduce nccl 4/3 1000000 100"));
  const std::string uneven = replaced(log, "12 on alpha", "12 on beta");
  EXPECT_THAT(cases_in(uneven), ElementsAre(HasSubstr("--placement")));
  EXPECT_THAT(cases_in(uneven, {.has_placement = true}),
              ElementsAre("allreduce nccl 4/0 1000000 100"));
}

TEST(NcclTestsLogs, OfAnotherCollectiveAreLeftOut) {
  const std::string log =
      unnamed_run(allreduce_row) + unnamed_run(allgather_row) +
      unnamed_run("1000000 62500 float none -1 25.0 40.00 30.00 0 25.0 40.00 30.00 N/A\n");
  EXPECT_THAT(cases_and_gaps_in(log, {Collective::allreduce}),
              ElementsAre("allreduce nccl 4/2 1000000 100", HasSubstr("not those of allreduce")));
  EXPECT_THAT(cases_and_gaps_in(log, {Collective::allgather}),
              ElementsAre("allgather nccl 4/2 1000000 50", HasSubstr("not those of allgather")));
  EXPECT_THAT(cases_in(log, {Collective::alltoall}), ElementsAre("alltoall nccl 4/2 1000000 25"));
}

TEST(NcclTestsLogs, TellRoundingFromWrongResults) {
  const auto with_error = [](const std::string& error) {
    return cases_in(
        nccl_run("all_reduce_perf", replaced(allreduce_row, "14.85 0", "14.85 " + error)));
  };
  EXPECT_THAT(with_error("2e-07"), ElementsAre("allreduce nccl 4/2 1000000 100"));
  for (const char* error : {"1e+00", "3e-02*", "1.2e+06", "inf",
                            "0 100.0 10.00 15.00 0\n# Out of bounds values : 1 FAILED\n"})
    EXPECT_THAT(with_error(error), ElementsAre(HasSubstr("wrong results"))) << error;
}

TEST(NcclTestsLogs, OfLaunchTimesAreRefused) {
  EXPECT_THAT(cases_in(replaced(nccl_run("all_reduce_perf", allreduce_row), "time", "cputime")),
              ElementsAre(AllOf(HasSubstr("log:7"), HasSubstr("launch"))));
  EXPECT_THAT(cases_in(replaced(allreduce_row, "100.0", "7.0"), {Collective::allreduce, "", 4}),
              ElementsAre(HasSubstr("cputime")));
}

TEST(NcclTestsJson, GivesWhatItsLogDoes) {
  const std::string json = R"({"version": 1, "args": ["build/all_gather_perf"],
    "config": {"nthreads": 1, "ngpus": 2, "devices": [{"rank": 0, "hostname": "a"}, {"rank": 2, "hostname": "b"}]},
    "results": [{"size": 1000000, "count": 62500, "type": "float", "redop": "none", "root": "    -1",
      "out_of_place": null, "in_place": {"time": 50.0, "alg_bw": 20.0, "bus_bw": 15.0, "nwrong": 0.0}}]})";
  EXPECT_EQ(cases_in(json), cases_in(nccl_run("all_gather_perf", allgather_row)));
  EXPECT_EQ(cases_in(json + "\n" + json).size(), 2);
  EXPECT_THAT(cases_in(replaced(json, "\"time", "\"cpu_time")), ElementsAre(HasSubstr("launch")));
  EXPECT_THAT(cases_in(replaced(json, "0.0}", "3.0}")), ElementsAre(HasSubstr("wrong results")));
}

TEST(OsuLogs, OfNcclAndOfBlocksAreRead) {
  EXPECT_THAT(
      cases_in(
          "#Using NCCL\n# OSU NCCL-CUDA Allreduce Latency Test v7.5\n# Size Avg Latency(us)\n64 "
          "9.00\n"
          "# OSU MPI Reduce_scatter_block Latency Test v7.5\n# Size Avg Latency(us)\n64 5.00\n",
          {.ranks = 4}),
      ElementsAre("allreduce nccl 4/0 64 9", "reduce-scatter auto 4/0 64 5"));
}

TEST(ImbLogs, MayHaveAMapOfRanksAndDefects) {
  const std::string heading =
      replaced(replaced(imb_heading, "= 4", "= 4; rank order (rowwise):\n#  0  2\n#  1  3"),
               "t_avg[usec]", "t_avg[usec] defects");
  EXPECT_THAT(cases_and_gaps_in(heading + "8 10 2.00 2.50 2.20 0.00\n"),
              ElementsAre("allreduce auto 4/0 8 2.5"));
  EXPECT_THAT(cases_in(heading + "8 10 2.00 2.50 2.20 1.00\n"),
              ElementsAre(HasSubstr("wrong results")));
}

TEST(CsvFiles, MayHaveALaunchersPrefix) {
  for (const char* prefix : {"[0] ", "[1,0]<stdout>:", "2026-05-04T10:00:00Z ", "\x1b[32m0: "}) {
    EXPECT_THAT(cases_in(fmt::format("{0}ranks,algorithm,bytes,seconds\n{0}4,ring,64,1\n", prefix),
                         {Collective::allreduce}),
                ElementsAre("allreduce ring 4/0 64 1e+06"));
  }
}

TEST(CsvFiles, MayHaveLineBreaksInCellsAndAnySpelling) {
  const std::string heading = "collective,algorithm,ranks,bytes,note,seconds\n";
  EXPECT_THAT(
      cases_in(
          heading +
          "allreduce,Ring,4,64,\"a \"\"b\"\",\n# c\n\nd\",1\nallreduce,ring,4,64,19\" rack,2\n"),
      ElementsAre("allreduce ring 4/0 64 1e+06", "allreduce ring 4/0 64 2e+06"));
  EXPECT_THAT(cases_in(heading + "allreduce,ring,4,64,\"a,1\nallreduce,ring,4,64,b,2\n"),
              ElementsAre("log:2: a quotation mark is never closed"));
}

}  // namespace
}  // namespace tutti::test
