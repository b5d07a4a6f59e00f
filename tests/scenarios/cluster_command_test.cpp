#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/paths.hpp"
#include "tests/support/shell.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const char* const command =
    "tutti cluster --cluster leaf-spine:leaves=4,hosts_per_leaf=8,spines=4,bandwidth=12.5GB/s";

TEST(ClusterCommand, EchoesUnitsAndAssumptions) {
  EXPECT_THAT(
      shell(command).out,
      AllOf(HasSubstr("32 hosts, 8 switches, 48 cables"), HasSubstr("16 of 100 Gb/s (12.5 GB/s)"),
            HasSubstr("800 Gb/s (100 GB/s) each way, 50"), HasSubstr("latency = 500 ns")));
}

TEST(ClusterCommand, ReadsItsOwnExportsFromFilesAndPipes) {
  const TemporaryFolder folder;
  const std::string counts = R"("hosts": 32, "adapters": 32, "switches": 8, "cables": 48)";
  for (const char* format : {"yaml", "dot", "simgrid"}) {
    EXPECT_THAT(
        shell(fmt::format(
                  "{0} --export {1} --output '{2}' && tutti cluster --cluster '{2}' --format json",
                  command, format, (folder.path() / "copy").string()))
            .out,
        HasSubstr(counts));
    EXPECT_THAT(
        shell(fmt::format("{} --export {} | tutti cluster --cluster /dev/stdin --format json",
                          command, format))
            .out,
        HasSubstr(counts));
  }
}

TEST(ClusterCommand, DescribesAFabricInPartsButNoJobSpansIt) {
  const std::string flags =
      "--cluster leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=1Gbps,fail=spine0";
  const Outcome described = shell("tutti cluster " + flags);
  EXPECT_EQ(described.status, 0);
  EXPECT_THAT(described.out, HasSubstr("2 hosts: host2, host3"));
  const Outcome refused = shell("tutti predict allreduce " + flags);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("spans host0 and host2"));
}

}  // namespace
}  // namespace tutti::test
