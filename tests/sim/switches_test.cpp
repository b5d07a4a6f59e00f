// The bytes that `in-switch` and `pat` put on each link, against their formulas.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <regex>

#include "sim/formats/job.hpp"
#include "sim/model/bound.hpp"
#include "sim/model/names.hpp"
#include "tests/support/plans.hpp"

namespace tutti::test {
namespace {

using testing::DoubleNear;
using testing::Each;

class LoadedLinks {
 public:
  static constexpr std::size_t size = 12 << 20;

  LoadedLinks(const std::string& description, const Choice& choice, const Job& job = {})
      : cluster_(description + ",bandwidth=80Gbps") {
    const topology::Placement placement = topology::place(cluster_, job);
    bound = topology::lower_bound(cluster_, placement, choice.algorithm().collective, {size}, 0);
    bytes_ = run_in_worker([&] {
      const sim::Run run = run_call(cluster_, placement, choice, size / 4);
      std::vector<double> numbers = run.carried.link_bytes;
      numbers.push_back(run.seconds.value);
      return numbers;
    });
    seconds = {bytes_.back()};
    bytes_.pop_back();
  }

  /// In vectors, for each link with such an end, in both directions.
  std::vector<double> between(const std::string& one, const std::string& other) const {
    const std::regex names{fmt::format("{0}->{1}(#.*)?|{1}->{0}(#.*)?", one, other)};
    std::vector<double> vectors;
    for (topology::LinkId link = 0; link < bytes_.size(); ++link) {
      if (std::regex_match(topology::link_name(cluster_, link), names))
        vectors.push_back(bytes_[link] / size);
    }
    EXPECT_FALSE(vectors.empty()) << one << ' ' << other;
    return vectors;
  }
  std::vector<double> of_gpus(const std::string& gpu = ".*gpu\\d+") const {
    return between(gpu, "gpu-switch\\d+");
  }
  std::vector<double> of_adapters() const { return between("host\\d+", "leaf\\d+"); }

  Seconds seconds;
  Seconds bound;

 private:
  Cluster cluster_;
  std::vector<double> bytes_;
};

auto all_carry(double vectors) { return Each(DoubleNear(vectors, 1e-6)); }

Choice in_switch(const std::string& settings = "segment=1MiB") {
  return {Collective::allreduce, "in-switch:" + settings};
}

TEST(InSwitch, SendsTheVectorAndOneBlockEachWayOnAGpusLink) {
  for (const int gpus : {2, 3, 8}) {
    const LoadedLinks links{fmt::format("rails:hosts=1,host=dgx-h100,host.gpus={}", gpus),
                            in_switch()};
    EXPECT_THAT(links.of_gpus(), Each(DoubleNear(1 + (1.0 / gpus), 1e-5)));
  }
}

TEST(InSwitch, HasAtMost32Heads) {
  const LoadedLinks links{"rails:hosts=1,host=dgx-h100,host.gpus=34", in_switch("segment=6MiB")};
  EXPECT_THAT(links.of_gpus(".*gpu31"), all_carry(1 + (1.0 / 32)));
  EXPECT_THAT(links.of_gpus(".*gpu32"), all_carry(1));
}

TEST(InSwitch, OverlapsItsHalvesAndSoBeatsEveryRing) {
  const LoadedLinks links{"rails:hosts=1,host=dgx-h100,host.gpu_bandwidth=1GB/s",
                          in_switch("segment=256KiB")};
  const double vector = LoadedLinks::size / 1e9;
  // The first of 48 segments is reduced before any is multicast.
  EXPECT_NEAR(links.seconds.value, vector * ((9.0 / 8) + (7.0 / 8 / 48)), 0.005 * vector);
  EXPECT_NEAR(links.bound.value, vector, 0.001 * vector);
}

TEST(InSwitch, SendsABlockOnceBetweenTwoDomainsAndTwiceAmongMore) {
  const std::string host = ",host=dgx-h100,host.gpus=4";
  const LoadedLinks two{"rails:hosts=2" + host, in_switch()};
  EXPECT_THAT(two.of_adapters(), all_carry(1.0 / 4));
  const LoadedLinks many{"rails:hosts=8" + host, in_switch()};
  EXPECT_THAT(many.of_gpus(), all_carry(1 + (1.0 / 4)));
  EXPECT_NEAR(std::ranges::max(many.of_adapters()), 2.0 / 4, 1e-6);
}

TEST(InSwitch, SendsABlockOnceOnEveryAdapterWithSharp) {
  const std::string cluster = "rails:hosts=8,host=dgx-h100,host.gpus=4,sharp=true";
  EXPECT_THAT(LoadedLinks(cluster, in_switch()).of_adapters(), all_carry(1.0 / 4));
  EXPECT_NEAR(
      std::ranges::max(LoadedLinks(cluster, in_switch("segment=1MiB,across=trees")).of_adapters()),
      2.0 / 4, 1e-6);
}

TEST(InSwitch, LoadsEachCableOfTheNetworksTreeOnce) {
  for (const char* placement : {"block", "random"}) {
    const LoadedLinks links{
        "fat-tree:down=3x2x3,up=1x1x1,sharp=true", in_switch(), {.placement = placement}};
    EXPECT_THAT(links.between(".*", ".*"), all_carry(1)) << placement;
    EXPECT_GE(links.seconds, links.bound);
  }
}

TEST(InSwitch, SendsMessagesWhereOnlyTheOtherSwitchesReduce) {
  const LoadedLinks links{"rails:hosts=4,host=dgx-a100,sharp=true", in_switch()};
  EXPECT_THAT(links.of_gpus(), all_carry(2 * 7.0 / 8));
  EXPECT_THAT(links.of_adapters(), all_carry(1.0 / 8));
}

TEST(Pat, SendsAllButOneBlockAndTheFewestFarthest) {
  for (const Collective collective : {Collective::allgather, Collective::reduce_scatter}) {
    for (const char* text : {"pat", "pat:blocks=2"}) {
      EXPECT_THAT(LoadedLinks("switch:hosts=12", {collective, text}).of_adapters(),
                  all_carry(11.0 / 12));
    }
    // Of a leaf's 8 ranks, d send 8/d blocks to the other leaf, for d = 1, 2, 4 and 8.
    const LoadedLinks links{"leaf-spine:leaves=2,hosts_per_leaf=8,spines=1", {collective, "pat"}};
    EXPECT_THAT(links.between("leaf\\d+", "spine0"), all_carry(4 * 8.0 / 16));
  }
}

TEST(Pat, PaysOneLatencyForARoundAndCopiesNothing) {
  const LoadedLinks links{"switch:hosts=16,latency=1ms,host=ideal,host.copy_rate=1kB/s",
                          {Collective::allgather, "pat"}};
  EXPECT_NEAR(links.seconds.value, (4 * 2e-3) + (15.0 / 16 * LoadedLinks::size / 10e9), 1e-8);
}

}  // namespace
}  // namespace tutti::test
