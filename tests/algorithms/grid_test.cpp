// Every registered algorithm against the serial reference, without buffering.
#include <gtest/gtest.h>

#include <tutti/registry.hpp>

#include "algorithms/base/random.hpp"
#include "tests/algorithms/variants.hpp"
#include "tests/support/memory_job.hpp"

namespace tutti::test {
namespace {

class Grid : public testing::TestWithParam<const Algorithm*> {
 protected:
  // Runs those of `checks` that the algorithm accepts, and insists that there are some.
  static void run(const Hierarchy& hierarchy, const std::vector<Check>& checks) {
    const MemoryJob job{hierarchy, static_cast<std::uint64_t>(hierarchy.size())};
    int served = 0;
    for (const Check& what : checks) {
      if (!can_serve(job[0], what)) continue;
      ++served;
      ASSERT_EQ(job.check(what), "");
    }
    EXPECT_GT(served, 0);
  }

  static std::vector<Check> checks(const std::string& text, Rank ranks,
                                   const std::vector<std::size_t>& counts) {
    return checks_for(GetParam()->collective, text, ranks, counts);
  }
};

TEST_P(Grid, AnyRankCountAndLength) {
  for (const Rank ranks : {1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 16}) {
    run(Hierarchy{ranks}, checks(GetParam()->name, ranks, {0, 1, 19}));
  }
}

TEST_P(Grid, OneElementMoreThanRanks) {
  const std::size_t count = has_blocks(GetParam()->collective) ? 1 : 129;
  run(round_robin(128, {16, 4}), {{GetParam()->collective, GetParam()->name, count, 77}});
}

TEST_P(Grid, EveryRoot) {
  for (Rank root = 0; root < (has_root(GetParam()->collective) ? 11 : 1); ++root) {
    run(round_robin(11, {4, 2}), {{GetParam()->collective, GetParam()->name, 5, root}});
  }
}

TEST_P(Grid, AnyParametersOnUnevenHostsInAnyOrder) {
  const Hierarchy three_one_two{{{0, 1, 2, 0, 2, 0}}};
  const Hierarchy shuffled = round_robin(17, {7, 3, 2}).among(detail::shuffled<Rank>(17, 1));
  for (const std::string& text : variants_of(*GetParam())) {
    for (const Hierarchy& hierarchy : {three_one_two, shuffled, filled(8, {4, 2})}) {
      run(hierarchy, checks(text, hierarchy.size(), {7}));
    }
  }
}

TEST_P(Grid, VariableSizeElements) {
  for (const std::string& text : variants_of(*GetParam())) {
    std::vector<Check> all = checks(text, 6, {3});
    for (Check& what : all) {
      what.values = what.values == Values::ordered ? Values::strings : Values::bags;
    }
    run(round_robin(6, {3}), all);
  }
}

TEST_P(Grid, RefusesToReorderWhatDoesNotCommute) {
  const MemoryJob job{Hierarchy{3}};
  const Algorithm& algorithm = *GetParam();
  EXPECT_EQ(can_serve(job[0], {.collective = algorithm.collective,
                               .algorithm = algorithm.name,
                               .values = Values::ordered}),
            algorithm.traits.keeps_order || !reduces(algorithm.collective));
}

// The cost function is a formula; the traffic is counted by the endpoint.
TEST_P(Grid, TrafficIsAsStated) {
  const Algorithm& algorithm = *GetParam();
  if (algorithm.cost == nullptr) return;  // arrival-order has a test of its bounds
  for (const Hierarchy& hierarchy : {Hierarchy{1}, Hierarchy{2}, Hierarchy{5}, Hierarchy{8},
                                     round_robin(12, {4, 2}), filled(12, {6, 2})}) {
    const MemoryJob job{hierarchy};
    const bool blocks = has_blocks(algorithm.collective);
    const std::size_t count = algorithm.collective == Collective::barrier ? 0 : 2 * 12 * 5;
    const std::size_t block = count / job.size();
    const Shape shape{.collective = algorithm.collective,
                      .group = &job.group(),
                      .count = count,
                      .element_size = {8},
                      .root = has_root(algorithm.collective) ? job.size() / 2 : 0};
    for (const std::string& text : variants_of(algorithm, "480B")) {
      const Choice choice{algorithm.collective, text};
      if (blocks && block % 2 != 0 && text.find("segment=") != std::string::npos) continue;
      ASSERT_EQ(job.check({algorithm.collective, text, blocks ? block : count, shape.root}), "");
      const Cost counted = job.take_traffic();
      const Cost stated = algorithm.cost(shape, choice);
      EXPECT_NEAR(counted.messages, stated.messages, 1e-6) << text << " on " << job.size();
      EXPECT_NEAR(counted.bytes, stated.bytes, 1e-6) << text << " on " << job.size();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Catalogue, Grid, testing::ValuesIn(whole_catalogue()),
                         [](const auto& test) {
                           std::string name = std::string{name_of(test.param->collective)} + "_" +
                                              test.param->name;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace tutti::test
