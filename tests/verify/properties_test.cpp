// Properties of real data inside SimGrid. For a longer run: RC_PARAMS="seed=7 max_success=2000".
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <tutti/registry.hpp>
#include <tutti/simulate.hpp>
#include <tutti/staleness.hpp>
#include <tutti/verify_gtest.hpp>

#include "algorithms/base/workers.hpp"
#include "algorithms/runtime/layout.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/bound.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/reference.hpp"
#include "tests/verify/broken.hpp"
#include "verify/variants.hpp"

namespace tutti::test {
namespace {

using verify::Setting;
using verify::settings;
using verify::picking::number;
using Numbers = std::vector<std::uint64_t>;

Collective any_collective() {
  return number(0, 3) == 0 ? Collective::allreduce : all_collectives[number(0, 10)];
}

// Every algorithm, each with one of its variants.
std::vector<Choice> choices_for(Collective collective) {
  std::vector<Choice> choices;
  for (const Algorithm* algorithm : algorithms_for(collective)) {
    const std::vector<Choice> variants = verify::variants_of(Choice{*algorithm});
    choices.push_back(variants[number(0, static_cast<int>(variants.size()) - 1)]);
  }
  return choices;
}

// What `program` returns on each member, in their order.
template <class Program>
auto on_members(const Setting& setting, const Program& program) {
  using Result = std::invoke_result_t<Program, const Communicator&>;
  const std::vector<Rank>& members = setting.members;
  const auto run = simulate(setting.load(), setting.job, [&](Communicator& job) {
    const auto place = static_cast<int>(std::ranges::find(members, job.rank()) - members.begin());
    const Communicator world = job.split(place < setting.ranks() ? 0 : 1, place);
    return place < setting.ranks() ? program(world) : Result{};
  });
  std::vector<Result> results;
  for (const Rank rank : members) results.push_back(run.results[rank]);
  return results;
}

Numbers numbers_of(Rank rank, std::size_t count) {
  Numbers numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = (i + 3) * 0x9e3779b97f4a7c15 >> rank;
  return numbers;
}

RC_GTEST_PROP(Results, EqualTheSerialReference, ()) {
  const verify::Trial trial = *verify::trials();
  const Collective collective = any_collective();
  RC_LOG() << name_of(collective);
  RC_ASSERT(verify::run_trial(choices_for(collective), trial) == "");
}

RC_GTEST_PROP(Results, OfObjectsEqualTheSerialReference, ()) {
  const Setting setting = *settings();
  const Collective collective = any_collective();
  Check what{.collective = collective,
             .count = static_cast<std::size_t>(number(0, 20)),
             .root = number(0, setting.ranks() - 1),
             .in_place = number(0, 1) == 0,
             .uneven = has_blocks(collective) && number(0, 1) == 1,
             .values = number(0, 1) == 0 ? Values::bags : Values::strings};
  const std::vector<Choice> choices = choices_for(collective);
  RC_LOG() << describe(what);
  const auto wrong = on_members(setting, [&](const Communicator& world) {
    std::string found;
    for (const Choice& choice : choices) {
      Check each = what;
      each.algorithm = choice.text();
      if (can_serve(world, each)) found += check(world, each);
    }
    return found;
  });
  RC_ASSERT(wrong == std::vector<std::string>(setting.ranks()));
}

RC_GTEST_PROP(Allreduce, IsTheSameByEveryAlgorithmAndFromItsParts, ()) {
  const Setting setting = *settings();
  const std::size_t block = number(0, 20);
  const Rank root = number(0, setting.ranks() - 1);
  const std::vector<Choice> choices = choices_for(Collective::allreduce);
  const auto results = on_members(setting, [&](const Communicator& world) {
    const Numbers own = numbers_of(world.rank(), block * world.size());
    std::vector<Numbers> ways;
    world.reduce(ways.emplace_back(own), sum, root);
    world.broadcast(ways.back(), root);
    world.reduce_scatter(ways.emplace_back(own), sum);
    world.allgather(in_place, ways.back());
    for (const Choice& choice : choices) {
      const Check what{.algorithm = choice.text(), .count = own.size()};
      if (can_serve(world, what)) world.allreduce(ways.emplace_back(own), sum, {choice.text()});
    }
    return ways;
  });
  RC_ASSERT(results[0].size() > 2U);
  for (const std::vector<Numbers>& ways : results) {
    for (const Numbers& way : ways) RC_ASSERT(way == results[0][0]);
  }
}

RC_GTEST_PROP(Allreduce, ReproducibleBitsDependOnNeitherTopologyNorLength, ()) {
  std::array both{*settings(), *settings()};
  const Rank ranks = std::min(both[0].ranks(), both[1].ranks());
  const std::size_t shared = number(1, 10);
  std::vector<std::vector<float>> results;
  for (Setting& setting : both) {
    setting.members.resize(ranks);
    const std::size_t count = shared + number(0, verify::picking::one_of({10, 30000}));
    const auto sums = on_members(setting, [&](const Communicator& world) {
      std::vector<float> data;
      for (const std::uint64_t n : numbers_of(0, count)) {
        data.push_back(static_cast<float>(n % 1000) / static_cast<float>(world.rank() + 7));
      }
      world.allreduce(data, sum, {.reproducible = true});
      data.resize(shared);
      return data;
    });
    results.insert(results.end(), sums.begin(), sums.end());
  }
  for (const std::vector<float>& result : results) RC_ASSERT(result == results[0]);
}

RC_GTEST_PROP(KeyedCollectives, EqualASerialMerge, ()) {
  using Lists = std::map<int, std::string>;
  const Setting setting = *settings();
  std::vector<Lists> lists(setting.ranks());
  Lists merged;
  for (Rank rank = 0; rank < setting.ranks(); ++rank) {
    const auto letter = static_cast<char>('a' + rank);
    for (int keys = number(0, 6); keys > 0; --keys) lists[rank][number(0, 20)] += letter;
    for (const auto& [key, text] : lists[rank]) merged[key] += text;
  }
  const Rank root = number(0, setting.ranks() - 1);
  const auto results = on_members(setting, [&](const Communicator& world) {
    std::array<Lists, 3> ways;
    ways.fill(lists[world.rank()]);
    world.allreduce(ways[0], concatenate);
    world.reduce(ways[1], concatenate, root);
    world.reduce_scatter(ways[2], concatenate);
    return ways;
  });
  Lists shares;
  for (const std::array<Lists, 3>& ways : results) {
    RC_ASSERT(ways[0] == merged);
    for (const auto& entry : ways[2]) RC_ASSERT(shares.insert(entry).second);
  }
  RC_ASSERT(results[root][1] == merged);
  RC_ASSERT(shares == merged);
}

RC_GTEST_PROP(StaleRanks, NeverLeadByMoreThanTheBound, ()) {
  constexpr int iterations = 8;
  const Setting setting = *settings(8);
  const int bound = number(0, 4);
  std::vector<double> paces(setting.ranks());
  for (double& pace : paces) pace = number(0, 200) * 1e-6;
  std::vector<int> truth(setting.ranks());  // simulated ranks share memory
  const auto leads = on_members(setting, [&](const Communicator& world) {
    Staleness staleness{world, bound};
    int lead = 0;
    for (int iteration = 1; iteration <= iterations; ++iteration) {
      world.compute({paces[(world.rank() + (iteration / 4)) % paces.size()]});
      truth[world.rank()] = iteration;
      staleness.advance();
      lead = std::max(lead, iteration - std::ranges::min(truth));
    }
    return lead;
  });
  RC_ASSERT(std::ranges::max(leads) <= bound);
}

RC_GTEST_PROP(Predictions, NeverBeatTheLowerBound, ()) {
  const Setting setting = *settings();
  const Cluster cluster = setting.load();
  const topology::Placement whole = topology::place(cluster, setting.job);
  topology::Placement placement{{}, whole.hierarchy.among(setting.members), {}};
  for (const Rank rank : setting.members) placement.locations.push_back(whole.locations[rank]);
  const Collective collective = any_collective();
  const Rank root = has_root(collective) ? number(0, setting.ranks() - 1) : 0;
  const Bytes wanted{std::uint64_t{4} << number(0, 20)};
  const std::size_t count = detail::count_for_size(collective, wanted, {4}, setting.ranks());
  const Seconds bound = topology::lower_bound(cluster, placement, collective, {4 * count}, root);
  const Group group{placement.hierarchy};
  RC_LOG() << name_of(collective) << " of " << count << ", root " << root << ", bound "
           << bound.value;

  const std::vector<const Algorithm*> algorithms = algorithms_for(collective);
  const std::string too_fast = detail::run_in_worker([&] {
    std::string names;
    for (const Algorithm* algorithm : algorithms) {
      const Choice choice{*algorithm};
      if (!choice.refusal({collective, &group, count, {4}, root}).empty()) continue;
      const Seconds time = run_call(cluster, placement, choice, count, root).seconds;
      // The simulator rounds times to its own precision.
      if (time.value < bound.value * (1 - 1e-6))
        names += algorithm->name + " " + to_string(time) + "; ";
    }
    return names;
  });
  RC_ASSERT(too_fast == "");
}

TEST(GoogleTestHelpers, FailForABrokenAlgorithm) {
  const Algorithm dropped_tail = broken_algorithms().front().algorithm;
  EXPECT_THAT(verify::is_correct(dropped_tail).message(), testing::HasSubstr("2 ranks, 1 element"));
  // In a process of its own, or RapidCheck would report the failure when this one ends.
  const std::string message = detail::run_in_worker([&] {
    testing::internal::CaptureStderr();
    const testing::AssertionResult result = verify::matches_reference(dropped_tail);
    testing::internal::GetCapturedStderr();
    return std::string{result ? "it passes" : result.message()};
  });
  EXPECT_THAT(message, testing::HasSubstr(" is wrong"));
}

TEST(Trials, HoldFloatsToTheRoundingBound) {
  const Algorithm dropped_tail = broken_algorithms().front().algorithm;
  const Choice choice{dropped_tail};
  for (const Type type : {Type::float16, Type::bfloat16, Type::float32, Type::float64}) {
    const Setting three{"{kind: switch, hosts: 3, bandwidth: 1Gbps}", {.ranks = 3}, {0, 1, 2}};
    EXPECT_EQ(verify::run_trial({&choice, 1}, {.setting = three, .count = 30, .type = type}), "");
    EXPECT_THAT(verify::run_trial({&choice, 1}, {.setting = three, .count = 31, .type = type}),
                testing::HasSubstr("element 30 is wrong"));
  }
}

}  // namespace
}  // namespace tutti::test
