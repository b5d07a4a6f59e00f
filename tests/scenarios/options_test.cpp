// The flags for sizes and algorithms, without the command.
#include "scenarios/spec/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <tutti/registry.hpp>

#include "scenarios/spec/checks.hpp"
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

}  // namespace
}  // namespace tutti::scenarios
