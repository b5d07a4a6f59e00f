#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <tutti/registry.hpp>
#include <tutti/units.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/values.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;
using namespace std::string_view_literals;

TEST(Units, BandwidthsAreReadAsPeopleTypeThem) {
  for (const auto* text :
       {"100Gbps", "100 Gb/s", "100 gbit/s", "12.5GB/s", "12500 MBps", "1e5Mbit"}) {
    EXPECT_DOUBLE_EQ(parse_bandwidth(text).value, 12.5e9) << text;
  }
  EXPECT_EQ(to_string_in_bits(parse_bandwidth("100GB/s")), "800 Gb/s");
}

TEST(Units, SizesAndTimesAreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_bytes("64KiB").value, 65536);
  EXPECT_EQ(parse_bytes("64K").value, 65536);
  EXPECT_EQ(parse_bytes("1 MB").value, 1000000);
  EXPECT_EQ(parse_bytes("8").value, 8);
  for (const auto* text : {"1us", "1 µs", "1\u00a0μs", "1000 ns", "0.001ms"}) {
    EXPECT_DOUBLE_EQ(parse_seconds(text).value, 1e-6) << text;
  }
}

TEST(Units, AmbiguousQuantitiesAreRefusedWithTheCause) {
  EXPECT_THAT(error_of([] { parse_bandwidth("100"); }), HasSubstr("no unit"));
  EXPECT_THAT(error_of([] { parse_seconds("1"); }), HasSubstr("no unit"));
  EXPECT_THAT(error_of([] { parse_bandwidth("12,5 GB/s"); }), HasSubstr("comma"));
  EXPECT_THAT(error_of([] { parse_bandwidth("0Gbps"); }), HasSubstr("above zero"));
  EXPECT_THAT(error_of([] { parse_bytes("1Mb"); }), HasSubstr("bits or bytes"));
  EXPECT_THAT(error_of([] { parse_bytes("-1"); }), HasSubstr("negative"));
  for (const auto* text : {"100G", "100gb/s", "100GBPS"}) {
    EXPECT_THAT(error_of([&] { parse_bandwidth(text); }), HasSubstr("bits or bytes")) << text;
  }
}

TEST(Units, AreWrittenToThreeDigits) {
  EXPECT_EQ(to_string(Bytes{65536}), "64 KiB");
  EXPECT_EQ(to_string(Bytes{1000}), "1000 B");
  EXPECT_EQ(to_string(Seconds{1.2345e-6}), "1.23 µs");
  EXPECT_EQ(to_string(Seconds{0.99999}), "1 s");
}

TEST(Names, AMisspellingGetsTheNearestName) {
  EXPECT_THAT(error_of([] { parse_collective("alreduce"); }),
              HasSubstr("did you mean 'allreduce'"));
  EXPECT_THAT(error_of([] { find_algorithm(Collective::allreduce, "rnig"); }),
              HasSubstr("did you mean 'ring'"));
  EXPECT_EQ(parse_collective("Reduce_Scatter"), Collective::reduce_scatter);
}

TEST(Names, AFarNameIsNotSuggested) {
  static constexpr auto known = std::to_array<std::string_view>({"--late", "tp", "hosts", "ring"});
  for (const char* name : {"--cache", "cp", "host.gpus", "tree"})
    EXPECT_THAT(detail::unknown_name("key", name, known), testing::Not(HasSubstr("did you mean")));
}

TEST(Values, BooleansAndRangesAreReadInEverySpelling) {
  for (const char* text : {"true", "Yes", "ON", "1"}) EXPECT_TRUE(detail::parse_bool(text));
  for (const char* text : {"False", "no", "off", "0"}) EXPECT_FALSE(detail::parse_bool(text));
  EXPECT_THAT(error_of([] { detail::parse_bool("2"); }), HasSubstr("truth value"));
  EXPECT_EQ(detail::parse_range("8 .. 1K", parse_bytes), std::pair(Bytes{8}, Bytes{1024}));
  EXPECT_EQ(detail::parse_range("8", parse_bytes), std::pair(Bytes{8}, Bytes{8}));
  EXPECT_THAT(error_of([] { detail::parse_range("9..8", parse_bytes); }), HasSubstr("backwards"));
}

TEST(Files, ASignalDuringAWriteLeavesOnlyTheOldFile) {
  const TemporaryFolder folder;
  const std::string file = folder.write("f", "old");
  const pid_t child = fork();
  if (child == 0) {
    // The kernel sends SIGXFSZ in the middle of the write.
    const rlimit nothing{0, 0};
    const rlimit small{100, 100};
    setrlimit(RLIMIT_CORE, &nothing);
    setrlimit(RLIMIT_FSIZE, &small);
    std::signal(SIGXFSZ, SIG_DFL);
    detail::write_file(file, std::string(1 << 20, 'x'));
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
  EXPECT_EQ(detail::read_text_file(file), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder.path()}, {}), 1);
}

TEST(Files, EverySavedFormGivesTheSameText) {
  const TemporaryFolder folder;
  for (const auto bytes : {"é\nb\n"sv, "\xef\xbb\xbfé\r\nb\r\n"sv, "é\rb\r"sv,
                           "\xff\xfe\xe9\0\r\0\n\0b\0\n\0"sv, "\xfe\xff\0\xe9\0\n\0b\0\n"sv}) {
    EXPECT_EQ(detail::read_text_file(folder.write("f", bytes)), "é\nb\n");
  }
}

TEST(Files, WhatCannotBeReadIsRefusedWithTheCause) {
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([&] { detail::read_text_file(folder.write("f", "a\n\xe9\n")); }),
              HasSubstr("f:2: this is not UTF-8"));
  EXPECT_THAT(error_of([&] { detail::read_text_file(folder.path()); }), HasSubstr("directory"));
  EXPECT_THAT(error_of([&] { detail::read_text_file("/dev/zero", 1024); }),
              HasSubstr("limit of 1 KiB"));
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_THAT(error_of<Error>([] { detail::write_file("/dev/full", "x"); }), HasSubstr("No space"));
}

}  // namespace
}  // namespace tutti::test
