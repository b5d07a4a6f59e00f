#include <csignal>

#include "tests/scenarios/folder.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

// A vector of 1 MB crosses a link in 1 s. On four hosts a ring allreduce then takes 1.5 s, and
// recursive doubling 2 s.
const std::string cluster = "switch:hosts=4,bandwidth=1MB/s,latency=0s,host=ideal";

Json row_of(const std::string& algorithm, double seconds, const Json& more = Json::object()) {
  Json row{{"collective", "allreduce"},
           {"algorithm", algorithm},
           {"ranks", 4},
           {"bytes", 1'000'000},
           {"seconds", seconds}};
  row.update(more);
  return row;
}

class Validate : public InFolder {
 protected:
  void measured(const std::vector<Json>& rows) const {
    folder.write("m.json", Json{{"schema", 1}, {"rows", rows}}.dump());
  }

  void scenario(const std::string& rest) const {
    folder.write(
        "s.yaml",
        "cluster: " + cluster +
            "\nstudies:\n"
            "  - {collective: allreduce, algorithms: [ring, recursive-doubling], sizes: 1MB}\n" +
            rest);
  }

  std::string on_cluster = here("tutti validate --measured m.json --cluster " + cluster);
  std::string on_scenario = here("tutti validate s.yaml --measured m.json");
};

TEST_F(Validate, GivesTheErrorsOfEachBandOfSizes) {
  std::vector<Json> rows;
  for (const auto& [bytes, error] : {std::pair{64 << 10, 0.5},
                                     {1 << 20, -0.4},
                                     {2 << 20, -0.1},
                                     {16 << 20, 0.2},
                                     {1 << 30, 0.05}})
    rows.push_back(row_of("ring", 1.5e-6 * bytes / (1 + error), {{"bytes", bytes}}));
  measured(rows);
  const Json bands = json_of(on_cluster).at("bands");
  EXPECT_THAT(column_of<int>(bands, "above_bytes"), ElementsAre(0, 64 << 10, 512 << 20));
  EXPECT_THAT(column_of<int>(bands, "cases"), ElementsAre(1, 3, 1));
  EXPECT_NEAR(bands[1]["median_error"], 0.2, 1e-6);
  EXPECT_NEAR(bands[1]["signed_median_error"], -0.1, 1e-6);
  EXPECT_NEAR(bands[1]["worst_error"], 0.4, 1e-6);
  EXPECT_THAT(prose_of(on_cluster), HasSubstr("up to 16 MiB 3 20.0% -10.0% -40.0%"));
}

TEST_F(Validate, GivesTheErrorsAndSaysWhoWon) {
  measured({row_of("ring", 2.0), row_of("recursive-doubling", 1.25)});
  scenario("");
  for (const std::string& command : {on_cluster, on_scenario}) {
    const Json answer = json_of(command);
    EXPECT_THAT(column_of<double>(answer["rows"], "error"),
                ElementsAre(DoubleNear(-0.25, 1e-6), DoubleNear(0.6, 1e-6)));
    EXPECT_THAT(column_of<double>(answer["rows"], "measured_seconds"), ElementsAre(2.0, 1.25));
    EXPECT_NEAR(answer["summary"]["mean_error"], 0.425, 1e-6);
    EXPECT_NEAR(answer["summary"]["worst_error"], 0.6, 1e-6);
    EXPECT_NEAR(answer["summary"]["worst_loss"], 0.6, 1e-6);
    EXPECT_EQ(answer["winners"][0]["predicted_winner"], "ring");
    EXPECT_EQ(answer["winners"][0]["measured_winner"], "recursive-doubling");
  }
  EXPECT_THAT(prose_of(on_cluster + " --report r.html"),
              AllOf(HasSubstr("mean error is 42.5%"), HasSubstr("won 0 of 1")));
  EXPECT_THAT(read("r.html"), AllOf(HasSubstr("<svg"), HasSubstr("<circle"), HasSubstr("42.5%")));
}

TEST_F(Validate, TakesTheMedianOfRepeatsAndReadsItsOwnOutput) {
  measured({row_of("ring", 9), row_of("ring", 3), row_of("ring", 1)});
  const Json rows = rows_of(on_cluster);
  EXPECT_THAT(column_of<double>(rows, "measured_seconds"), ElementsAre(3));
  measured(rows);
  EXPECT_EQ(rows_of(on_cluster), rows);
}

TEST_F(Validate, ComparesOnlyTheSameCaseAndSaysWhatIsLeft) {
  scenario(
      "  - {collective: allreduce, algorithms: auto, sizes: 1MB}\n"
      "  - {collective: broadcast, algorithms: binomial, sizes: 1MB}\n");
  measured({row_of("ring", 1.5, {{"type", "int8"}}), row_of("recursive-doubling", 2),
            row_of("auto", 2, {{"chosen", "swing"}}),
            row_of("binomial", 1, {{"collective", "broadcast"}, {"iters", 20}})});
  EXPECT_THAT(prose_of(on_scenario),
              AllOf(HasSubstr("Over 1 case "),
                    HasSubstr("1 case had no measurement, such as allreduce ring"),
                    HasSubstr("1 case of auto ran another"), HasSubstr("--separate"),
                    HasSubstr("2 measurements went unused")));
  measured({row_of("ring", 1, {{"ranks", 3}})});
  EXPECT_THAT(refusal_of(on_scenario), HasSubstr("nothing to compare"));
}

TEST_F(Validate, NeverGuessesThePlacement) {
  scenario("job: {placement: [block, random]}\n");
  measured({row_of("ring", 2)});
  EXPECT_THAT(refusal_of(on_scenario), HasSubstr("--placement"));
  EXPECT_THAT(column_of<std::string>(rows_of(on_scenario + " --placement random"), "placement"),
              ElementsAre("random"));
  measured(
      {row_of("ring", 2, {{"placement", "random"}}), row_of("ring", 3, {{"placement", "block"}})});
  EXPECT_THAT(column_of<double>(rows_of(on_scenario), "measured_seconds"), ElementsAre(3, 2));
}

TEST_F(Validate, RefusesBadMeasurementsWithTheirPlace) {
  const auto refused = [&](const std::string& text) {
    folder.write("m.json", text);
    return refusal_of(on_cluster);
  };
  EXPECT_THAT(refused("size count type"), HasSubstr("m.json: this is not the JSON"));
  EXPECT_THAT(refused(R"({"schema": 2, "rows": []})"), HasSubstr("'schema' is not 1"));
  EXPECT_THAT(refused(R"({"schema": 1, "rows": []})"), HasSubstr("no measurement"));
  EXPECT_THAT(refused(std::string(100'000, '[') + std::string(100'000, ']')),
              HasSubstr("this is not the JSON"));
  for (const Json& flaw : {Json{{"seconds", 0}}, Json{{"seconds", "1"}}, Json{{"ranks", -4}},
                           Json{{"wrong", 1}}, Json{{"collective", 7}}}) {
    measured({row_of("ring", 1), row_of("ring", 1, flaw)});
    EXPECT_THAT(refusal_of(on_cluster), HasSubstr("m.json: row 2: ")) << flaw;
  }
  EXPECT_THAT(refusal_of("tutti validate validation"), HasSubstr("either --emulate or --measured"));
  EXPECT_THAT(refusal_of("tutti validate validation --emulate --set spines=2"),
              HasSubstr("cannot be emulated"));
}

TEST_F(Validate, Version1MeasurementsStillOpen) {
  const Json rows =
      rows_of("tutti validate --cluster " + sample("calibrated-cluster-1.yaml") + " --measured " +
              sample("bench-1.json") + " --measured " + sample("bench-bisection-1.json"));
  ASSERT_EQ(rows.size(), 3);
  for (const Json& row : rows) EXPECT_NEAR(row["error"], 0, 0.1) << row;
}

TEST_F(Validate, TakesWhatBenchPrintsUnderALauncher) {
  output_of(
      here("tutti launch -n 4 -- tutti bench allgather --algorithms ring,bruck --sizes 100B --type "
           "int8 --iters 3 --separate --format json > m.json"));
  EXPECT_THAT(column_of<std::string>(rows_of(on_cluster), "algorithm"),
              ElementsAre("ring", "bruck"));
}

TEST_F(Validate, CtrlCPrintsTheFinishedComparisons) {
  // The first case takes milliseconds and the second hours. The first line of progress says when.
  measured({row_of("binary-tree:segment=1K", 1, {{"bytes", 8}}),
            row_of("binary-tree:segment=1K", 1, {{"bytes", 1ULL << 40U}})});
  const Outcome outcome =
      shell(here("set -m; tutti validate --measured m.json --cluster " + cluster +
                 R"( --jobs 1 --exact --max-messages 999999999999 \
        --report r.html --format json 2>log &
      until grep -qs '1 of 2' log; do sleep 0.1; done
      kill -INT -- -$!; wait $!; echo "status $?" >&2)"));
  EXPECT_THAT(outcome.err, HasSubstr("status " + std::to_string(128 + SIGINT)));
  const Json result = Json::parse(outcome.out);
  EXPECT_EQ(result["interrupted"], true);
  EXPECT_THAT(column_of<int>(result["rows"], "bytes"), ElementsAre(8));
  EXPECT_FALSE(exists(folder.path() / "r.html"));
}

TEST_F(Validate, MeasuresEachPlacementOnItsEmulatedNetwork) {
  if (!can_emulate()) GTEST_SKIP() << "no shaped network namespaces here, or a sanitizer";
  folder.write("s.yaml", R"(
cluster: leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=20Mbps,efficiency=0.9564
job: {placement: [block, scattered]}
studies:
  - {collective: allgather, algorithms: ring, sizes: 256KiB}
  - bisection: {pattern: "stride:2", rounds: 1, sizes: 128KiB}
)");
  const Json rows = rows_of(here("tutti validate s.yaml --emulate --iters 1"));
  ASSERT_EQ(rows.size(), 4);
  // Load only slows a measurement, so this side can be tested. benchmarks/accuracy.sh has the
  // other.
  for (const Json& row : rows) EXPECT_LT(row["error"], 0.4) << row;
  EXPECT_GT(rows[1]["seconds"], 1.9 * rows[0]["seconds"].get<double>());
}

TEST_F(Validate, TheShippedScenarioHasThirtyBulkCases) {
  const Json rows = rows_of("tutti run validation");
  EXPECT_GE(rows.size(), 30);
  EXPECT_THAT(column_of<int>(rows, "bytes"), testing::Each(testing::Ge(256 << 10)));
}

}  // namespace
}  // namespace tutti::test
