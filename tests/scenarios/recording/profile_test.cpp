// Profiles of recordings whose waits are known.
#include <fstream>
#include <tutti/replay.hpp>

#include "tests/scenarios/recording/made_up.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

// In each of the rounds, `late` comes 3 ms after the others, and the call then takes 0.01 ms.
void add_late_allreduces(MadeUpJob& job, Rank ranks, Rank late, int rounds, double period) {
  for (int round = 0; round < rounds; ++round) {
    for (Rank rank = 0; rank < ranks; ++rank) {
      const double start = (round * period) + 1;
      job.add(rank, "allreduce", start + (rank == late ? 3 : 0), start + 3.01, {reducing(8)});
    }
  }
}

TEST(Profile, CountsCallsBytesAndWaiting) {
  MadeUpJob job{3};
  add_late_allreduces(job, 3, 1, 10, 5);
  const Json result = json_of("tutti profile " + job.finish());
  const Json row = row_of_call(result.at("rows"), "allreduce");
  EXPECT_EQ(row.at("calls"), 10);
  EXPECT_EQ(row.at("bytes"), 80);
  EXPECT_NEAR(row.at("seconds"), 10 * 3.01e-3, 1e-8);
  EXPECT_NEAR(row.at("waiting_seconds"), 10 * 3e-3, 1e-8);
  EXPECT_EQ(row.at("latest_rank"), 1);
  EXPECT_NEAR(result.at("by_rank").at(1).at("waited_for_seconds"), 2 * 10 * 3e-3, 1e-8);
}

TEST(Profile, NamesTheRankThatStartsADelayAndNotThoseThatPassItOn) {
  // Rank 2 sends at 5 ms, and each rank after it in the ring forwards the message 1 ms later.
  MadeUpJob job{4};
  job.add(2, "send", 5, 5, {sending(3, 8)});
  for (int hop = 0; hop < 3; ++hop) {
    const Rank rank = (3 + hop) % 4;
    job.add(rank, hop == 2 ? "MPI_Recv" : "recv", 0, 5 + hop, {receiving((rank + 3) % 4, 8)});
    if (hop < 2) job.add(rank, "send", 6 + hop, 6 + hop, {sending((rank + 1) % 4, 8)});
  }
  const Profile result = profile(job.finish());
  EXPECT_EQ(result.latest_rank, 2);
  EXPECT_EQ(result.calls.at(0).call, "MPI_Recv");
  EXPECT_EQ(result.calls.at(0).latest_rank, 2);
  EXPECT_EQ(result.calls.at(1).latest_rank, 2);
}

TEST(Profile, AllowsForClocksThatDifferAndDrift) {
  // Over 200 s, 50 parts in a million are 10 ms, which is far more than the rank is late.
  for (const double drift : {-50e-6, 50e-6}) {
    MadeUpJob job{3, [=](Rank rank, double time) {
                    return rank == 1 ? (time * (1 + drift)) - 70'000 : time + (rank * 9'000);
                  }};
    add_late_allreduces(job, 3, 1, 200, 1000);
    const CallProfile call = profile(job.finish()).calls.at(0);
    EXPECT_EQ(call.latest_rank, 1);
    EXPECT_NEAR(call.waiting.value, 200 * 3e-3, 1e-3);
  }
}

TEST(Profile, WritesATimelineAndAReport) {
  MadeUpJob job{2};
  add_late_allreduces(job, 2, 1, 4, 5);
  const TemporaryFolder out;
  const std::string trace = out.path() / "trace.json";
  const std::string report = out.path() / "report.html";
  output_of("tutti profile " + job.finish() + " --trace " + trace + " --report " + report);
  std::map<std::string, double> microseconds;
  const Json timeline = Json::parse(std::ifstream{trace});
  for (const Json& event : timeline.at("traceEvents")) {
    if (event.at("ph") == "X") microseconds[event.at("name")] += event.at("dur").get<double>();
  }
  EXPECT_NEAR(microseconds["waiting for other ranks"], 4 * 3000, 0.01);
  EXPECT_NEAR(microseconds["allreduce"], 2 * 4 * 10, 0.01);
  EXPECT_THAT(output_of("cat " + report), testing::AllOf(HasSubstr("<svg"), HasSubstr("Rank 1")));
}

TEST(Profile, RefusesAnArchiveThatLacksAPart) {
  for (const auto& [damage, message] : std::vector<std::pair<std::string, std::string>>{
           {"truncate -s -9 traces/1.evt", "events of rank 1, is cut short"},
           {"rm traces/0.evt", "lacks"},
           {"truncate -s 100 traces.def", "definitions, is cut short"},
           {"echo text > traces.otf2", "is not an OTF2 archive"},
           {"sed -i s/TUTTI::VERSION/OTHER::VERSION/ traces.otf2", "MPI_Sendrecv"},
           {"rm traces.otf2", "has no traces.otf2"}}) {
    MadeUpJob job{2};
    add_late_allreduces(job, 2, 1, 4, 5);
    EXPECT_THAT(refusal_of("cd " + job.finish() + " && " + damage + " && tutti profile ."),
                HasSubstr(message));
  }
}

TEST(Profile, TheStoredRecordingKeepsOpening) {
  const std::string stored = source_dir() / "tests/formats/recording-1";
  const Json rows = rows_of("tutti profile " + stored);
  EXPECT_EQ(row_of_call(rows, "alltoall").at("calls"), 2);
  EXPECT_EQ(row_of_call(rows, "barrier").at("latest_rank"), 1);
  EXPECT_GT(rows_of("tutti replay " + stored + " --cluster switch:hosts=3,bandwidth=1GB/s")
                .at(0)
                .at("seconds"),
            0);
}

}  // namespace
}  // namespace tutti::test
