// What `nccl` chooses, and what it charges, against NCCL's constants and the model's formulas.
#include <fmt/core.h>

#include <cmath>

#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

std::string on_rails(const std::string& call, const std::string& keys) {
  return fmt::format("tutti predict {} --cluster rails:bandwidth=400Gbps,{}", call, keys);
}

// `multi-ring ll`, for each size.
std::vector<std::string> nccl_choices(const std::string& call, const std::string& keys) {
  std::vector<std::string> choices;
  for (const Json& row : rows_of(on_rails(call + " --algorithms nccl", keys))) {
    const std::string chosen = row.at("chosen");
    choices.push_back(chosen.substr(0, chosen.find(':')) + " " +
                      row.at("protocol").get<std::string>());
  }
  return choices;
}

double microseconds_of(const std::string& call, const std::string& keys) {
  return 1e6 * rows_of(on_rails(call, keys)).at(0).at("seconds").get<double>();
}

auto within(double share, double expected) { return DoubleNear(expected, share * expected); }

// On 8 H100s, a ring with LL takes 15 µs + n / 80.6 GB/s, and NVLS 25 µs + n / 280 GB/s.
TEST(NcclChoice, IsNvlsOnOneHostFrom2MiB) {
  const std::string call = "allreduce --sizes 1MiB,2MiB";
  EXPECT_THAT(nccl_choices(call, "hosts=1,host=dgx-h100"),
              ElementsAre("multi-ring ll", "in-switch simple"));
  for (const auto& [flags, keys] : {std::pair{"", ",host.nvls=false"},
                                    {" --op max", ""},
                                    {" --type int8", ""},
                                    {" --ranks 2", ""}}) {
    EXPECT_THAT(nccl_choices(call + flags, std::string{"hosts=1,host=dgx-h100"} + keys),
                testing::Each(testing::StartsWith("multi-")))
        << flags << keys;
  }
}

TEST(NcclChoice, GoesFromTreesThroughNvlsToTheRingOnTenHosts) {
  EXPECT_THAT(nccl_choices("allreduce --sizes 1KiB,16MiB,8GiB", "hosts=10,host=dgx-h100"),
              ElementsAre("multi-tree ll", "in-switch simple", "multi-ring simple"));
}

// A tree of 8 channels is limited to 80 GB/s with LL128, and the ring to 85 GB/s.
TEST(NcclChoice, KeepsToTheLimitsOfAChannel) {
  EXPECT_THAT(nccl_choices("allreduce --sizes 32MiB,512MiB --set bandwidth=200Gbps",
                           "hosts=2,host=dgx-a100"),
              ElementsAre("multi-ring ll128", "multi-ring simple"));
  EXPECT_THAT(nccl_choices("allreduce --sizes 32MiB --set bandwidth=200Gbps",
                           "hosts=2,host=dgx-a100,host.nccl.ll128=false"),
              ElementsAre(testing::EndsWith("simple")));
}

// PAT takes 48 µs + n / 36 GB/s, against 90 µs + n / 49 GB/s for a ring with LL128.
TEST(NcclChoice, IsPatForShortVectorsWithOneGpuAHost) {
  EXPECT_THAT(
      nccl_choices("allgather --sizes 1MiB,1GiB --ranks-per-host 1", "hosts=10,host=dgx-h100"),
      ElementsAre("pat simple", "multi-ring simple"));
}

TEST(NcclChoice, SaysWhyAnAlgorithmCannotBeForced) {
  for (const auto& [call, keys, reason] :
       {std::tuple{"allreduce --algorithms nccl:algorithm=nvls", "host=dgx-a100", "host.nvls"},
        {"allreduce --algorithms nccl:algorithm=nvls", "host=dgx-h100", "sharp=true"},
        {"allreduce --algorithms nccl:algorithm=nvls-tree,protocol=ll", "host=dgx-h100", "simple"},
        {"allgather --algorithms nccl:algorithm=pat", "host=dgx-h100", "one rank in each"},
        {"allreduce --algorithms in-switch", "host=dgx-a100", "no switch of this cluster"},
        {"allreduce --algorithms in-switch:across=switches", "host=dgx-h100", "sharp=true"}}) {
    EXPECT_THAT(
        prose_of(on_rails(fmt::format("{} --sizes 1KiB", call), fmt::format("hosts=2,{}", keys))),
        HasSubstr(reason));
  }
  EXPECT_THAT(refusal_of(on_rails("allreduce", "hosts=1,host=gh200-4,host.nvls=true")),
              HasSubstr("mesh"));
  EXPECT_THAT(refusal_of(on_rails("allreduce", "hosts=1,host=dgx-h100,network=slingshott")),
              HasSubstr("did you mean 'slingshot'"));
}

TEST(NcclTime, OfARingOverlapsItsFloorWithItsBytes) {
  const std::string keys =
      "hosts=4,host=dgx-h100,efficiency=1,host.nccl.network.stall=0s,"
      "host.nccl.crossing_efficiency=1,host.nccl.ring.simple.floor=100us";
  for (const double mebibytes : {32, 1024}) {
    const double block = mebibytes * (1 << 20) / 32;
    const double bytes = 31 * block / 370.8e3;
    EXPECT_THAT(
        microseconds_of(
            fmt::format("allgather --algorithms nccl:protocol=simple --sizes {}MiB", mebibytes),
            keys),
        within(0.01, 8.4 + std::hypot(31 * 100 * 3.0 / 4 * block / (block + 2048), bytes)));
  }
}

TEST(NcclTime, OfARingThroughMeshesIsThatOfTheirLinks) {
  EXPECT_THAT(microseconds_of("allgather --algorithms nccl --sizes 16GB",
                              "hosts=2,host=mi300x,efficiency=1,host.nccl.crossing_efficiency=1"),
              within(0.02, 15e9 / (8 * 48e3)));
}

TEST(NcclTime, OfNvlsHasALatencyAFillAndItsBytes) {
  const std::string keys =
      "hosts=1,host=dgx-h100,host.nccl.nvls.efficiency=0.8,host.nccl.nvls.fill=20us";
  for (const double mebibytes : {4, 5, 256}) {
    const double bytes = 9.0 / 8 * mebibytes * (1 << 20) / (0.8 * 370.8e3);
    EXPECT_THAT(
        microseconds_of(fmt::format("allreduce --algorithms nccl --sizes {}MiB", mebibytes), keys),
        within(0.02, 25 + std::sqrt(20 * bytes) + bytes));
  }
}

TEST(NcclTime, OfPatAndAlltoallFollowTheirOwnCosts) {
  const std::string keys =
      "hosts=8,host=dgx-h100,efficiency=1,latency=500ns,host.nccl.network.stall=0s,host.nccl.peer="
      "2us,host.nccl.alltoall.base=30us,host.nccl.alltoall.efficiency=0.5";
  const std::string job = " --sizes 8MB --ranks-per-host 1 --algorithms nccl";
  const double bytes = 7e6 / 50e3;
  EXPECT_THAT(microseconds_of("allgather" + job + ":algorithm=pat", keys),
              within(0.01, 8 + (3 * 4) + (8 * 2.8) + (bytes / 0.75)));
  EXPECT_THAT(microseconds_of("alltoall" + job, keys),
              within(0.01, 8.4 + 3.4 + 30 + (7 * 2) + (bytes / 0.5)));
}

TEST(NetworkPresets, ChangeOnlyNcclAndYieldToExplicitKeys) {
  const auto time_of = [](const std::string& algorithm, const std::string& keys) {
    return microseconds_of("allreduce --sizes 1MiB --algorithms " + algorithm,
                           "hosts=2,host=dgx-a100" + keys);
  };
  const std::string tree = "nccl:algorithm=tree,protocol=simple";
  EXPECT_GT(time_of(tree, ",network=efa"), time_of(tree, "") + 100);
  EXPECT_EQ(time_of("ring", ",network=efa"), time_of("ring", ""));
  const std::string own = ",latency=1us,efficiency=0.5,host.nccl.network.stall=9us";
  EXPECT_EQ(time_of(tree, ",network=efa" + own), time_of(tree, own));
}

}  // namespace
}  // namespace tutti::test
