// `tutti schedule`: what it writes is read back as a user would, proved and predicted.
#include <tutti/schedule.hpp>

#include "tests/irregular/networks.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

void expect_round_trip(const std::string& collective, const std::string& algorithm,
                       const std::string& cluster) {
  SCOPED_TRACE(collective + " " + algorithm);
  const std::string job = collective + " --sizes 64MiB --cluster " + cluster;
  const Json rows = rows_of(fmt::format(
      R"(folder=$(mktemp -d) && trap 'rm -r "$folder"' EXIT && cd "$folder" &&
      tutti schedule {0} --algorithms {1} --output back.xml >&2 &&
      tutti verify --schedule back.xml --algorithms back --hosts separate --counts 4096 >&2 &&
      tutti predict {0} --schedule back.xml --algorithms back,{1})",
      job, algorithm));
  const std::vector<double> times = column_of<double>(rows, "seconds");
  ASSERT_EQ(times.size(), 2);
  EXPECT_NEAR(times[0] / times[1], 1, 0.1);
}

TEST(ExportedSchedules, AreProvedAndKeepTheirTimes) {
  const std::string hosts = "switch:hosts=4,bandwidth=100Gbps";
  expect_round_trip("allreduce", "ring", hosts);
  expect_round_trip("allreduce", "binary-tree", hosts);
  expect_round_trip("reduce-scatter", "recursive-halving", hosts);
  expect_round_trip("alltoall", "bruck", hosts);
  expect_round_trip("allgather", "multi-ring", "rails:hosts=4,bandwidth=100Gbps,host.adapters=2");
  expect_round_trip(
      "allgather", "forest",
      "switch:hosts=1,bandwidth=200Gbps,host=a100-4,degrade=host0.gpu1--host0.gpu2:25%");
}

TEST(ExportedSchedules, AreRefusedWithTheReason) {
  const auto refusal = [](const std::string& cluster, const ScheduleRequest& request) {
    return error_of([&] { export_schedule(PlacedJob{generated(cluster)}, request); });
  };
  EXPECT_THAT(refusal("switch:hosts=4", {Collective::broadcast}), HasSubstr("not for broadcast"));
  EXPECT_THAT(refusal("switch:hosts=1", {}), HasSubstr("2 to 1024 ranks"));
  EXPECT_THAT(refusal("switch:hosts=4", {.size = {1}}), HasSubstr("too short"));
  EXPECT_THAT(refusal("switch:hosts=1,host=dgx-h100", {.algorithm = "in-switch"}),
              HasSubstr("switches reduce"));
}

TEST(ExportedSchedules, AreNotReturnedAfterAStop) {
  const PlacedJob job{generated("switch:hosts=4")};
  const StudyOptions options{.stop = [] { return true; }};
  EXPECT_THAT(error_of<Error>([&] { export_schedule(job, {}, options); }), HasSubstr("stopped"));
}

}  // namespace
}  // namespace tutti::test
