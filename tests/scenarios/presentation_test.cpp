// What a reader sees first: the order of the answer, and the labels of charts.
#include "algorithms/base/files.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Between two hosts, a message takes 20 µs and 1 ns for each byte.
std::string predict_allreduce_on(int hosts) {
  return "tutti predict allreduce --cluster switch:bandwidth=1GB/s,latency=10us,host=ideal,hosts=" +
         std::to_string(hosts);
}

// Recursive doubling takes 2 steps and sends the vector twice. A ring takes 6, and sends 1.5.
TEST(NamedAlgorithms, AreEachComparedWithTheFastest) {
  const std::string predict = predict_allreduce_on(4) + " --algorithms ring,recursive-doubling";
  EXPECT_THAT(prose_of(predict + " --sizes 16B,256MiB"),
              HasSubstr("ring wins at 256 MiB, but at worst it takes 3.00× as long as "
                        "recursive-doubling (at 16 B). recursive-doubling wins at 16 B, but at "
                        "worst it takes 33% longer than ring (at 256 MiB)."));
  EXPECT_THAT(prose_of(predict + " --sizes 256MiB"),
              HasSubstr("(ring) are: ring 1.00×, recursive-doubling 1.33×."));
  EXPECT_THAT(prose_of(predict + " --sizes 16B,32B"),
              HasSubstr("ring never wins: at best it takes 3.00× as long as recursive-doubling"));
}

TEST(NamedAlgorithms, AreDiscussedInAStudyWithDraws) {
  const TemporaryFolder folder;
  const std::string scenario = folder.write("s.yaml", R"(
cluster: {kind: switch, hosts: 4, bandwidth: 1GB/s, latency: 0s, host: ideal}
studies: [{collective: allreduce, algorithms: [ring, recursive-doubling], sizes: 4MB, draws: 2}])");
  EXPECT_THAT(prose_of("tutti run " + scenario),
              HasSubstr("6 ms for ring and 8 ms for recursive-doubling"));
}

// On two ranks, neither of the two is faster than a built-in algorithm that is listed before it.
TEST(Legends, LabelNamedAndLoadedAlgorithmsAmongAllOthersAndTitleTheirAxes) {
  const TemporaryFolder folder;
  const std::string text = prose_of(
      predict_allreduce_on(2) + " --sizes 16B,1MiB --algorithms all,binary-tree --plugin " +
      (library_dir() / "libtwo-shot.so").string() + " --charts " + folder.path().string());
  EXPECT_THAT(text, AllOf(HasSubstr("binary-tree never wins"),
                          HasSubstr("two-shot wins or ties at 1 MiB"), Not(HasSubstr("swing "))));
  EXPECT_THAT(detail::read_text_file(folder.path() / "1-2-time.svg"),
              AllOf(HasSubstr(">two-shot</text>"), HasSubstr(">binary-tree</text>"),
                    Not(HasSubstr(">swing</text>")), HasSubstr(" other algorithms</text>"),
                    HasSubstr(">size of the vector</text>"), HasSubstr(">time</text>")));
}

TEST(Text, OfSeveralStudiesEndsWithTheirAnswers) {
  const TemporaryFolder folder;
  const std::string scenario = folder.write("s.yaml", R"(
cluster: {kind: switch, hosts: 4, bandwidth: 1GB/s, latency: 0s, host: ideal}
studies:
  - {collective: allreduce, algorithms: [ring, recursive-doubling], sizes: 4MB}
  - bisection: {method: static, pattern: "stride:1"})");
  for (const std::string flags : {"", " --details"}) {
    EXPECT_THAT(prose_of("tutti run " + scenario + flags),
                testing::EndsWith("• allreduce: The fastest algorithm is ring: 6 ms. • bisection: "
                                  "Effective bisection bandwidth is 1 GB/s per rank: 100.0% of "
                                  "what a flow gets without contention. "));
  }
}

TEST(Text, OfBisectionHasItsTablesOnlyWithDetails) {
  const std::string bisection =
      "tutti bisection --rounds 2 --cluster switch:hosts=4,bandwidth=1GB/s";
  EXPECT_THAT(output_of(bisection), AllOf(HasSubstr("Effective"), Not(HasSubstr("hottest"))));
  EXPECT_THAT(output_of(bisection + " --details"), HasSubstr("The hottest links"));
}

}  // namespace
}  // namespace tutti::test
