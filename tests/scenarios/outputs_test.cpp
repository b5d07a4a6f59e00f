// What the command writes never harms its input, and suits the terminal.
#include "algorithms/base/files.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

TEST(Outputs, NeverReplaceAnInput) {
  const TemporaryFolder folder;
  const std::string cluster = "{kind: switch, hosts: 2, bandwidth: 1Gbps}\n";
  folder.write("c.yaml", cluster);
  folder.write("me.yaml", "{cluster: c.yaml, studies: [{collective: barrier}]}\n");
  const std::string here = "cd " + folder.path().string() + " && ln -sf c.yaml link && tutti ";
  for (const char* command : {"run me.yaml --report me.yaml", "run me.yaml --trace ./c.yaml",
                              "cluster --cluster c.yaml --export dot --output link",
                              "tune --cluster c.yaml --output c.yaml"}) {
    EXPECT_THAT(refusal_of(here + command), HasSubstr("the file is an input of this command"))
        << command;
  }
  EXPECT_EQ(detail::read_text_file(folder.path() / "c.yaml"), cluster);
  EXPECT_THAT(refusal_of(here + "run me.yaml --report x.png"), HasSubstr("writes HTML, not .png"));
}

TEST(Outputs, ATerminalWithoutUnicodeGetsAscii) {
  if (shell("script -qec true /dev/null").status != 0) GTEST_SKIP() << "no terminal can be made";
  const std::string command =
      " script -qec 'tutti bisection --cluster fat-tree:k=4,bandwidth=1Gbps --rounds 3 --details' "
      "/dev/null";
  EXPECT_THAT(output_of("LC_ALL=C.UTF-8" + command), HasSubstr("██"));
  const std::string plain = output_of("LC_ALL=C" + command);
  EXPECT_THAT(plain,
              testing::AllOf(HasSubstr("##"), HasSubstr("-----"), testing::Not(HasSubstr("?"))));
  EXPECT_THAT(plain, testing::Each(testing::Ge(0)));
}

TEST(Inputs, ASweepCanTakeANestedKeyAway) {
  const TemporaryFolder folder;
  const std::string file = folder.write("s.yaml", R"(
cluster: {kind: switch, hosts: 2, bandwidth: 1Gbps, latency: 0s, host: {base: ideal, overhead: 1ms}}
sweep: {host.overhead: [1ms, none]}
studies: [{collective: barrier, algorithms: dissemination}])");
  EXPECT_THAT(column_of<double>(rows_of("tutti run " + file), "seconds"),
              testing::Pointwise(testing::DoubleNear(1e-6), {2e-3, 0.0}));
}

TEST(Inputs, APlacementMayBeAListOfHosts) {
  const Json rows = rows_of(
      "tutti predict barrier --algorithms auto --cluster switch:hosts=9,bandwidth=1Gbps "
      "--placement 'host[0-1,5-7]'");
  EXPECT_THAT(column_of<int>(rows, "ranks"), testing::ElementsAre(5));
}

TEST(Inputs, APlatformsLoopbackIsTheWholeCostWithinAHost) {
  const TemporaryFolder folder;
  const std::string file = folder.write("p.xml", R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="z" routing="Full"><cluster id="c" prefix="n" suffix="" radical="0-1"
  speed="1Gf" bw="1GBps" lat="5us" loopback_bw="50MBps" loopback_lat="2ms"/></zone></platform>)");
  const Json rows = rows_of(
      "tutti predict broadcast --algorithms binomial --sizes 1MB --ranks 2 --ranks-per-host 2 "
      "--cluster " +
      file);
  EXPECT_NEAR(rows.at(0).at("seconds"), 2e-3 + (1e6 / 50e6), 1e-5);
}

}  // namespace
}  // namespace tutti::test
