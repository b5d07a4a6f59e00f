#include <fmt/core.h>

#include <fstream>
#include <random>
#include <set>
#include <tutti/bisection.hpp>
#include <tutti/workload.hpp>

#include "tests/scenarios/design/study.hpp"

namespace tutti::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Cache : public WithScenario {
 protected:
  std::vector<fs::path> entries() const {
    std::vector<fs::path> files;
    for (const auto& file : fs::recursive_directory_iterator{folder.path() / "cache"}) {
      if (file.is_regular_file() && !file.path().has_extension()) files.push_back(file);
    }
    return files;
  }
};

// Each input of a simulation has two values, which `has(bit)` chooses between.
struct Inputs {
  static constexpr int count = 33;

  bool has(int bit) const { return (bits >> bit & 1U) != 0; }
  const char* either(int bit, const char* one, const char* other) const {
    return has(bit) ? other : one;
  }

  void predict(const TemporaryFolder& folder, StudyOptions options) const {
    const std::string file = folder.write(
        "fabric.dot", fmt::format("graph {{ a -- s; b -- s; c -- t; d -- t; s -- t; s -- t {}; }}",
                                  either(0, "", "[latency=\"2us\"]")));
    const Cluster cluster{
        file,
        {either(1, "bandwidth=1GB/s", "bandwidth=2GB/s"),
         either(2, "efficiency=1", "efficiency=0.999999"),
         either(3, "routing=ecmp", "routing=adaptive"), either(4, "seed=1", "seed=2"),
         either(5, "fail=none", "fail=50%"), either(6, "degrade=none", "degrade=a:50%"),
         either(7, "host.overhead=1us", "host.overhead=1.001us"),
         either(8, "host.eager_limit=1KiB", "host.eager_limit=2KiB"),
         either(9, "sharp=false", "sharp=true")}};
    const PlacedJob job{
        cluster,
        {.ranks = 4,
         .ranks_per_host = has(10) ? 1 : 2,
         .stragglers = {{has(11) ? 0 : 1, {has(12) ? 0 : 1e-6}, has(13) ? 1.0 : 2.0}},
         .hosts = either(14, "a,b,c,d", "b,a,c,d")}};
    const Workload::Call call{.collective = has(15) ? Collective::reduce : Collective::broadcast,
                              .size = {has(16) ? 64U : 128U},
                              .group = {either(17, "x", "y")},
                              .algorithm = either(18, "binomial", "chain"),
                              .async = either(19, "", "later"),
                              .type = has(20) ? Type::float32 : Type::int32,
                              .op = has(21) ? Op::sum : Op::max,
                              .root = has(22) ? 0 : 1};
    const Rank to = has(23) ? 1 : -1;
    const Workload workload{
        .groups = {{either(24, "x", "y"), 2}, {either(24, "y", "x"), 2}},
        .steps = {
            {Workload::Repeat{{has(25) ? 2U : 3U}, {{Workload::Compute{{has(26) ? 1e-6 : 2e-6}}}}}},
            {Workload::Transfer{to, -to, {has(27) ? 8U : 16U}}},
            {call, either(28, "", "named")}}};
    options.exact = has(29);
    if (has(30)) options.max_messages = 1000;
    options.tuning =
        TuningFile{folder.write("tuning", fmt::format("tutti-tuning 2\nranks 4\nallreduce 0 {}\n",
                                                      either(31, "ring", "direct")))};
    ASSERT_EQ(predict_jobs({{job, workload, "job", {has(32) ? 0 : 1e-3}}}, options).jobs.size(), 1);
  }

  std::uint64_t bits = 0;
};

TEST_F(Cache, MissesIfAndOnlyIfSomeInputHasChanged) {
  const ResultCache cache{folder.path() / "cache"};
  std::mt19937_64 random{1};
  std::set<std::uint64_t> seen;
  const auto check = [&](std::uint64_t bits) {
    Inputs{bits}.predict(folder, {.cache = cache});
    seen.insert(bits);
    EXPECT_EQ(cache.stored(), seen.size()) << fmt::format("{:b}", bits);
  };
  for (int round = 0; round < 3; ++round) {
    const std::uint64_t bits = random() >> (64 - Inputs::count);
    check(bits);
    for (int bit = 0; bit < Inputs::count; ++bit) check(bits ^ std::uint64_t{1} << bit);
    check(bits);
  }
  EXPECT_EQ(cache.reused(), 3);
}

TEST_F(Cache, MissesIfAnInputOfABisectionHasChanged) {
  const ResultCache cache{folder.path() / "cache"};
  const Cluster cluster{"switch:hosts=4,bandwidth=1GB/s"};
  const auto stores = [&](const BisectionStudy& study, std::uint64_t seed = 1) {
    const std::size_t before = cache.stored();
    predict_bisection(PlacedJob{cluster, {.seed = seed}}, study, {.cache = cache});
    return cache.stored() - before;
  };
  EXPECT_EQ(stores({.rounds = 2}), 3);  // with the cut
  EXPECT_EQ(stores({.rounds = 3}), 1);
  EXPECT_EQ(stores({.rounds = 1}, 2), 1);
  EXPECT_EQ(stores({.rounds = 1, .reps = 2}), 1);
  EXPECT_EQ(stores({.sizes = {{8}}, .rounds = 1}), 1);
  EXPECT_EQ(stores({.patterns = {{TrafficPattern::Kind::one_way}}, .rounds = 1}), 1);
}

TEST_F(Cache, CoversThePlugInsAndTheBuildButNotThePrices) {
  fs::copy(dying_plugin(), folder.path() / "mine.so");
  const std::string predict =
      "tutti predict barrier --algorithms dissemination --cluster switch:hosts=2,bandwidth=1GB/s "
      "--plugin mine.so --cache cache";
  const auto report_of = [&](const std::string& command) { return shell(here(command)).err; };
  EXPECT_THAT(report_of(predict), HasSubstr("reused 0 "));
  EXPECT_THAT(report_of(predict + " --set price.switch=9 --report page.html"),
              HasSubstr("stored 0"));
  EXPECT_THAT(report_of("echo >> mine.so && " + predict), HasSubstr("reused 0 "));

  // A copy of a library, with another build id.
  const fs::path library = canonical(library_dir() / "libtutti-yaml.so");
  std::ostringstream content;
  content << std::ifstream{library, std::ios::binary}.rdbuf();
  std::string bytes = content.str();
  const std::size_t note = bytes.find(std::string{"\3\0\0\0GNU\0", 8});
  if (note > 4096) GTEST_SKIP() << "the linker gives no build id";
  bytes[note + 8] ^= 1;
  folder.write(library.filename().string(), bytes);
  EXPECT_THAT(report_of("LD_LIBRARY_PATH=$PWD " + predict), HasSubstr("reused 0 "));
}

TEST_F(Cache, CoversARecording) {
  const auto record = [&](const std::string& size) {
    output_of(
        here("rm -rf job; tutti launch -n 2 --record job -- tutti bench allreduce "
             "--algorithms ring --iters 1 --warmup 0 --sizes " +
             size));
  };
  const std::string command = run(small_fabric +
                                  "sweep: {price.switch: [1, 2]}\n"
                                  "studies: [{replay: job, draws: 2}]") +
                              " --cache cache";
  record("8B");
  EXPECT_THAT(prose_of(command), HasSubstr("within 5% of the fastest is price.switch=1"));
  EXPECT_THAT(shell(command).err, HasSubstr("stored 0"));
  record("16B");
  EXPECT_THAT(shell(command).err, HasSubstr("stored 1"));
}

const std::string sixteen_variants =
    small_fabric + R"(sweep: {spines: [1, 2, 3, 4], seed: [1, 2, 3, 4]}
job: {placement: random}
studies:
  - {collective: allreduce, algorithms: [ring, auto], sizes: 1MB}
  - bisection: {rounds: 2}
)";

TEST_F(Cache, GivesTheSameDigitsAndComputesDamagedEntriesAgain) {
  const std::string command = run(sixteen_variants) + " --format json";
  const std::string expected = output_of(command);
  // Two processes fill it at once.
  EXPECT_EQ(output_of("(" + command + " --cache cache > /dev/null) & " + command +
                      " --cache cache && wait $!"),
            expected);
  const std::vector<fs::path> files = entries();
  ASSERT_GT(files.size(), 4);
  fs::resize_file(files[0], 0);
  fs::resize_file(files[1], file_size(files[1]) - 1);
  std::fstream{files[2], std::ios::in | std::ios::out}.seekp(80).write("damage", 6);
  fs::copy(files[4], files[3], fs::copy_options::overwrite_existing);
  const Outcome again = shell(command + " --cache cache");
  EXPECT_EQ(again.out, expected);
  EXPECT_THAT(again.err,
              HasSubstr(fmt::format("reused {} results and stored 4", files.size() - 4)));
  EXPECT_THAT(refusal_of(command + " --cache my.yaml"), HasSubstr("cannot make this folder"));
}

TEST_F(Cache, KeepsWhatWasFinishedBeforeSigkill) {
  const std::string command = run(sixteen_variants) + " --format json";
  const std::string expected = output_of(command);
  shell(here("mkdir cache; tutti run my.yaml --jobs 1 --cache cache & "
             "until (($(find cache -type f | wc -l) > 3)); do :; done; kill -9 $!; wait"),
        60);
  const std::size_t kept = entries().size();
  const Outcome again = shell(command + " --cache cache");
  EXPECT_EQ(again.out, expected);
  EXPECT_THAT(again.err, HasSubstr(fmt::format("reused {} results", kept)));
}

TEST_F(Cache, OpensAnEntryOfVersion1) {
  const std::string key(64, 'a');
  create_directories(folder.path() / "aa");
  fs::copy(source_dir() / "tests/formats/cache-entry-1.txt", folder.path() / "aa" / key);
  EXPECT_EQ(ResultCache{folder.path()}.find(key), "a result\n");
}

}  // namespace
}  // namespace tutti::test
