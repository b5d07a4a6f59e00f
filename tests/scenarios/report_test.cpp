// The stored formats, --report and --trace.
#include <fstream>
#include <map>

#include "tests/scenarios/folder.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

const std::string four_hosts = " --cluster switch:hosts=4,bandwidth=1GB/s,latency=1us,host=ideal";

class Written : public InFolder {
 protected:
  /// Every kind of figure, on a cluster whose names look like markup.
  std::string write_report() const {
    folder.write("odd.yaml", R"(name: <i>title</i>
cluster:
  kind: graph
  bandwidth: 1GB/s
  hosts: ["<b>a", "b&c"]
  switches: ["=<script>"]
  links: [["<b>a", "=<script>"], ["b&c", "=<script>"]]
job: {ranks_per_host: 2, placement: [block, cyclic]}
studies:
  - {collective: allreduce, algorithms: [ring, hierarchical], sizes: [1K, 1M]}
  - {collective: barrier}
  - bisection: {rounds: 3}
)");
    output_of(here("tutti run odd.yaml --report page.html"));
    return read("page.html");
  }
};

TEST(Formats, Version1OfAScenarioGivesVersion1OfTheResults) {
  const std::filesystem::path formats = source_dir() / "tests/formats";
  const Json now = json_of("tutti run " + (formats / "scenario-1.yaml").string());
  // One message of 1 MB or 2 MB at 1 GB/s, on time or after 5 ms.
  const Json& rows = now["rows"];
  ASSERT_EQ(rows.size(), 6);
  EXPECT_THAT(column_of<double>(Json(rows.begin(), rows.begin() + 4), "seconds"),
              Pointwise(DoubleNear(1e-8), std::vector{1e-3, 2e-3, 6e-3, 7e-3}));
  EXPECT_THAT(column_of<double>(Json(rows.begin() + 4, rows.end()), "ebb_fraction"),
              ElementsAre(0.25, 0.5));

  // Fields may be added, but none may go or change its type.
  const Json promised = Json::parse(std::ifstream{formats / "results-1.json"}).flatten();
  const Json given = now.flatten();
  for (const auto& field : promised.items()) {
    ASSERT_TRUE(given.contains(field.key())) << field.key();
    EXPECT_STREQ(given[field.key()].type_name(), field.value().type_name()) << field.key();
  }
}

TEST_F(Written, AReportLeadsWithFindingsAndKeepsNamesAsText) {
  const std::string page = write_report();
  EXPECT_LT(page.find("The fastest algorithm with block placement is"), page.find("<svg"));
  for (const char* caption :
       {"The fastest algorithm at each size", "Time (block)", "Bus bandwidth (cyclic)",
        "Time of hierarchical", "Time relative to block", "Load on the cables",
        "Flows by their bandwidth"}) {
    EXPECT_THAT(page, HasSubstr(std::string{"<figcaption>"} + caption));
  }
  EXPECT_THAT(page, AllOf(HasSubstr("&#60;b&#62;a"), HasSubstr("&#60;i&#62;title")));
  EXPECT_THAT(page, Not(ContainsRegex("<b>|<i>title|<script|https?:|[^a-z](nan|inf)[^a-z]")));
}

TEST_F(Written, AReportOpensInChromiumWithNoErrorAndNoRequest) {
  if (sanitized) GTEST_SKIP() << "the browser is not under the sanitizer";
  if (shell("command -v chromium").status != 0) GTEST_SKIP() << "chromium is not installed";
  const std::string page = write_report();
  // The page's policy turns any request into a console message, as the second page shows.
  folder.write("broken.html", page + "<img src=\"missing.png\">");
  const auto open = [&](const std::string& name) {
    return shell(
        here("HOME=$PWD chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile "
             "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
             "--enable-logging=stderr --dump-dom " +
             name));
  };
  const Outcome good = open("page.html");
  EXPECT_THAT(good.out, AllOf(HasSubstr("<h1>&lt;i&gt;title"), HasSubstr("</svg>"))) << good.err;
  EXPECT_THAT(good.err, Not(HasSubstr("CONSOLE")));
  EXPECT_THAT(open("broken.html").err, ContainsRegex("CONSOLE.*missing.png"));
}

TEST_F(Written, ALargeClusterIsFolded) {
  output_of(
      here("tutti bisection --cluster fat-tree:k=16,bandwidth=1GB/s --method static "
           "--rounds 2 --report page.html"));
  const std::string page = read("page.html");
  EXPECT_THAT(page, AllOf(HasSubstr("drawn as one"), HasSubstr(">1,024 hosts<")));
  EXPECT_LT(page.size(), 300'000);
}

TEST_F(Written, AReportHasNoEmptySection) {
  output_of(
      here("tutti predict allreduce --algorithms ring --max-messages 1 --sizes 1K,1M "
           "--report page.html" +
           four_hosts));
  EXPECT_THAT(read("page.html"), AllOf(HasSubstr("Skipped ring"), Not(HasSubstr("<h2")),
                                       Not(HasSubstr("<ul>")), Not(HasSubstr("<figure"))));
}

TEST_F(Written, MarkdownHasTheTablesAndKeepsNamesAsText) {
  folder.write("s.yaml", R"(name: "# *a*"
description: 1. [b](c) <i>
cluster: {kind: switch, hosts: 2, bandwidth: 1GB/s, latency: 0s, host: ideal}
sweep: [{name: "x|y"}, {name: _z_, bandwidth: 2GB/s}]
studies: [{collective: broadcast, algorithms: binomial, sizes: [1MB, 2MB]}])");
  EXPECT_THAT(
      output_of(here("tutti run s.yaml --format markdown")),
      AllOf(testing::StartsWith("# \\# \\*a\\*\n\n1\\. \\[b\\](c) \\<i>\n"),
            HasSubstr("\n| size | x\\|y | \\_z\\_ |\n|--:|--:|--:|\n| 977 KiB | 1 ms | 500 µs")));
  EXPECT_THAT(output_of("tutti cluster --format markdown" + four_hosts),
              "| level | cables | bandwidth | latency |\n|---|--:|--:|--:|\n"
              "| leaf | 4 | 1 GB/s | 1 µs |\n");
}

TEST_F(Written, ATraceHasEveryMessageAndNoOverlapWithinAThread) {
  const Json row =
      rows_of(here("tutti predict allreduce --algorithms ring --sizes 1K,4MB "
                   "--trace trace.json" +
                   four_hosts))[1];
  const Json trace = Json::parse(read("trace.json"));
  std::map<int, double> busy_until;
  std::map<int, int> sends;
  double end = 0;
  for (const Json& event : trace.at("traceEvents")) {
    if (event["ph"] != "X") continue;
    double& until = busy_until[event["tid"]];
    EXPECT_GE(event["ts"].get<double>(), until - 1e-6);
    until = event["ts"].get<double>() + event["dur"].get<double>();
    end = std::max(end, until);
    if (event["name"] == "send") ++sends[event["args"]["rank"]];
  }
  EXPECT_EQ(sends, (std::map<int, int>{{0, 6}, {1, 6}, {2, 6}, {3, 6}}));
  EXPECT_NEAR(end, 6 * (2 + 1000), 0.01);
  EXPECT_NEAR(end, 1e6 * row["seconds"].get<double>(), 0.01);
}

TEST_F(Written, AFileThatCannotBeWrittenLosesNothingElse) {
  const std::string predict = "tutti predict barrier" + four_hosts;
  EXPECT_THAT(refusal_of(here(predict + " --report absent/page.html")),
              HasSubstr("absent/page.html"));
  EXPECT_THAT(refusal_of(here("tutti run al-fares --trace t.json")), HasSubstr("only collectives"));

  const Outcome no_report = shell(predict + " --report /dev/full");
  EXPECT_EQ(no_report.status, 1);
  EXPECT_THAT(no_report.out, HasSubstr("dissemination"));
  EXPECT_EQ(shell(here(predict + " --report page.html > /dev/full")).status, 1);
  EXPECT_THAT(read("page.html"), HasSubstr("dissemination"));
}

}  // namespace
}  // namespace tutti::test
