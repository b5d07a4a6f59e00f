// The API as applications use it, on five simulated ranks over uneven hosts.
#include <gmock/gmock.h>

#include <array>
#include <map>
#include <numeric>
#include <set>
#include <tutti/simulate.hpp>
#include <tutti/staleness.hpp>

#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Ints = std::vector<int>;
using Strings = std::vector<std::string>;
using Counts = std::map<std::string, int>;

const Cluster cluster{"switch:hosts=3,bandwidth=100Gbps"};
const Job job{.ranks = 5, .ranks_per_host = 2, .placement = "cyclic"};

template <class Program>
auto on_ranks(const Program& program) {
  return simulate(cluster, job, program).results;
}

std::string letter(const Communicator& world) {
  return std::string(1, static_cast<char>('a' + world.rank()));
}

TEST(Communicator, MatchesManyPendingMessagesInReverse) {
  constexpr int tags = 300;
  const auto run = simulate(cluster, {.ranks = 2}, [](Communicator& world) {
    Ints received(2 * tags);
    for (int i = 0; i < 2 * tags && world.rank() == 0; ++i) world.send(i, 1, i % tags);
    for (int tag = tags - 1; tag >= 0 && world.rank() == 1; --tag) {
      world.recv(received[tag], 0, tag);
      world.recv(received[tags + tag], 0, tag);
    }
    return received;
  });
  Ints sent(2 * tags);
  std::iota(sent.begin(), sent.end(), 0);
  EXPECT_EQ(run.results[1], sent);
}

TEST(Communicator, ReducesRangesAndScalarsInPlaceOrNot) {
  EXPECT_THAT(on_ranks([](Communicator& world) {
                Ints data{world.rank(), 1};
                const Ints input = data;
                Ints highest(2);
                int lowest = world.rank() + 3;
                double mean = world.rank();
                bool any = world.rank() == 3;
                world.allreduce(data, sum);
                world.allreduce(input, highest, max, {.algorithm = "ring"});
                world.allreduce(lowest, min);
                world.allreduce(mean, average);
                world.allreduce(any, logical_or);
                Located<float> best{world.rank() % 2 == 1 ? 9.0F : 1.0F, world.rank()};
                world.allreduce(best, maxloc);
                return Ints{data[0], data[1], highest[0], lowest, int(mean), any, int(best.index)};
              }),
              Each(Ints{10, 5, 4, 3, 2, 1, 1}));
}

TEST(Communicator, ScansAndRootedCalls) {
  const auto results = on_ranks([](Communicator& world) {
    Ints values(4, world.rank() + 1);
    world.scan(values[0], sum);
    world.exscan(values[1], product);
    world.reduce(values[2], sum, 3);
    world.broadcast(values[3], 1);
    return values;
  });
  EXPECT_THAT(results, ElementsAre(Ints{1, 1, 1, 2}, Ints{3, 1, 2, 2}, Ints{6, 2, 3, 2},
                                   Ints{10, 6, 15, 2}, Ints{15, 24, 5, 2}));
}

TEST(Communicator, BlocksMayDifferInLengthAndLieApart) {
  const auto results = on_ranks([](Communicator& world) {
    const std::vector<std::size_t> counts{1, 0, 2, 1, 1};
    const std::vector<std::size_t> offsets{6, 0, 0, 3, 4};
    const Ints mine(counts[world.rank()], world.rank());
    Ints all(5);
    Ints spread(world.rank() == 2 ? 7 : 0, -1);
    Ints back(mine.size());
    Ints share(mine.size());
    world.allgather(mine, blocks(all, counts));
    world.gather(mine, blocks(spread, counts, offsets), 2);
    world.scatter(blocks(spread, counts, offsets), back, 2);
    world.reduce_scatter(blocks(all, counts), share, sum);
    return std::vector{all, spread, back, share};
  });
  EXPECT_THAT(results[2], ElementsAre(Ints{0, 2, 2, 3, 4}, Ints{2, 2, -1, 3, 4, -1, 0}, Ints{2, 2},
                                      Ints{10, 10}));
  EXPECT_THAT(results[4], ElementsAre(Ints{0, 2, 2, 3, 4}, Ints{}, Ints{4}, Ints{20}));
}

TEST(Communicator, AUsersOperatorIsAppliedInRankOrder) {
  using Matrix = std::array<int, 4>;
  const auto times = [](const Matrix& a, const Matrix& b) {
    return Matrix{a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2],
                  a[2] * b[1] + a[3] * b[3]};
  };
  Matrix expected{1, 0, 0, 1};
  for (int rank = 0; rank < 5; ++rank) expected = times(expected, {rank, 1, 1, 0});
  EXPECT_THAT(on_ranks([&](Communicator& world) {
                Matrix matrix{world.rank(), 1, 1, 0};
                world.allreduce(matrix, times);
                return matrix;
              }),
              Each(expected));
}

TEST(Communicator, ScratchIsAlignedForWideElements) {
  EXPECT_THAT(
      on_ranks([](Communicator& world) {
        const Element element{
            .size = 64,
            .type = Type::custom,
            .op = Op::custom,
            .kernel = [](void* out, const void* left, const void* right, std::size_t, const void*) {
              const auto offset = [](const void* at) {
                return reinterpret_cast<std::uintptr_t>(at) % 64;
              };
              *static_cast<std::uintptr_t*>(out) = offset(left) + offset(right) +
                                                   *static_cast<const std::uintptr_t*>(left) +
                                                   *static_cast<const std::uintptr_t*>(right);
            }};
        alignas(64) std::array<std::uintptr_t, 8> misalignment{};
        world.run({Collective::allreduce, element, 1, nullptr, &misalignment},
                  {.algorithm = "recursive-doubling"});
        return misalignment[0];
      }),
      Each(0));
}

TEST(Communicator, BadArgumentsAreRefusedAndTheJobGoesOn) {
  const auto results = on_ranks([](Communicator& world) {
    Ints data(10, 1);
    const std::span all{data};
    const auto plus = [](int a, int b) { return a + b; };
    Strings errors{error_of([&] { world.allreduce(all.first(6), all.last(6), sum); }),
                   error_of([&] { world.allreduce(all.first(2), all.last(3), sum); }),
                   error_of([&] { world.allreduce(data, plus, {.algorithm = "ring"}); }),
                   error_of([&] { world.allreduce(data, sum, {.algorithm = "rnig"}); }),
                   error_of([&] { world.broadcast(data, 5); }),
                   error_of([&] { world.allgather(in_place, all.first(7)); })};
    world.allreduce(data, commutative(plus), {.algorithm = "ring"});
    errors.push_back(std::to_string(data[9]));
    return errors;
  });
  EXPECT_THAT(results,
              Each(ElementsAre(HasSubstr("overlap"), HasSubstr("holds 2 elements"),
                               HasSubstr("not commutative"), HasSubstr("did you mean 'ring'"),
                               HasSubstr("root 5"), HasSubstr("5 equal blocks"), "5")));
}

TEST(Communicator, ARankMayCommunicateWhileItHandlesAnException) {
  const auto rethrown = on_ranks([](Communicator& world) {
    try {
      try {
        throw std::runtime_error(std::to_string(world.rank()));
      } catch (const std::runtime_error&) {
        world.barrier();
        throw;
      }
    } catch (const std::runtime_error& error) {
      return std::string{error.what()};
    }
  });
  EXPECT_THAT(rethrown, ElementsAre("0", "1", "2", "3", "4"));
}

TEST(Communicator, MoreCallsInFlightThanThereAreSlots) {
  Ints expected(100);
  for (int i = 0; i < 100; ++i) expected[i] = 10 * i;
  EXPECT_THAT(on_ranks([](Communicator& world) {
                Ints values(100);
                std::vector<Pending> pending;
                for (int i = 0; i < 100; ++i) {
                  values[i] = i * world.rank();
                  pending.push_back(world.iallreduce(values[i], sum));
                }
                while (!pending.back().test()) {
                }
                pending.clear();
                return values;
              }),
              Each(expected));
}

TEST(Communicator, SplitsKeepTheirMessagesApart) {
  const auto results = on_ranks([](Communicator& world) {
    const Communicator odd = world.split(world.rank() % 2, -world.rank());
    int total = world.rank();
    Pending pending = world.iallreduce(total, sum);
    std::vector groups{odd.allgather(world.rank()), world.split_by_host().allgather(world.rank()),
                       world.split_across_hosts().allgather(world.rank())};
    pending.wait();
    groups.push_back({total});
    return groups;
  });
  EXPECT_THAT(results[0], ElementsAre(Ints{4, 2, 0}, Ints{0, 3}, Ints{0, 1, 2}, Ints{10}));
  EXPECT_THAT(results[3], ElementsAre(Ints{3, 1}, Ints{0, 3}, Ints{3, 4}, Ints{10}));
}

struct Record {
  std::string name;
  Ints numbers;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(name, numbers);
  }
};

TEST(Objects, OfAnySizeAreMovedAndJoined) {
  const auto results = on_ranks([](Communicator& world) {
    Strings seen = world.gather(std::string(world.rank(), 'x'), 1);
    seen.push_back(
        world.scatter(world.rank() == 2 ? Strings{"v", "", "xx", "y", "z"} : Strings{}, 2));
    seen.push_back(world.allgather(Record{letter(world), Ints(world.rank())})[3].name);
    std::string joined = letter(world);
    world.allreduce(joined, concatenate);
    seen.push_back(joined);
    Ints list(world.rank() * 2);
    world.broadcast(whole(list), 4);
    seen.push_back(std::to_string(list.size()));
    Strings parts(5, letter(world));
    world.reduce_scatter(parts, seen.emplace_back(),
                         [](const std::string& a, const std::string& b) { return a + "," + b; });
    return seen;
  });
  EXPECT_THAT(results[0], ElementsAre("v", "d", "abcde", "8", "a,b,c,d,e"));
  EXPECT_THAT(results[1],
              ElementsAre("", "x", "xx", "xxx", "xxxx", "", "d", "abcde", "8", "a,b,c,d,e"));
}

TEST(Objects, MapsAreMergedByKey) {
  const Counts expected{{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}, {"e", 1}, {"the", 10}};
  const auto results = on_ranks([](Communicator& world) {
    std::vector<Counts> counts(3, {{letter(world), 1}, {"the", world.rank()}});
    world.allreduce(counts[0], sum);
    world.reduce(counts[1], sum, 2);
    world.reduce_scatter(counts[2], sum);
    return counts;
  });
  Counts shares;
  for (const std::vector<Counts>& counts : results) {
    EXPECT_EQ(counts[0], expected);
    for (const auto& [word, count] : counts[2]) shares[word] += count;
  }
  EXPECT_EQ(shares, expected);
  EXPECT_EQ(results[2][1], expected);
  EXPECT_EQ(results[1][1], (Counts{{"b", 1}, {"the", 1}}));
}

TEST(Objects, NoRankDoesAllTheMerging) {
  const Ints merges = on_ranks([](Communicator& world) {
    std::map<int, int> map;
    for (int key = 0; key < 1000; ++key) map[key * 5] = 1;
    int calls = 0;
    world.allreduce(map, commutative([&calls](int a, int b) {
                      ++calls;
                      return a + b;
                    }));
    return calls;
  });
  EXPECT_EQ(std::reduce(merges.begin(), merges.end()), 4000);
  EXPECT_THAT(merges, Each(testing::Lt(1000)));
}

TEST(Objects, SetsAndListsAloneOrAsValues) {
  using Lists = std::map<int, Ints>;
  using Sets = std::map<int, std::set<int>>;
  const auto results = on_ranks([](Communicator& world) {
    std::set<int> any{world.rank(), 9};
    std::set<int> every = any;
    Sets sets{{world.rank() % 2, any}};
    Lists lists{{world.rank() % 2, {world.rank()}}};
    world.allreduce(any, set_union);
    world.allreduce(every, set_intersection);
    world.allreduce(sets, set_union);
    world.allreduce(lists, concatenate);
    sets[2] = any;
    sets[3] = every;
    return std::pair{sets, lists};
  });
  EXPECT_THAT(
      results,
      Each(std::pair{Sets{{0, {0, 2, 4, 9}}, {1, {1, 3, 9}}, {2, {0, 1, 2, 3, 4, 9}}, {3, {9}}},
                     Lists{{0, {0, 2, 4}}, {1, {1, 3}}}}));
}

TEST(Reproducible, BitsDependOnNeitherLengthNorPlacement) {
  const auto first_sums = [](const std::string& placement, std::size_t length) {
    const Job seven{.ranks = 7, .ranks_per_host = 3, .placement = placement};
    return simulate(cluster, seven,
                    [length](Communicator& world) {
                      std::vector<float> data(length);
                      for (std::size_t i = 0; i < 16; ++i)
                        data[i] = 1e4F / float(3 + i * 7 + world.rank() * 131);
                      world.allreduce(data, sum, {.reproducible = true});
                      data.resize(16);
                      return data;
                    })
        .results;
  };
  const auto expected = first_sums("block", 16).front();
  EXPECT_THAT(first_sums("cyclic", 16), Each(expected));
  EXPECT_THAT(first_sums("random", 1 << 19), Each(expected));
}

TEST(Staleness, AFastRankRunsExactlyTheBoundAhead) {
  Job with_slow_rank = job;
  with_slow_rank.stragglers = {{.rank = 3, .slowdown = 10}};
  for (const std::int64_t bound : {0, 3}) {
    const auto run = simulate(cluster, with_slow_rank, [bound](Communicator& world) {
      static std::array<std::int64_t, 5> truth{};  // simulated ranks share globals
      Staleness staleness{world, bound};
      std::int64_t lead = 0;
      for (std::int64_t iteration = 1; iteration <= 20; ++iteration) {
        world.compute({1e-3});
        truth[world.rank()] = iteration;
        staleness.advance();
        lead = std::max(lead, iteration - std::ranges::min(truth));
      }
      staleness.finish();
      return std::pair{lead, staleness.iterations()};
    });
    EXPECT_EQ(run.results[0].first, bound);
    EXPECT_THAT(run.results[0].second, Each(20));
    EXPECT_NEAR(run.seconds.value, 0.2, 1e-3);
  }
}

TEST(Simulate, AStragglerDelaysWhoeverWaitsForIt) {
  Job late = job;
  late.stragglers = {{.rank = 4, .delay = {0.5}}};
  const Simulated<void> run = simulate(cluster, late, [](Communicator& world) {
    world.barrier();
    if (world.rank() == 0) world.compute({2});
  });
  EXPECT_NEAR(run.rank_seconds[1].value, 0.5, 1e-4);
  EXPECT_NEAR(run.seconds.value, 2.5, 1e-4);
}

TEST(Simulate, FailuresNameTheRanks) {
  const auto failure_of = [](void (*program)(Communicator&)) {
    return error_of<Error>([&] { simulate(cluster, job, program); });
  };
  EXPECT_THAT(failure_of([](Communicator& world) {
                if (world.rank() == 2) throw std::runtime_error("no data");
                world.barrier();
              }),
              HasSubstr("rank 2: no data"));
  EXPECT_THAT(failure_of([](Communicator& world) {
                if (world.rank() != 4) world.barrier();
              }),
              AllOf(HasSubstr("deadlock"), HasSubstr("waits for a message from rank 4")));
  EXPECT_THAT(
      failure_of([](Communicator& world) {
        Ints data(world.rank() == 1 ? 3 : 2);
        world.allreduce(data, sum);
      }),
      AllOf(HasSubstr("rank 1 calls allreduce of 3 int32"), HasSubstr("allreduce of 2 int32")));
}

}  // namespace
}  // namespace tutti::test
