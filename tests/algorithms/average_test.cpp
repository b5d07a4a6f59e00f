// `average` at the ends of each type's range, against the exact mean.
#include "algorithms/runtime/operators/average.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>
#include <tutti/communicator.hpp>

#include "algorithms/runtime/operators/types.hpp"
#include "tests/support/memory_job.hpp"

namespace tutti::test {
namespace {

template <class T>
struct Range {
  T highest = std::numeric_limits<T>::max();
  T lowest = std::numeric_limits<T>::lowest();
  T smallest = std::is_integral_v<T> ? 1 : std::numeric_limits<T>::denorm_min();
};

template <class T>
  requires std::is_class_v<T>
struct Range<T> {
  T highest = std::bit_cast<T, std::uint16_t>(std::same_as<T, Float16> ? 0x7bff : 0x7f7f);
  T lowest = std::bit_cast<T, std::uint16_t>(highest.bits | 0x8000);
  T smallest = std::bit_cast<T, std::uint16_t>(1);
};

template <class Visit>
void for_each_type(Visit visit) {
  for (Type type = Type::int8; type < Type::custom; type = Type(int(type) + 1)) {
    SCOPED_TRACE(name_of(type));
    detail::with_type(type, visit);
  }
}

/// Starts `call(world)` on every rank, and waits for all.
template <class Call>
void on_every_rank(const MemoryJob& job, Call call) {
  std::vector<Pending> calls;
  for (Rank rank = 0; rank < job.size(); ++rank)
    calls.push_back(call(Communicator{job[rank].context()}));
  for (Pending& pending : calls) pending.wait();
}

// Three extremes that all ranks share, and so are their own mean, and twice the rank, whose mean
// over the first n ranks is n - 1.
constexpr std::size_t block_length = 4;

template <class T>
std::vector<T> blocks_with(Rank last, Rank blocks) {
  const Range<T> range;
  std::vector<T> values;
  for (Rank block = 0; block < blocks; ++block)
    values.insert(values.end(), {range.highest, range.lowest, range.smallest, T(float(last))});
  return values;
}

template <class T>
void expect_means(Collective collective, Rank ranks, bool in_place) {
  using enum Collective;
  const MemoryJob job{Hierarchy{ranks}};
  const Rank root = ranks / 2;
  std::vector<std::vector<T>> inputs;
  for (Rank rank = 0; rank < ranks; ++rank) inputs.push_back(blocks_with<T>(2 * rank, ranks));
  auto outputs = inputs;
  on_every_rank(job, [&](const Communicator& world) {
    return world.start({collective, element_of(detail::type_of<T>(), Op::average),
                        block_length * ranks, in_place ? nullptr : inputs[world.rank()].data(),
                        outputs[world.rank()].data(), collective == reduce ? root : 0});
  });
  for (Rank rank = collective == exscan ? 1 : 0; rank < ranks; ++rank) {
    const Rank terms = collective == scan ? rank + 1 : collective == exscan ? rank : ranks;
    std::vector<T> expected = blocks_with<T>(terms - 1, collective == reduce_scatter ? 1 : ranks);
    if (collective == reduce && rank != root) expected = inputs[rank];
    const std::size_t first = collective == reduce_scatter && in_place ? block_length * rank : 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const T got = outputs[rank][first + i];
      // A sum of doubles rounds.
      if constexpr (std::same_as<T, double>) {
        ASSERT_NEAR(got, expected[i], std::abs(expected[i]) * 1e-15);
      } else {
        ASSERT_TRUE(got == expected[i]) << name_of(collective) << " on rank " << rank << " of "
                                        << ranks << " gives " << double(got) << " at " << i;
      }
    }
  }
}

TEST(Average, KeepsTheLargestAndTheSmallestValuesInEveryCollective) {
  for_each_type([]<class T>(T) {
    for (const Collective collective : all_collectives) {
      for (const Rank ranks : {1, 2, 3, 7}) {
        for (const bool in_place : {false, true})
          if (reduces(collective)) expect_means<T>(collective, ranks, in_place);
      }
    }
  });
}

TEST(Average, HasRoomForMoreRanksThanARealJob) {
  for_each_type([]<class T>(T) {
    constexpr Type type = detail::type_of<T>();
    const Element sum_element = detail::sum_element_of(element_of(type, Op::average));
    for (const Rank ranks : {40'000, 65'536, 300'000}) {
      const std::vector<T> values = blocks_with<T>(0, 1);
      alignas(16) std::array<std::byte, 16 * block_length> one{};
      detail::widen_to_sums(type, ranks, values.data(), one.data(), block_length);
      alignas(16) auto sums = one;
      for (Rank rank = 1; rank < ranks; ++rank)
        sum_element.kernel(sums.data(), sums.data(), one.data(), block_length, nullptr);
      std::vector<T> means(block_length);
      detail::divide_sums(type, ranks, ranks, sums.data(), means.data(), block_length);
      // A float that takes 300,000 terms one by one rounds each by up to 2^-24 of the sum.
      const double error = std::is_class_v<T> ? ranks * 0x1p-24 : ranks * 0x1p-53;
      const bool keeps_smallest = ranks <= 65'536 || !std::same_as<T, BFloat16>;
      for (std::size_t i = 0; i < (keeps_smallest ? 3U : 2U); ++i)
        EXPECT_NEAR(double(means[i]), double(values[i]), std::abs(double(values[i])) * error)
            << ranks;
    }
  });
}

template <class T>
T mean_of(std::vector<T> values) {
  on_every_rank(
      MemoryJob{Hierarchy{static_cast<Rank>(values.size())}},
      [&](const Communicator& world) { return world.iallreduce(values[world.rank()], average); });
  return values.back();
}

TEST(Average, OfUnequalValues) {
  constexpr double highest = std::numeric_limits<double>::max();
  EXPECT_EQ(float(mean_of<Float16>({Float16{40000}, Float16{40000}})), 40000);
  EXPECT_EQ(mean_of<std::int8_t>({-128, -127}), -127) << "integers round towards zero";
  EXPECT_EQ(mean_of<std::uint64_t>({UINT64_MAX, UINT64_MAX - 2}), UINT64_MAX - 1);
  EXPECT_EQ(mean_of<double>({highest, 3e-300, -highest}), 3e-300 / 3);
  EXPECT_EQ(mean_of<double>({0x1p960, 0x1p959}), 0x1.8p959);
  EXPECT_EQ(mean_of<double>({HUGE_VAL, 1}), HUGE_VAL);
  EXPECT_EQ(float(mean_of<BFloat16>({BFloat16{-HUGE_VALF}, BFloat16{1}})), -HUGE_VALF);
  EXPECT_TRUE(std::isnan(mean_of<float>({NAN, 1})));
}

TEST(Average, OfMapsIsOverTheRanksThatHaveTheKey) {
  using Scores = std::map<std::string, std::vector<std::int8_t>>;
  std::vector<Scores> maps{{{"all", {100, -128}}, {"two", {127}}},
                           {{"all", {110, -128}}, {"one", {5}}},
                           {{"all", {120, -128}}, {"two", {125}}}};
  using Halves = std::unordered_map<int, Float16>;
  std::vector<Halves> halves(3, Halves{{1, Float16{40000}}});
  const MemoryJob job{Hierarchy{3}};
  on_every_rank(job, [&](const Communicator& world) {
    return world.iallreduce(maps[world.rank()], average);
  });
  on_every_rank(
      job, [&](const Communicator& world) { return world.iscan(halves[world.rank()], average); });
  EXPECT_THAT(maps, testing::Each(Scores{{"all", {110, -128}}, {"two", {126}}, {"one", {5}}}));
  for (const Halves& each : halves) EXPECT_EQ(float(each.at(1)), 40000);
}

TEST(Bools, RankZeroOfAnExscanGetsAValidTrue) {
  const MemoryJob job{Hierarchy{1}};
  const Communicator world{job[0].context()};
  bool all = false;
  bool least = false;
  world.exscan(all, bit_and);
  world.exscan(least, min);
  EXPECT_EQ(std::bit_cast<std::uint8_t>(all), 1);
  EXPECT_EQ(std::bit_cast<std::uint8_t>(least), 1);
}

struct ByLength {
  bool operator()(const std::string& a, const std::string& b) const { return a.size() < b.size(); }
};

TEST(Maps, MergeKeysThatAreEqualButHaveOtherBytes) {
  const MemoryJob job{Hierarchy{7}};
  std::vector<std::map<std::string, int, ByLength>> words;
  std::vector<std::map<double, int>> zeros;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    words.push_back({{std::to_string(rank), 1}});
    zeros.push_back({{rank % 2 == 0 ? 0.0 : -0.0, 1}});
  }
  on_every_rank(
      job, [&](const Communicator& world) { return world.iallreduce(words[world.rank()], sum); });
  on_every_rank(
      job, [&](const Communicator& world) { return world.iallreduce(zeros[world.rank()], sum); });
  EXPECT_EQ(words[0].at("x"), 7);
  EXPECT_EQ(zeros[0].at(0), 7);
}

}  // namespace
}  // namespace tutti::test
