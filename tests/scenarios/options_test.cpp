// Shared flags, output formats and the bisection summary, without the command.
#include "scenarios/spec/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <tutti/registry.hpp>

#include "scenarios/present/format/results.hpp"
#include "scenarios/present/format/table.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/bisection_tally.hpp"
#include "tests/support/errors.hpp"

namespace tutti::scenarios {
namespace {

using test::error_of;
using testing::ElementsAre;
using testing::HasSubstr;

CollectiveStudy study_from(const std::string& keys) {
  CollectiveOptions options;
  Flags flags;
  options.declare(flags);
  flags.read_keys(yaml::parse(keys, "keys"));
  return options.study();
}

std::vector<std::uint64_t> sizes(const std::string& text, std::uint64_t factor = 4) {
  std::vector<std::uint64_t> values;
  for (const Bytes size :
       study_from("sizes: " + text + "\nfactor: " + std::to_string(factor)).sizes)
    values.push_back(size.value);
  return values;
}

std::vector<std::string> algorithms(const std::string& text, Collective collective) {
  return algorithms_of({collective, study_from("algorithms: " + text).algorithms});
}

TEST(Sizes, ARangeIncludesBothEnds) {
  EXPECT_THAT(sizes("8B..1KiB"), ElementsAre(8, 32, 128, 512, 1024));
  EXPECT_THAT(sizes("0..4", 2), ElementsAre(0, 1, 2, 4));
  EXPECT_THAT(sizes("1M, 8,1MiB,512K"), ElementsAre(8, 524288, 1048576));
  EXPECT_THAT(sizes("[1M, '8,1MiB', [512K]]"), ElementsAre(8, 524288, 1048576));
  EXPECT_EQ(sizes("1..1000PiB", 1U << 30U).size(), 3);
}

TEST(Sizes, WhatIsUnclearIsRefused) {
  EXPECT_THAT(error_of([] { sizes("1M..1K"); }), HasSubstr("backwards"));
  EXPECT_THAT(error_of([] { sizes("1K,,2K"); }), HasSubstr("empty item"));
  EXPECT_THAT(error_of([] { sizes("1,5MiB"); }), HasSubstr("part of a number"));
  EXPECT_THAT(error_of([] { sizes("1,024KiB"); }), HasSubstr("part of a number"));
}

TEST(Algorithms, ParametersStayWithTheirAlgorithm) {
  register_algorithm({.collective = Collective::scan,
                      .name = "mine",
                      .run = [](Channel, Arguments) { return Task{}; },
                      .parameters = {{.name = "radix", .default_value = "2"},
                                     {.name = "depth", .default_value = "2"}}});
  EXPECT_THAT(algorithms("binary-tree:segment=8K,ring,auto,ring", Collective::allreduce),
              ElementsAre("binary-tree:segment=8K", "ring", "auto"));
  EXPECT_THAT(algorithms("mine:radix=4,depth=8,mine", Collective::scan),
              ElementsAre("mine:radix=4,depth=8", "mine"));
  EXPECT_EQ(algorithms("all", Collective::allreduce).size(),
            algorithms_for(Collective::allreduce).size());
  EXPECT_THAT(error_of([] { algorithms("ring,radix=4", Collective::allreduce); }),
              HasSubstr("belongs to no algorithm"));
}

TEST(Output, CsvHasEveryFieldAndNoFormula) {
  const Results results{
      .rows = {{{"name", "=1+1"}, {"error", -0.5}}, {{"name", "a,\"b\""}, {"bytes", Bytes{1024}}}}};
  EXPECT_EQ(render(results, Format::csv),
            "name,error,bytes\n"
            "'=1+1,-0.5,\n"
            "\"a,\"\"b\"\"\",,1024\n");
}

TEST(Output, JsonIsInBytesAndSeconds) {
  const Row row{{"time", Seconds{1.5e-6}},
                {"rate", Bandwidth{std::numeric_limits<double>::infinity()}},
                {"list", List{1, "a\n"}}};
  EXPECT_EQ(to_json(row), R"({"time": 1.5e-06, "rate": null, "list": [1, "a\n"]})");
}

TEST(Output, TablesAlignNumbersToTheRight) {
  const std::vector<Row> rows{{{"host_name", "é"}, {"time", Seconds{1e-6}}},
                              {{"host_name", "b"}, {"time", Seconds{0.125}}}};
  EXPECT_EQ(to_text(table_of(rows, {"host_name", "absent", "time"})),
            "  host name    time\n"
            "  é            1 µs\n"
            "  b          125 ms\n");
}

TEST(BisectionSummary, AgreesWithArithmeticByHand) {
  BisectionTally tally{Bytes{120}, {"a", "a", "b"}, 4};
  tally.add_round({{{0, 2}, Seconds{1}, Seconds{1}}, {{2, 0}, Seconds{3}, Seconds{1}}});
  tally.add_round({{{1, 2}, Seconds{2}, Seconds{1}}, {{2, 0}, Seconds{6}, Seconds{1}}});
  const BisectionSummary summary = tally.summary();
  EXPECT_DOUBLE_EQ(summary.ebb.value, 120.0 / 3);
  EXPECT_DOUBLE_EQ(summary.ebb_fraction, 1.0 / 3);
  EXPECT_DOUBLE_EQ(summary.mean_fraction, (1 + 1.0 / 3 + 1.0 / 2 + 1.0 / 6) / 4);
  // The rounds' means are 2 and 4, so their standard error is 1; Student's t is 12.706.
  EXPECT_NEAR(summary.confidence95.value, 40 * 12.706 / 3, 0.01);
  EXPECT_THAT(summary.histogram, ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(summary.by_rank, ElementsAre(Bandwidth{120 / 4.5}, Bandwidth{}, Bandwidth{80}));
  ASSERT_EQ(summary.by_host.size(), 2);
  EXPECT_EQ(summary.by_host[1].name, "b");
  EXPECT_DOUBLE_EQ(summary.by_host[1].ebb.value, 80);
  EXPECT_DOUBLE_EQ(summary.ebb_per_host.value, 60);
}

}  // namespace
}  // namespace tutti::scenarios
