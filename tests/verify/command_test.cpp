// `tutti verify`, and plug-ins as docs/tutorial.md uses them.
#include "tests/scenarios/command.hpp"

#include <csignal>

#include "algorithms/base/files.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::string plugin(const std::string& name) {
  return " --plugin '" + (library_dir() / ("lib" + name + ".so")).string() + "'";
}

TEST(VerifyCommand, GivesARowForEachAlgorithm) {
  const Json rows = rows_of("tutti verify --algorithms ring --ranks 1..3,9");
  EXPECT_THAT(column_of<std::string>(rows, "collective"),
              ElementsAre("allreduce", "allgather", "reduce-scatter"));
  EXPECT_THAT(column_of<std::string>(rows, "verdict"), Each("proved"));
  EXPECT_TRUE(rows[0].at("counterexample").is_null());
}

TEST(VerifyCommand, ChecksEveryCombinationThatIsNamed) {
  // 2 rank counts × 3 counts × 2 layouts × 2 roots × in place and not
  const Json rows = rows_of(
      "tutti verify broadcast --algorithms knomial:radix=3 --ranks 40,41 --counts 1..3 "
      "--hosts shared,cyclic --root 0,39");
  EXPECT_EQ(rows[0].at("cases"), 48);
  EXPECT_EQ(rows[0].at("algorithm"), "knomial:radix=3");
}

TEST(VerifyCommand, CallsNothingProvedThatItDidNotRun) {
  const Outcome outcome =
      shell("tutti verify allreduce --algorithms swing:dims=4x4,ring --ranks 3 --format json");
  EXPECT_EQ(outcome.status, 1);
  const Json rows = Json::parse(outcome.out).at("rows");
  EXPECT_THAT(column_of<std::string>(rows, "verdict"), ElementsAre("untested", "proved"));
  EXPECT_THAT(rows[0].at("skipped").get<std::string>(), HasSubstr("not a torus of 3 ranks"));
}

TEST(VerifyCommand, StatesWhatItCovered) {
  const std::string command =
      "tutti verify allreduce --algorithms swing:dims=2x2 --ranks 3..4 --counts 5,9 --hosts shared "
      "--types int8,float64,3B";
  const Json row = rows_of(command).at(0);
  EXPECT_EQ(row.at("ranks"), Json::array({4}));
  EXPECT_EQ(row.at("counts"), Json::array({5, 9}));
  EXPECT_EQ(row.at("element_sizes"), Json::array({1, 3, 8}));
  EXPECT_EQ(row.at("settings"), Json::array({"dims=2x2"}));
  // 2 counts × 3 types × in place and not, at each rank count
  EXPECT_EQ(row.at("cases"), 12);
  EXPECT_EQ(row.at("refused"), 12);
  EXPECT_THAT(output_of(command), HasSubstr("Covered: ranks 4; elements of 1, 3 and 8 B"));
}

TEST(VerifyCommand, RefusesBadInput) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"--ranks 0", "--ranks"},
      {"--ranks 8..2", "backwards"},
      {"--ranks 100000", "2048"},
      {"--counts 0..1000000", "limit"},
      {"--types flot32", "'float32'"},
      {"--types 0B", "1 to 4096 bytes"},
      {"--hosts unevn", "'uneven'"},
      {"--algorithms rng", "'ring'"},
      {"--algorithms knomial:radix=3", "name a collective"},
      {"allreduce --algorithms multi-ring:channels=1000", "channels must be at most 64"},
      {"allreduce --algorithms hierarchical:allreduce=multi-tree:channels=65", "at most 64"},
      {"reduce --ranks 4 --root 4", "no root 4"},
      {"--dot /no/such/folder/graph.dot", "/no/such/folder"}};
  for (const auto& [flags, reason] : refusals) {
    EXPECT_THAT(refusal_of("tutti verify " + flags), HasSubstr(reason));
  }
}

TEST(VerifyCommand, CtrlCPrintsTheFinishedVerdicts) {
  // The first takes milliseconds and the second hours. The first line of progress says when.
  const TemporaryFolder folder;
  const Outcome outcome = shell("cd " + folder.path().string() + R"(; set -m
      tutti verify gather --algorithms linear,arrival-order --ranks 20 --samples 1000000 --jobs 1 \
        --format json 2>log &
      until grep -qs '1 of 2' log; do sleep 0.1; done
      kill -INT -- -$!; wait $!; echo "status $?" >&2)");
  EXPECT_THAT(outcome.err, HasSubstr("status " + std::to_string(128 + SIGINT)));
  const Json result = Json::parse(outcome.out);
  EXPECT_EQ(result.at("interrupted"), true);
  EXPECT_THAT(column_of<std::string>(result.at("rows"), "algorithm"), ElementsAre("linear"));
  EXPECT_THAT(column_of<std::string>(result.at("rows"), "verdict"), ElementsAre("proved"));
}

TEST(Tutorial, FindsTheBugAndReplaysIt) {
  const Outcome first =
      shell("tutti verify --algorithms two-shot --format json" + plugin("two-shot-draft"));
  ASSERT_EQ(first.status, 1) << first.err;
  const Json row = Json::parse(first.out).at("rows").at(0);
  const std::string text = row.at("counterexample");
  EXPECT_EQ(row.at("verdict"), "failed");
  EXPECT_THAT(text, HasSubstr("2 ranks, 1 element: rank 0, elements [0,1) lack rank 1's"));
  EXPECT_THAT(detail::read_text_file(source_dir() / "docs/tutorial.md"), HasSubstr(text));

  const TemporaryFolder folder;
  const std::string dot = folder.path() / "graph.dot";
  const Outcome again = shell(row.at("replay").get<std::string>() + " --dot '" + dot + "'");
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr(text));
  EXPECT_THAT(detail::read_text_file(dot),
              AllOf(HasSubstr("digraph"), HasSubstr("rank 1"), HasSubstr("two_shot.cpp:")));
}

TEST(Tutorial, ProvesPredictsAndRunsTheFix) {
  const std::string mine = " --algorithms two-shot" + plugin("two-shot");
  EXPECT_EQ(rows_of("tutti verify --ranks 1..9" + mine).at(0).at("verdict"), "proved");
  const Json predicted = rows_of(
      "tutti predict allreduce --cluster switch:hosts=8,bandwidth=1Gbps --sizes 1KiB" + mine);
  EXPECT_EQ(predicted.at(0).at("messages"), 2 * 8 * 7);
  const Json measured = rows_of(
      "tutti launch -n 3 --no-label -- tutti bench allreduce --iters 2 --sizes 4KiB" + mine);
  EXPECT_EQ(measured.at(0).at("wrong"), 0);
  EXPECT_THAT(column_of<std::string>(rows_of("tutti algorithms" + plugin("two-shot")), "algorithm"),
              Contains("two-shot"));
}

TEST(Plugins, MayBeNamedTwiceAndFromTheirOwnFolder) {
  EXPECT_THAT(output_of("cd '" + library_dir().string() +
                        "' && tutti algorithms --plugin libtwo-shot.so" + plugin("two-shot")),
              HasSubstr("two-shot"));
}

TEST(Plugins, AreRefusedWithTheReason) {
  const TemporaryFolder folder;
  const auto refusal = [](const std::string& flags) { return refusal_of("tutti verify" + flags); };
  EXPECT_THAT(refusal(plugin("test-other-version")), HasSubstr("built for tutti 0.0, but this is"));
  EXPECT_THAT(refusal(plugin("absent")), HasSubstr("libabsent.so: there is no such file"));
  EXPECT_THAT(refusal(plugin("tutti-algorithms")), HasSubstr("not a tutti plug-in"));
  EXPECT_THAT(refusal(" --plugin '" + folder.write("mine.cpp", "int x;") + "'"),
              HasSubstr("cannot be loaded as a shared library"));
  const std::string huge = folder.write("huge.so", "");
  std::filesystem::resize_file(huge, (std::size_t{1} << 30) + 1);
  EXPECT_THAT(refusal(" --plugin '" + huge + "'"), HasSubstr("larger than the limit of 1 GiB"));
  EXPECT_THAT(refusal(plugin("two-shot") + plugin("two-shot-draft")),
              HasSubstr("already has an algorithm named 'two-shot'"));
}

}  // namespace
}  // namespace tutti::test
