// Replays beside formulas, and beside the same steps written by hand.
#include <fmt/core.h>

#include <tutti/replay.hpp>

#include "sim/predict/timeline.hpp"
#include "tests/scenarios/recording/made_up.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

// A megabyte takes a millisecond, and nothing else takes any time.
const std::string ideal_cluster =
    "switch:hosts=4,bandwidth=1GB/s,latency=0s,efficiency=1,host=ideal";
constexpr std::uint64_t megabyte = 1'000'000;

std::string replay_command(const std::string& folder) {
  return "tutti replay " + folder + " --cluster " + ideal_cluster;
}

double replayed_seconds(const std::string& folder, const std::string& flags = "") {
  return rows_of(replay_command(folder) + " " + flags).at(0).at("seconds");
}

Json rows_of_studies(const std::string& studies) {
  const TemporaryFolder folder;
  return rows_of("tutti run " + folder.write("s.yaml", fmt::format("cluster: \"{}\"\nstudies:\n{}",
                                                                   ideal_cluster, studies)));
}

// Rank 0 computes for 2 ms and sends 5 MB. Rank 1 then computes for 1 ms and answers with 3 MB.
void add_ping_pong(MadeUpJob& job) {
  job.add(0, "send", 2, 2.5, {sending(1, 5 * megabyte)});
  job.add(1, "recv", 0, 2.5, {receiving(0, 5 * megabyte)});
  job.add(1, "send", 3.5, 4, {sending(0, 3 * megabyte)});
  job.add(0, "recv", 2.5, 4, {receiving(1, 3 * megabyte)});
}

TEST(Replay, GapsAreComputeAndMessagesTakeTheClustersTime) {
  MadeUpJob job{2};
  add_ping_pong(job);
  const std::string folder = job.finish();
  const Json row = rows_of(replay_command(folder)).at(0);
  EXPECT_NEAR(row.at("seconds"), (2 + 5 + 1 + 3) * 1e-3, 1e-7);
  EXPECT_NEAR(row.at("recorded_seconds"), 4e-3, 1e-9);
  EXPECT_EQ(row.at("ranks"), 2);
  EXPECT_EQ(row.at("messages"), 2);
  EXPECT_NEAR(replayed_seconds(folder, "--compute-scale 2"), (4 + 5 + 2 + 3) * 1e-3, 1e-7);
  EXPECT_NEAR(replayed_seconds(folder, "--slow 1=3"), (2 + 5 + 3 + 3) * 1e-3, 1e-7);
  const PlacedJob placed{Cluster{ideal_cluster}, {.ranks = 2}};
  EXPECT_EQ(
      predict_workload(placed, Recording{folder}.replay(placed).workload).jobs.at(0).seconds.value,
      row.at("seconds"));
}

TEST(Replay, TheStudySweepsTheClusterAndTheCompute) {
  MadeUpJob job{2};
  add_ping_pong(job);
  const Json rows = rows_of_studies(
      fmt::format("  - {{replay: {}, sweep: {{bandwidth: [1GB/s, 2GB/s], compute_scale: [1, 0]}}}}",
                  job.finish()));
  EXPECT_THAT(column_of<double>(rows, "seconds"),
              testing::Pointwise(testing::DoubleNear(1e-7), {11e-3, 8e-3, 7e-3, 4e-3}));
}

TEST(Replay, ComputeHidesARequest) {
  MadeUpJob job{2};
  job.add(0, "MPI_Isend", 0, 0, {sending(1, 5 * megabyte, 7)});
  job.add(0, "MPI_Wait", 3, 3, {{.request = 7, .kind = Record::Kind::send_completed}});
  job.add(1, "MPI_Irecv", 0, 0, {{.request = 1, .kind = Record::Kind::recv_started}});
  job.add(1, "MPI_Wait", 3, 3, {receiving(0, 5 * megabyte, 1)});
  const Json row = rows_of(replay_command(job.finish())).at(0);
  EXPECT_NEAR(row.at("seconds"), 5e-3, 1e-7);
  EXPECT_NEAR(row.at("exposed_seconds"), 2e-3, 1e-7);
}

TEST(Replay, SendsThatTheLibraryBufferedDoNotDeadlock) {
  MadeUpJob job{2};
  for (const Rank rank : {0, 1}) {
    job.add(rank, "MPI_Send", 0, 0.1, {sending(1 - rank, megabyte)});
    job.add(rank, "MPI_Recv", 1.1, 1.2, {receiving(1 - rank, megabyte)});
  }
  EXPECT_NEAR(replayed_seconds(job.finish(), "--set host.eager_limit=1KiB"), 2e-3, 1e-7);
}

TEST(Replay, CollectivesTakeAsLongAsInAWorkload) {
  MadeUpJob job{4};
  for (Rank rank = 0; rank < 4; ++rank) {
    job.add(rank, "allreduce", 1, 2, {reducing(4 * megabyte)});
    job.add(
        rank, "gather", 2, 3,
        {recording::collective_record(Collective::gather, 8 * megabyte, 2 * megabyte, rank, 3)});
  }
  const std::string folder = job.finish();
  for (const std::string algorithm : {"ring", "recursive-doubling"}) {
    const Json by_hand =
        rows_of_studies(fmt::format("  - workload: {{steps: [{{compute: 1ms}}, {{collective: "
                                    "allreduce, size: 4MB, algorithm: {}}},"
                                    " {{collective: gather, size: 8MB, root: 3}}]}}",
                                    algorithm));
    EXPECT_NEAR(replayed_seconds(folder, "--algorithm allreduce=" + algorithm),
                by_hand.at(0).at("seconds"), 1e-9);
  }
}

TEST(Replay, UnevenCollectivesKeepTheirBlocks) {
  MadeUpJob job{3};
  for (Rank rank = 0; rank < 3; ++rank) {
    // Only rank 0 knows all blocks of the gather. In the alltoall, only rank 1 sends, to rank 2.
    Record gather = recording::collective_record(Collective::gather, rank == 0 ? 3 * megabyte : 0,
                                                 rank * megabyte, rank, 0);
    const Record block{.sent = rank == 1 ? 7 * megabyte : 0,
                       .received = rank == 2 ? 7 * megabyte : 0,
                       .peer = (3 - rank) % 3,
                       .kind = Record::Kind::block};
    Record alltoall = recording::collective_record(Collective::alltoall, block.sent, 0, rank, 0);
    gather.is_uneven = alltoall.is_uneven = true;
    job.add(rank, "MPI_Alltoallv", 0, 1, {block, alltoall});
    job.add(rank, "MPI_Barrier", 1, 1,
            {recording::collective_record(Collective::barrier, 0, 0, 0, 0)});
    job.add(rank, "MPI_Gatherv", 1, 2, {gather});
  }
  EXPECT_NEAR(replayed_seconds(job.finish(), "--algorithm direct,linear"), (7 + 3) * 1e-3, 1e-6);
}

TEST(Replay, RefusesWhatIsCutShortLacksSizesOrDoesNotMatch) {
  const auto refusal_after = [](const std::function<void(MadeUpJob&)>& add, Rank crashed = -1) {
    MadeUpJob job{2};
    add(job);
    return refusal_of(replay_command(job.finish(crashed)));
  };
  EXPECT_THAT(refusal_after(add_ping_pong, 1), HasSubstr("cut short: it lacks the end of rank 1"));
  EXPECT_THAT(refusal_after([](MadeUpJob& job) { job.add(0, "MPI_Put", 0, 1, {{}}); }),
              HasSubstr("lacks the sizes and the peers of 'MPI_Put'"));
  EXPECT_THAT(refusal_after([](MadeUpJob& job) { job.add(1, "recv", 0, 1, {receiving(0, 8)}); }),
              HasSubstr("lacks the send of a message of 8 bytes with tag 0 from rank 0 to rank 1"));
  EXPECT_THAT(refusal_after([](MadeUpJob& job) { job.add(0, "allreduce", 0, 1, {reducing(8)}); }),
              HasSubstr("rank 1 has no such call"));
  EXPECT_THAT(refusal_after([](MadeUpJob& job) {
                for (const Rank rank : {0, 1})
                  job.add(rank, "allreduce", 0, 1, {reducing(8 << rank)});
              }),
              HasSubstr("allreduce of 8 bytes where rank 1 calls allreduce of 16 bytes"));
}

TEST(Replay, RefusesBadOptions) {
  MadeUpJob job{2};
  add_ping_pong(job);
  const std::string command = replay_command(job.finish());
  EXPECT_THAT(refusal_of(command + " --ranks 4"), HasSubstr("the recording has 2 ranks"));
  EXPECT_THAT(refusal_of(command + " --compute-scale -1"), HasSubstr("--compute-scale"));
  EXPECT_THAT(refusal_of(command + " --algorithm alltoall=rign"), HasSubstr("rign"));
}

TEST(Replay, ALongTimelineKeepsTheSharesOfItsSteps) {
  sim::SpanLimit limit{2000};
  std::vector<StepSpan> timeline;
  for (int i = 0; i < 100'000; ++i) {
    const double start = i * 1.37e-6;
    limit.add(timeline, {0, 0, false, {start}, {start + (0.3 * 1.37e-6)}});
    limit.add(timeline, {0, 1, false, {start + (0.3 * 1.37e-6)}, {(i + 1) * 1.37e-6}});
  }
  std::array<double, 2> seconds{};
  for (const StepSpan& span : timeline) seconds.at(span.step) += (span.end - span.start).value;
  EXPECT_LE(timeline.size(), 2000U);
  EXPECT_NEAR(seconds[0], 0.3 * 0.137, 0.003);
  EXPECT_NEAR(seconds[1], 0.7 * 0.137, 0.003);
}

TEST(SimGridExport, SmpiAgreesOnAHaloExchange) {
  if (shell("command -v smpirun").status != 0) GTEST_SKIP() << "smpirun is not installed";
  const TemporaryFolder folder;
  std::string actions;
  for (int rank = 0; rank < 4; ++rank) {
    actions += fmt::format(
        "{0} init\n{0} irecv {1} 0 2000000\n{0} isend {2} 0 2000000\n{0} waitall\n{0} finalize\n",
        rank, (rank + 3) % 4, (rank + 1) % 4);
  }
  folder.write("actions", actions);
  folder.write("list", "actions\n");
  folder.write("hosts", "host0\nhost1\nhost2\nhost3\n");
  const std::string seconds = output_of(
      fmt::format("cd {} && tutti cluster --cluster {} --export simgrid --output p.xml && "
                  "smpirun -np 4 -platform p.xml -hostfile hosts -replay list 2>&1 | sed -n "
                  "'s/.*Simulation time //p'",
                  folder.path().string(), ideal_cluster));
  EXPECT_NEAR(std::stod(seconds), 2e-3, 2e-5);
}

TEST(PeriodicShift, WrapsRoundTheGroup) {
  const Json rows = rows_of_studies(
      "  - workload: {steps: [{shift: 1, size: 2MB}]}\n"
      "  - workload: {steps: [{shift: 1, size: 2MB, periodic: true}]}\n"
      "  - workload: {steps: [{send: -3, size: 2MB, periodic: true, async: a},\n"
      "                       {recv: -1, size: 2MB, periodic: true}]}\n"
      "  - workload: {groups: {x: 1, y: 4}, steps: [{shift: 1, group: x, size: 2MB, periodic: "
      "true}]}");
  EXPECT_THAT(column_of<int>(rows, "messages"), testing::ElementsAre(3, 4, 4, 0));
  EXPECT_THAT(column_of<double>(rows, "seconds"),
              testing::Pointwise(testing::DoubleNear(1e-9), {2e-3, 2e-3, 2e-3, 0.0}));
}

}  // namespace
}  // namespace tutti::test
