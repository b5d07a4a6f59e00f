// What the pictures of a report show, read from the files of --charts.
#include <regex>
#include <set>

#include "algorithms/base/files.hpp"
#include "scenarios/spec/xml.hpp"
#include "tests/scenarios/folder.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// What the first group of `pattern` matches, each time.
std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression{pattern};
  std::vector<std::string> found;
  for (std::sregex_iterator each{text.begin(), text.end(), expression}, end; each != end; ++each)
    found.push_back((*each)[1]);
  return found;
}

class Charts : public InFolder {
 protected:
  /// Those whose name has `word`, in their order.
  std::vector<std::string> charts_of(const std::string& command, const std::string& word) const {
    output_of(here("rm -rf charts && tutti " + command + " --charts charts"));
    std::set<std::filesystem::path> files{
        std::filesystem::directory_iterator{folder.path() / "charts"}, {}};
    std::vector<std::string> charts;
    for (const std::filesystem::path& file : files) {
      if (file.filename().string().find(word) != std::string::npos)
        charts.push_back(detail::read_text_file(file));
    }
    return charts;
  }

  std::string fabric_of(const std::string& cluster) const {
    return charts_of(
               "bisection --method static --rounds 3 --cluster " + cluster + ",bandwidth=1GB/s",
               "load")
        .at(0);
  }
};

TEST_F(Charts, HeatMapsShareOneScaleOnWhichOnlyTheSlowCableIsHotter) {
  folder.write("s.yaml", R"(
cluster: {kind: switch, hosts: 4, bandwidth: 1GB/s, latency: 0s, host: ideal}
sweep: [{name: healthy}, {name: slow, degrade: {host3: 25%}}]
studies: [{collective: allgather, algorithms: ring, sizes: 4MB}])");
  const std::vector<std::string> maps = charts_of("run s.yaml", "load");
  ASSERT_EQ(maps.size(), 2);
  const auto colour_of = [](const std::string& map, const std::string& host) {
    return matches(map, "stroke=\"(#\\w+)\"[^>]*><title>[^<]*" + host + "[^<]*: ").at(0);
  };
  // Three blocks of 1 MB cross each cable.
  EXPECT_THAT(maps, testing::Each(HasSubstr("busy for 12 ms")));
  EXPECT_EQ(colour_of(maps[0], "host0"), colour_of(maps[1], "host0"));
  EXPECT_EQ(colour_of(maps[0], "host0"), colour_of(maps[0], "host3"));
  EXPECT_NE(colour_of(maps[0], "host3"), colour_of(maps[1], "host3"));
}

TEST_F(Charts, VariantsShareTheirAxesAndEachNamedAlgorithmHasAColour) {
  folder.write("s.yaml", R"(
cluster: {kind: switch, hosts: 8, bandwidth: 1GB/s, latency: 1us, host: ideal}
sweep: {bandwidth: [1GB/s, 10MB/s]}
studies:
  - {collective: allreduce, sizes: [32B, 1MiB],
     algorithms: [ring, recursive-doubling, binary-tree, double-binary-tree]})");
  const std::vector<std::string> times = charts_of("run s.yaml", "time-bandwidth");
  ASSERT_EQ(times.size(), 2);
  const std::string ticks = "text-anchor=\"end\"[^>]*>([^<]+)<";
  EXPECT_THAT(matches(times[0], ticks), AllOf(Not(testing::IsEmpty()), matches(times[1], ticks)));
  const auto colour_of = [&](const std::string& name) {
    return matches(times[0], "stroke=\"(#\\w+)\"[^>]*><title>" + name + "<").at(0);
  };
  EXPECT_THAT((std::set{colour_of("ring"), colour_of("recursive-doubling"),
                        colour_of("binary-tree"), colour_of("double-binary-tree")}),
              testing::SizeIs(4));
  EXPECT_THAT(charts_of("run s.yaml", "time-of-the-fastest"),
              ElementsAre(AllOf(HasSubstr(">bandwidth=1GB/s<"), HasSubstr(">bandwidth=10MB/s<"))));
}

TEST_F(Charts, ASmallFabricShowsEveryCableAndNamesEverySwitch) {
  const auto cables_in = [](const std::string& map) {
    return matches(map, "<title>(\\S+-&#62;\\S+): ").size();
  };
  const std::string tree = fabric_of("fat-tree:k=4");
  EXPECT_EQ(cables_in(tree), 3 * 16);
  EXPECT_EQ(matches(tree, ">((leaf|spine|core)\\d+)</text>").size(), 8 + 8 + 4);

  const std::string torus = fabric_of("torus:dims=3x4x5");
  EXPECT_EQ(cables_in(torus), (1 + 3) * 60);
  EXPECT_EQ(matches(torus, ">(router\\d+ to router\\d+)<").size(), 5);

  const std::string dragonfly =
      fabric_of("dragonfly:groups=5,routers_per_group=4,hosts_per_router=1");
  EXPECT_EQ(cables_in(dragonfly), 20 + (5 * 6) + 10);
  EXPECT_THAT(dragonfly, AllOf(HasSubstr("5 groups"), HasSubstr(">router19</text>")));

  const std::string rails = fabric_of("rails:hosts=6,cross_rail=false,host=dgx-h100");
  EXPECT_EQ(cables_in(rails), 6 * 8);
  EXPECT_THAT(rails, AllOf(HasSubstr(">rail<"), HasSubstr(">leaf7</text>")));
  EXPECT_THAT((std::vector{tree, torus, dragonfly, rails}),
              testing::Each(Not(HasSubstr("drawn as one"))));
}

TEST_F(Charts, HostsOnABackboneLieUnderTheirSwitch) {
  folder.write("backbone.xml", R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-5" speed="1Gf" bw="1GBps" lat="1us"
           bb_bw="2GBps" bb_lat="1us"/>
</platform>)");
  EXPECT_THAT(charts_of("bisection --method static --rounds 3 --cluster backbone.xml", "load"),
              ElementsAre(AllOf(HasSubstr(">1 switch<"), HasSubstr(">6 hosts<"))));
}

TEST_F(Charts, ALongNameIsShortenedBetweenItsLetters) {
  folder.write("long.dot", "graph { a -- éééééééééééééééé; b -- éééééééééééééééé }");
  EXPECT_THAT(
      charts_of("bisection --method static --cluster long.dot --set bandwidth=1GB/s", "load"),
      ElementsAre(HasSubstr(">…ééééééééééééé</text>")));
}

TEST_F(Charts, SavedChartsAreWellFormedAndThoseOfTheReport) {
  folder.write("odd.yaml", R"(
cluster: {kind: graph, bandwidth: 1GB/s, hosts: ["<a", "b&c"], switches: [">\x01"],
          links: [["<a", ">\x01"], ["b&c", ">\x01"]]}
sweep: [{name: "../\"one\""}, {name: two, latency: 1ms}]
studies: [{collective: allreduce, sizes: [1K, 1M]}, {bisection: {rounds: 3}}])");
  output_of(here("tutti run odd.yaml --report page.html"));
  const std::string page = read("page.html");
  const std::vector<std::string> links = matches(page, "<a download=\"([^\"]+)\"");
  EXPECT_GT(links.size(), 8);
  EXPECT_EQ(charts_of("run odd.yaml", ".svg").size(), links.size());
  for (const std::string& name : links) {
    std::size_t elements = 0;
    scenarios::read_xml(read("charts/" + name), name,
                        [&](const scenarios::XmlElement&) { ++elements; });
    EXPECT_GT(elements, 3) << name;
  }
  EXPECT_THAT(refusal_of(here("tutti run odd.yaml --charts page.html")),
              HasSubstr("needs a folder"));
  EXPECT_THAT(refusal_of(here("tutti run odd.yaml --charts absent/charts")),
              HasSubstr("absent/charts"));
}

}  // namespace
}  // namespace tutti::test
