#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "scenarios/measure/bench/buffers.hpp"
#include "tests/real/launch/jobs.hpp"

namespace tutti::test {
namespace {

using nlohmann::json;
using scenarios::CheckedBuffers;

json rows_of(int ranks, std::string_view flags) {
  const Outcome job = shell(
      fmt::format("tutti launch -n {} --no-label -- tutti bench {} --format json", ranks, flags));
  EXPECT_EQ(job.status, 0) << job.err;
  return json::parse(job.out).at("rows");
}

TEST(Bench, MeasuresEveryCollective) {
  for (const Collective collective : all_collectives) {
    const json rows =
        rows_of(3, fmt::format("{} --algorithms all --sizes 40,12252 --iters 2 --warmup 0 --root 2",
                               name_of(collective)));
    EXPECT_FALSE(rows.empty());
    for (const json& row : rows) {
      if (row.contains("skipped")) continue;
      EXPECT_EQ(row.at("wrong"), 0) << row;
      EXPECT_GT(row.at("seconds"), 0) << row;
    }
  }
}

TEST(Bench, RowsFollowNcclTests) {
  const json row = rows_of(4, "allgather --sizes 1000 --transport tcp").at(0);
  EXPECT_EQ(row.at("bytes"), 992);
  EXPECT_EQ(row.at("ranks"), 4);
  EXPECT_EQ(row.at("algorithm"), "auto");
  EXPECT_NE(row.at("chosen"), "auto");
  EXPECT_EQ(row.at("transport"), "tcp");
  const double algbw = 992 / row.at("seconds").get<double>();
  EXPECT_DOUBLE_EQ(row.at("algbw"), algbw);
  EXPECT_DOUBLE_EQ(row.at("busbw"), algbw * 3 / 4);
}

TEST(Bench, TwoRanksOverTcpSendLongerMessagesUnlessAFileSaysOtherwise) {
  const auto chosen = [](const std::string& flags) {
    const json row = rows_of(2, "allreduce --sizes 3MiB --iters 1 --warmup 0 " + flags).at(0);
    EXPECT_EQ(row.at("wrong"), 0);
    return row.at("chosen");
  };
  const TemporaryFolder folder;
  const std::string file = folder.write("tuning", "tutti-tuning 1\nranks 2\nallreduce 0 swing");
  EXPECT_EQ(chosen("--transport shm"), "segmented-ring");
  EXPECT_EQ(chosen("--transport tcp"), "segmented-ring:segment=1MiB");
  EXPECT_EQ(chosen("--transport tcp --tuning " + file), "swing");
}

TEST(Bench, ChecksOtherTypesAndOperators) {
  for (const char* flags : {"--type bfloat16 --op average", "--type float16 --op product",
                            "--type int8 --op bit-and", "--type float32 --op minloc"}) {
    EXPECT_EQ(
        rows_of(3, fmt::format("allreduce --sizes 20KiB --iters 1 {}", flags)).at(0).at("wrong"),
        0);
  }
}

TEST(Bench, SeesACallThatDidNothing) {
  for (const Collective collective : all_collectives) {
    if (collective == Collective::barrier) continue;
    const Rank rank = collective == Collective::reduce || collective == Collective::gather ? 0 : 2;
    CheckedBuffers buffers{{collective, element_of(Type::float32, Op::sum), 3000}, rank, 3};
    buffers.fill();
    EXPECT_GE(buffers.count_wrong(), 500U) << name_of(collective);
  }
}

TEST(Bench, CountsEachWrongElement) {
  const RawCall call{Collective::allreduce, element_of(Type::int32, Op::sum), 5000};
  CheckedBuffers first{call, 0, 2};
  CheckedBuffers second{call, 1, 2};
  first.fill();
  second.fill();
  auto* sums = static_cast<std::int32_t*>(first.call().output);
  for (int i = 0; i < 5000; ++i) sums[i] += static_cast<std::int32_t*>(second.call().output)[i];
  EXPECT_EQ(first.count_wrong(), 0U);
  ++sums[0];
  ++sums[4999];
  EXPECT_EQ(first.count_wrong(), 2U);
}

TEST(Bench, MeasuresBisectionWithAnIdleRank) {
  const json row = rows_of(5, "bisection --sizes 16KiB --rounds 3 --reps 2 --print-pairs").at(0);
  EXPECT_EQ(row.at("wrong"), 0);
  EXPECT_EQ(row.at("pattern"), "two-way");
  EXPECT_EQ(row.at("pairs").size(), 3U * 4);
  EXPECT_GT(row.at("ebb"), 0);
}

TEST(Bench, RefusesBadInput) {
  EXPECT_THAT(shell("tutti bench alreduce"), FailsWith(2, "did you mean 'allreduce'"));
  EXPECT_THAT(shell("tutti bench allreduce --algorithms rign"),
              FailsWith(2, "did you mean 'ring'"));
  EXPECT_THAT(shell("tutti bench allreduce --rounds 3"), FailsWith(2, "only to bisection"));
  EXPECT_THAT(shell("tutti bench allreduce --sizes 900TiB"), FailsWith(2, "memory"));
  EXPECT_THAT(shell("tutti bench broadcast --root 1"), FailsWith(2, "root"));
  EXPECT_THAT(shell("tutti bench bisection"), FailsWith(2, "at least 2 ranks"));
}

}  // namespace
}  // namespace tutti::test
