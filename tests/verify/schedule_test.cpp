// MSCCL schedules: our own, mutants of them, and those that RCCL ships.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <regex>
#include <tutti/generators.hpp>

#include "tests/scenarios/command.hpp"
#include "tests/verify/schedule_text.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;

constexpr int gpus = 4;
constexpr std::string_view both_forms = R"(inplace="1" outofplace="1")";

// One thread block a GPU, with the fused steps.
std::string ring_schedule(std::string_view collective, std::string_view forms = both_forms) {
  ScheduleText text{collective, gpus, gpus, forms};
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const auto behind = [&](int steps) { return (gpu + (2 * gpus) - steps) % gpus; };
    const auto step = [&](std::string_view type, int chunk) {
      text.step(type, 'i', chunk, 'o', chunk);
    };
    text.gpu(gpu);
    text.block(behind(-1), behind(1));
    if (collective == "allgather") {
      text.step("cpy", 'i', 0, 'o', gpu);
      text.step("s", 'i', 0, 'o', gpu);
    } else {
      for (int i = 1; i < gpus; ++i) step(i == 1 ? "s" : "rrs", behind(i));
      if (collective != "allreduce") {
        text.step("rrc", 'i', gpu, 'o', 0);
        continue;
      }
      step("rrcs", gpu);
    }
    for (int i = 1; i < gpus; ++i) step(i + 1 < gpus ? "rcs" : "r", behind(i));
  }
  return text.finish();
}

// An allreduce with a thread block for each peer, and a last one that adds up between their steps.
std::string all_pairs_schedule() {
  ScheduleText text{"allreduce", gpus, gpus, R"(inplace="1")"};
  for (int gpu = 0; gpu < gpus; ++gpu) {
    text.gpu(gpu, gpus - 1);
    for (int i = 0; i < gpus - 1; ++i) {
      const int peer = (gpu + i + 1) % gpus;
      text.block(peer, peer);
      text.step("s", 'i', peer, 's', i);
      text.step("r", 'i', gpu, 's', i);
      text.step("s", 'i', gpu, 'i', gpu, gpus - 1, gpus - 2);
      text.step("r", 'i', peer, 'i', peer);
    }
    text.block(-1, -1);
    for (int i = 0; i < gpus - 1; ++i) text.step("re", 's', i, 'i', gpu, i, 1);
  }
  return text.finish();
}

std::string exchange_schedule() {
  ScheduleText text{"alltoall", gpus, gpus, both_forms};
  for (int gpu = 0; gpu < gpus; ++gpu) {
    text.gpu(gpu);
    for (int peer = 0; peer < gpus; ++peer) {
      text.block(peer == gpu ? -1 : peer, peer == gpu ? -1 : peer);
      text.step(peer == gpu ? "cpy" : "s", 'i', peer, 'o', gpu);
      if (peer != gpu) text.step("r", 'i', gpu, 'o', peer);
    }
  }
  return text.finish();
}

std::string flags_for(const std::filesystem::path& file) {
  return fmt::format(" --schedule '{}' --algorithms {}", file.string(), file.stem().string());
}

void expect_proved_run_and_predicted(const std::filesystem::path& file,
                                     const std::string& collective, int ranks, int messages,
                                     const std::string& sizes) {
  SCOPED_TRACE(file.string() + " " + collective);
  const std::string flags = collective + flags_for(file);
  const Json proof =
      rows_of("tutti verify " + flags + (ranks > 8 ? " --counts 1000 --hosts separate" : "")).at(0);
  EXPECT_EQ(proof.at("verdict"), "proved");
  EXPECT_EQ(proof.at("ranks"), Json::array({ranks}));
  const Json run = rows_of(fmt::format(
      "tutti launch -n {} --no-label -- tutti bench {} --iters 1 --sizes {}", ranks, flags, sizes));
  EXPECT_THAT(column_of<int>(run, "wrong"), AllOf(testing::SizeIs(2), Each(0)));
  const Json predicted =
      rows_of(fmt::format("tutti predict {} --cluster switch:hosts={},bandwidth=10Gbps --sizes {}",
                          flags, ranks, sizes));
  EXPECT_THAT(column_of<int>(predicted, "messages"), Each(messages));
  EXPECT_THAT(column_of<double>(predicted, "bound_ratio"), Each(testing::Ge(1)));
}

TEST(Schedules, OfOurOwnAreProvedRunAndPredicted) {
  const TemporaryFolder folder;
  const int shifts = gpus * (gpus - 1);
  for (const auto& [collective, text, messages] :
       {std::tuple{"allreduce", ring_schedule("allreduce"), 2 * shifts},
        {"allreduce", all_pairs_schedule(), 2 * shifts},
        {"allgather", ring_schedule("allgather"), shifts},
        {"reduce-scatter", ring_schedule("reduce_scatter"), shifts},
        {"alltoall", exchange_schedule(), shifts}}) {
    expect_proved_run_and_predicted(folder.write("ours.xml", text), collective, gpus, messages,
                                    "20B,1MiB");
  }
}

TEST(Schedules, ThatRcclShipsAreProvedRunAndPredicted) {
  const std::filesystem::path folder = samples_dir().parent_path() / "schedules";
  if (!exists(folder)) GTEST_SKIP() << "there are no sample schedules";
  // A ring for each of 24 channels; two rounds of all pairs on each of 4; one round.
  expect_proved_run_and_predicted(folder / "all-reduce-ring-simple.xml", "allreduce", 16,
                                  24 * 2 * 16 * 15, "1KiB,384KiB");
  expect_proved_run_and_predicted(folder / "allreduce-allpairs-8n-ll-32tb.xml", "allreduce", 8,
                                  4 * 2 * 8 * 7, "100B,64KiB");
  expect_proved_run_and_predicted(folder / "alltoall-8n-0-9kb.xml", "alltoall", 8, 8 * 7,
                                  "32B,1MiB");
}

// The schedule with one match of `pattern` replaced, and the line of that.
std::pair<std::string, std::ptrdiff_t> with_one_changed(const std::string& text,
                                                        const std::string& pattern,
                                                        const std::string& replacement) {
  const std::regex regex{pattern};
  const std::vector<std::smatch> matches(std::sregex_iterator{text.begin(), text.end(), regex}, {});
  const std::smatch& match =
      matches[verify::picking::number(0, static_cast<int>(matches.size()) - 1)];
  const std::string before = text.substr(0, match.position());
  return {before + match.format(replacement) + text.substr(match.position() + match.length()),
          std::ranges::count(before, '\n') + 1};
}

RC_GTEST_PROP(Schedules, AreCaughtWithAStepNamedWhenOneStepChanges, ()) {
  struct Mutation {
    bool of_ring;
    const char* pattern;
    const char* replacement;
    bool names_changed_step;  // else a message goes astray, and another step meets the fault
  };
  const auto mutation = verify::picking::one_of<Mutation>({
      {false, R"(depid="\d" deps="\d")", R"(depid="-1" deps="-1")", true},
      {false, R"x((type="re" srcbuf="s" srcoff=)"[12]")x", R"($1"0")", false},
      {true, R"x((type="(?:s|rrs|rrcs)" srcbuf="i" srcoff=)"[123]")x", R"($1"0")", true},
      {true, R"x((type="(?:r|rcs)" .* dstoff=)"[123]")x", R"($1"0")", false},
      {true, R"(type="rrcs")", R"(type="rcs")", true},
      {true, R"(type="rcs")", R"(type="r")", false},
      {false, R"(type="re")", R"(type="cpy")", true},
  });
  const auto [text, line] = with_one_changed(
      mutation.of_ring ? ring_schedule("allreduce", R"(inplace="1")") : all_pairs_schedule(),
      mutation.pattern, mutation.replacement);
  const TemporaryFolder folder;
  const Outcome outcome =
      shell("tutti verify --ranks 4" + flags_for(folder.write("mutant.xml", text)));
  RC_LOG() << "line " << line << '\n' << outcome.out << outcome.err;
  RC_ASSERT(outcome.status == 1);
  const std::string named = mutation.names_changed_step ? std::to_string(line) : R"(\d+)";
  RC_ASSERT(
      std::regex_search(outcome.out, std::regex{"mutant.xml:" + named + R"(: tb \d, step \d)"}));
}

TEST(Schedules, MustFillTheirOwnBlockOutOfPlace) {
  const TemporaryFolder folder;
  std::string text = ring_schedule("allgather");
  text.replace(text.find("cpy"), 3, "nop");
  const Outcome outcome =
      shell("tutti verify --format json" + flags_for(folder.write("lazy.xml", text)));
  const Json row = Json::parse(outcome.out).at("rows").at(0);
  EXPECT_THAT(row.at("counterexample").get<std::string>(), HasSubstr("buffers=out-of-place"));
  EXPECT_EQ(shell(row.at("replay").get<std::string>()).status, 1);
}

TEST(Schedules, ThatLeaveOutWorkGetAWarningFromPredict) {
  ScheduleText text{"allreduce", 2, 2, both_forms};
  for (const int gpu : {0, 1}) text.gpu(gpu);
  const TemporaryFolder folder;
  const std::string predict =
      "tutti predict allreduce --cluster switch:hosts=4,bandwidth=1Gbps --sizes 1MiB";
  EXPECT_THAT(
      shell(predict + " --ranks 2" + flags_for(folder.write("idle.xml", text.finish()))).err,
      ContainsRegex("idle takes .* beats the lower bound"));
  EXPECT_EQ(shell(predict + flags_for(folder.write("full.xml", ring_schedule("allreduce")))).err,
            "");
}

TEST(Schedules, ThatAreMalformedAreRefusedWithTheLine) {
  const TemporaryFolder folder;
  const std::vector<std::array<std::string, 3>> faults{
      {"</tb>", "</td>", ":8: this is not valid XML"},
      {"<algo", "<platform", ":1: an MSCCL schedule has <algo> here"},
      {R"(coll="allreduce")", R"(coll="custom")", ":1: unknown collective of a schedule 'custom'"},
      {R"(ngpus="4")", R"(ngpus="5")", ":1: ngpus is 5, but there is no <gpu id=\"4\">"},
      {R"(ngpus="4")", R"(ngpus="99999999999")", ":1: ngpus"},
      {R"(<gpu id="1")", R"(<gpu id="0")", ":27: gpu 0 is given twice"},
      {R"(send="1")", R"(send="0")", ":3: send names its own gpu"},
      {R"(send="1")", R"(send="-1")", ":4: gpu 0, tb 0, step 0: the step sends, but"},
      {R"(send="2")", R"(send="1")", ":9: another thread block has send=\"1\""},
      {R"(type="r")", R"(type="rr")", ":5: gpu 0, tb 0, step 1: unknown type 'rr'"},
      {R"(s="1")", R"(s="2")", ":5: gpu 0, tb 0, step 1: the step is numbered 2"},
      {R"(srcoff="1")", R"(srcoff="4")",
       ":4: gpu 0, tb 0, step 0: chunks [4,5) lie outside buffer i"},
      {R"( cnt="1")", "", ":4: gpu 0, tb 0, step 0: <step> lacks 'cnt'"},
      {R"(depid="3" deps="2")", R"(depid="3" deps="9")",
       ":6: tb 0, step 2 (s): the step waits for tb 3, step 9, which does not"},
      {R"(depid="0" deps="1")", R"(depid="0" deps="3")",
       "the step waits for a step that waits for it"},
      {R"(depid="2" deps="1" hasdep="1")", R"(depid="2" deps="1" hasdep="0")",
       "which has hasdep=\"0\""}};
  for (const auto& [right, wrong, message] : faults) {
    std::string text = all_pairs_schedule();
    text.replace(text.find(right), right.size(), wrong);
    EXPECT_THAT(refusal_of("tutti verify" + flags_for(folder.write("bad.xml", text))),
                AllOf(HasSubstr("bad.xml:"), HasSubstr(message)));
  }
  for (const std::string taken : {"ring.xml", "multi-ring.xml", "nccl.xml"}) {
    EXPECT_THAT(refusal_of("tutti verify" + flags_for(folder.write(taken, all_pairs_schedule()))),
                HasSubstr("rename the file"));
  }
}

}  // namespace
}  // namespace tutti::test
