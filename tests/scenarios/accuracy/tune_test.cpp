
// Tuning files, and `tutti tune`.
#include <csignal>
#include <cstdlib>
#include <map>
#include <tutti/simulate.hpp>

#include "algorithms/runtime/context.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "tests/algorithms/variants.hpp"
#include "tests/scenarios/folder.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/memory_job.hpp"

namespace tutti::test {
namespace {

using selection::Tuning;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string two_leaves =
    " --cluster leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,bandwidth=100Mbps ";

Selection selected(const Tuning& tuning, Rank ranks, Collective collective, std::size_t bytes) {
  const Group group{Hierarchy{ranks}};
  return selection::select({.collective = collective, .group = &group, .count = bytes}, &tuning);
}

TEST(TuningFile, Version1StillOpensAndAnEntryStartsAtItsSize) {
  const auto tuning = Tuning::load(source_dir() / "tests/formats/tuning-1.txt");
  const auto chosen = [&](Rank ranks, std::size_t bytes) {
    return selected(*tuning, ranks, Collective::allreduce, bytes).choice.text();
  };
  EXPECT_EQ(chosen(4, 0), "swing");
  EXPECT_EQ(chosen(4, 4095), "swing");
  EXPECT_EQ(chosen(4, 4096), "ring:order=topology");
  EXPECT_EQ(chosen(8, 4096), "binary-tree:segment=1KiB");
  EXPECT_THAT(selected(*tuning, 4, Collective::allreduce, 4096).reason,
              HasSubstr("tuning-1.txt:5"));
  EXPECT_THAT(selected(*tuning, 4, Collective::allreduce, 1 << 20).reason,
              HasSubstr("leaves this size"));
  EXPECT_THAT(selected(*tuning, 8, Collective::allreduce, 8).reason, HasSubstr("leaves this size"));
  EXPECT_THAT(selected(*tuning, 5, Collective::allreduce, 8).reason,
              HasSubstr("no entry for allreduce on 5 ranks"));
}

TEST(TuningFile, EntriesForTheJobsHostsComeFirst) {
  const auto tuning = Tuning::load(source_dir() / "tests/formats/tuning-2.txt");
  const auto chosen = [&](Collective collective, const Hierarchy& hierarchy) {
    const Group group{hierarchy};
    return selection::select({.collective = collective, .group = &group, .count = 100},
                             tuning.get())
        .choice.text();
  };
  EXPECT_EQ(chosen(Collective::allreduce, filled(8, {2})), "hierarchical:levels=1,leaders=one");
  EXPECT_EQ(chosen(Collective::allreduce, filled(8, {4})), "swing");
  EXPECT_EQ(chosen(Collective::broadcast, filled(8, {2})), "knomial:radix=3");
}

TEST(TuningFile, ErrorsNameTheLineAndTheCause) {
  const std::string start = "tutti-tuning 1\nranks 4\n";
  const std::map<std::string, std::string> cases{
      {"# nothing\n", "t: the file is empty"},
      {"1\n2 3\n", "t:1: a tuning file starts with"},
      {"tutti-tuning 3\n", "t:1: the file has version 3"},
      {start + "ranks 4 hosts 2\n", "t:3: 'hosts' needs version 2"},
      {"tutti-tuning 2\nranks 4 hosts 5\n", "t:2: 4 ranks are on 1 to 4 hosts"},
      {"tutti-tuning 1\nallreduce 0 ring\n", "t:2: a line such as 'ranks 8'"},
      {start + "ranks 0\n", "t:3: write one rank count"},
      {start + "ranks 4294967300\n", "t:3: write one rank count"},
      {start + "allreduce 0\n", "t:3: an entry is"},
      {start + "alreduce 0 ring\n", "did you mean 'allreduce'"},
      {start + "allreduce 0 rign\n", "did you mean 'ring'"},
      {start + "allreduce 1Mb ring\n", "bits or bytes"},
      {start + "allreduce 8 ring\n\nallreduce 8 swing\n",
       "t:5: the sizes for allreduce on 4 ranks must ascend, but line 3"},
      {start + "allreduce 0 " + std::string(2000, 'x'), "t:3: a word is longer"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(error_of([&] { Tuning(entry.first, "t"); }), HasSubstr(entry.second));
  }
}

TEST(TuningFile, AnEntryThatCannotServeACallChangesNoResult) {
  const MemoryJob job{Hierarchy{5}};
  const auto tuning = std::make_shared<const Tuning>(
      "tutti-tuning 1\nranks 5\nallreduce 0 ring\nreduce 0 pipelined-tree\nalltoall 0 bruck", "t");
  for (Rank rank = 0; rank < job.size(); ++rank)
    job[rank].context()->session().selector = selection::selector_with(tuning);
  const auto explained = [&](const Check& what) {
    EXPECT_EQ(job.check(what), "") << describe(what);
    Trial trial{what, 0, job.size()};
    const auto explanation = job[0].explain(trial.call(), trial.options());
    return explanation.algorithm + ": " + explanation.reason;
  };
  EXPECT_EQ(explained({.count = 20}), "ring: t:3 names it");
  EXPECT_THAT(explained({.count = 20, .values = Values::ordered}),
              HasSubstr("t:3 names ring, but it reorders operands"));
  // This tree is reproducible by itself, but its bits are not those of the built-in choices.
  EXPECT_THAT(explained({.collective = Collective::reduce, .reproducible = true}),
              AllOf(Not(HasSubstr("pipelined-tree")), HasSubstr("not used for reproducible")));
  EXPECT_THAT(explained({.collective = Collective::alltoall, .count = 3, .uneven = true}),
              HasSubstr("per-rank counts"));
  EXPECT_EQ(explained({.algorithm = "swing"}), "swing: the call asked for it");
}

using Tune = InFolder;

TEST_F(Tune, JobsAndPredictionsFollowTheFile) {
  const std::string file = sample("tuning-1.txt");
  const std::string sizes = " allreduce --algorithms auto --sizes 8B,4KiB";
  const std::string predict = "tutti predict" + sizes + " --cluster switch:hosts=4,bandwidth=1Gbps";
  const std::string bench =
      "tutti launch -n 4 --no-label -- tutti bench --iters 1 --warmup 0" + sizes;
  for (const std::string& command : {predict, bench}) {
    for (const std::string& tuned :
         {command + " --tuning " + file, "TUTTI_TUNING=" + file + " " + command}) {
      EXPECT_THAT(column_of<std::string>(rows_of(tuned), "chosen"),
                  ElementsAre("swing", "ring:order=topology"));
    }
    EXPECT_THAT(refusal_of("TUTTI_TUNING=" + folder.write("bad", "ring") + " " + command),
                AllOf(HasSubstr("TUTTI_TUNING"), HasSubstr("bad:1:")));
  }
}

TEST_F(Tune, SimulatedProgramsFollowTheFile) {
  const auto time_of = [](const char* algorithm) {
    const auto program = [&](Communicator& world) {
      std::vector<float> data(2);
      world.allreduce(data, sum, {.algorithm = algorithm});
    };
    return simulate(Cluster{"switch:hosts=4,bandwidth=1Gbps"}, {}, program).seconds.value;
  };
  const double untuned = time_of("auto");
  const double swing = time_of("swing");
  const double ring = time_of("ring");
  ASSERT_NE(untuned, swing);

  setenv("TUTTI_TUNING", sample("tuning-1.txt").c_str(), 1);
  EXPECT_EQ(time_of("auto"), swing);
  EXPECT_EQ(time_of("ring"), ring);
  setenv("TUTTI_TUNING", folder.write("bad", "ring").c_str(), 1);
  EXPECT_THAT(error_of([&] { time_of("auto"); }), HasSubstr("bad:1:"));
  unsetenv("TUTTI_TUNING");
}

TEST_F(Tune, ThePrintedPathIsQuotedOnlyIfAShellNeedsIt) {
  const auto usage = [&](const std::string& name) {
    const std::string tune = "tutti tune allreduce --algorithms ring --sizes 8B" + two_leaves;
    return json_of(here(tune + "--output '" + name + "'")).at("usage").get<std::string>();
  };
  EXPECT_THAT(usage("p=8@café"), testing::EndsWith("/p=8@café"));
  EXPECT_THAT(usage("a b"), testing::EndsWith("/a b'"));
}

TEST_F(Tune, TunedAutoIsAsFastAsTheBestAtEverySize) {
  const std::string job =
      "--cluster leaf-spine:leaves=2,hosts_per_leaf=3,spines=1,bandwidth=100Mbps --placement "
      "scattered --sizes 8B..512KiB";
  output_of(here("tutti tune allreduce,broadcast,alltoall --for tutti --output t " + job));

  for (const std::string collective : {"allreduce", "broadcast", "alltoall"}) {
    const std::string predict = "tutti predict " + collective + " " + job;
    std::map<std::uint64_t, double> best;
    for (const Json& row : rows_of(predict)) {
      if (row.contains("skipped")) continue;
      double& least = best.try_emplace(row["bytes"], row["seconds"]).first->second;
      least = std::min<double>(least, row["seconds"]);
    }
    for (const Json& row : rows_of(here(predict + " --algorithms auto --tuning t"))) {
      EXPECT_LE(row["seconds"], 1.05 * best.at(row["bytes"])) << row;
    }
  }
}

TEST_F(Tune, FindsParametersThatBeatTheCatalogueAndAuto) {
  // Here a segment is worth cutting below what `auto` dares.
  const std::string job = two_leaves + "--sizes 32KiB";
  const Json rows = rows_of(here("tutti tune broadcast --output t" + job));
  EXPECT_THAT(rows.at(1)["algorithm"], HasSubstr("segment=1KiB"));
  EXPECT_THAT(read("t"), HasSubstr("ranks 8 hosts 8"));
  const double tuned =
      rows_of(here("tutti predict broadcast --algorithms auto --tuning t" + job)).at(0)["seconds"];
  for (const Json& row : rows_of("tutti predict broadcast --algorithms all,auto" + job))
    EXPECT_LT(1.1 * tuned, row["seconds"]) << row;
}

TEST_F(Tune, SizesOutsideTheSweepAreLeftAlone) {
  const Json rows = rows_of(
      here("tutti tune allreduce --algorithms swing --sizes 64KiB --output t" + two_leaves));
  EXPECT_THAT(column_of<std::string>(rows, "algorithm"), ElementsAre("auto", "swing", "auto"));
  EXPECT_THAT(column_of<int>(rows, "from_bytes"), ElementsAre(0, 32 << 10, 128 << 10));
}

TEST_F(Tune, OneChoiceServesSeveralPlacements) {
  // In rank order a ring is as good with block placement, and four times slower with scattered.
  const Json rows =
      rows_of(here("tutti tune allreduce --algorithms ring,ring:order=topology --sizes 1MiB "
                   "--placement block,scattered --output t" +
                   two_leaves));
  EXPECT_EQ(rows.at(1)["algorithm"], "ring:order=topology");
}

TEST_F(Tune, BadRequestsLeaveTheOldFile) {
  folder.write("t", "old");
  const auto refused = [&](const std::string& words) {
    return refusal_of(here("tutti tune " + words + two_leaves));
  };
  EXPECT_THAT(refused("--for opnmpi --output t"), HasSubstr("did you mean 'openmpi'"));
  EXPECT_THAT(refused("allreduce --for openmpi --algorithms swing --output t"),
              HasSubstr("Open MPI has no allreduce like 'swing'"));
  EXPECT_THAT(refused("allreduce --for openmpi --algorithms ring --output t"),
              HasSubstr("non-commutative operators; add --unsafe"));
  EXPECT_THAT(refused("allreduce --unsafe --output t"), HasSubstr("only to --for openmpi"));
  EXPECT_THAT(refused("barrier --for openmpi --output t"), HasSubstr("no algorithms for barrier"));
  EXPECT_THAT(refused("--algorithms ring --output t"), HasSubstr("name their collective"));
  EXPECT_THAT(refused("--ranks 1 --output t"), HasSubstr("one rank"));
  EXPECT_THAT(refused("--output no/such/t"), HasSubstr("no/such"));
  EXPECT_EQ(read("t"), "old");
}

TEST_F(Tune, CtrlCPrintsTheFinishedCollectivesAndLeavesTheOldFile) {
  // With segments of 16 KiB, the reduce takes hours. The first line of its progress says when.
  folder.write("t", "old");
  const Outcome outcome = shell(here(R"(set -m
      tutti tune allreduce,reduce --for openmpi --sizes 1TiB --exact --jobs 1 \
        --cluster switch:hosts=8,bandwidth=1GB/s --max-messages 999999999999 \
        --output t --format json 2>log &
      until grep -qs ' reduce: ' log; do sleep 0.1; done
      kill -INT -- -$!; wait $!; echo "status $?" >&2)"));
  EXPECT_THAT(outcome.err, HasSubstr("status " + std::to_string(128 + SIGINT)));
  const Json result = Json::parse(outcome.out);
  EXPECT_EQ(result.at("interrupted"), true);
  EXPECT_THAT(column_of<std::string>(result.at("rows"), "collective"),
              AllOf(Not(testing::IsEmpty()), testing::Each("allreduce")));
  EXPECT_EQ(read("t"), "old");
}

}  // namespace
}  // namespace tutti::test
