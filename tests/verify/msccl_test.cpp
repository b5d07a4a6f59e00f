// Schedules that compute the right result, but that MSCCL itself treats otherwise.
#include "tests/scenarios/command.hpp"
#include "tests/verify/schedule_text.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

Json row_for(const std::string& command, const std::string& text) {
  const TemporaryFolder folder;
  const Outcome outcome =
      shell(command + " --format json --schedule " + folder.write("mine.xml", text));
  return Json::parse(outcome.out).at("rows").back();
}

// `proved` and any remarks, or the fault and the counterexample.
std::string verdict_on(const std::string& text) {
  const Json row =
      row_for("tutti verify --algorithms mine --counts 100 --hosts separate --types 4B", text);
  if (!row.contains("fault"))
    return row.at("verdict").get<std::string>() + row.at("remarks").dump();
  return row.at("fault").get<std::string>() + ": " + row.at("counterexample").get<std::string>();
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

// Two GPUs each send `steps` times `count` chunks, and only then receive and add.
std::string swap_schedule(int steps, int count, const std::string& attributes = "") {
  ScheduleText text{"allreduce", 2, steps * count, R"(inplace="1" )" + attributes};
  for (const int gpu : {0, 1}) {
    text.gpu(gpu);
    text.block(1 - gpu, 1 - gpu);
    for (const char* type : {"s", "rrc"}) {
      for (int i = 0; i < steps; ++i)
        text.step(type, 'i', i * count, 'i', i * count, -1, -1, count);
    }
  }
  return text.finish();
}

TEST(Msccl, HangsOnceAQueueIsFull) {
  const auto hangs =
      testing::AllOf(testing::StartsWith("deadlock"), HasSubstr("room in a full queue"));
  const auto passes = testing::StartsWith("proved");
  // A queue has 8 slots, and a transfer of the protocol Simple takes 4.
  EXPECT_THAT(verdict_on(swap_schedule(2, 1, R"(proto="Simple")")), passes);
  EXPECT_THAT(verdict_on(swap_schedule(3, 1, R"(proto="Simple")")), hangs);
  EXPECT_THAT(verdict_on(swap_schedule(8, 1, R"(proto="LL")")), passes);
  EXPECT_THAT(verdict_on(swap_schedule(9, 1, R"(proto="LL")")), hangs);
  // Two transfers of 2 MiB hold four chunks of up to 1 MiB.
  EXPECT_THAT(verdict_on(swap_schedule(1, 4, R"(proto="Simple" maxBytes="4194304")")), passes);
  EXPECT_THAT(verdict_on(swap_schedule(1, 4, R"(proto="Simple" maxBytes="0")")),
              testing::AllOf(hangs, HasSubstr("above 4 MiB")));
}

// One thread block sends, in the given steps. Another waits for step 1 of those, and then receives.
std::string signalling_schedule(std::initializer_list<const char*> types) {
  ScheduleText text{"allreduce", 2, 1, R"(inplace="1")"};
  for (const int gpu : {0, 1}) {
    text.gpu(gpu, 1);
    text.block(1 - gpu, -1);
    for (int i = 0; const char* type : types) text.step(type, i++ < 2 ? 'i' : 's', 0, 's', 0);
    text.block(-1, 1 - gpu);
    text.step("rrc", 'i', 0, 'i', 0, 0, 1);
  }
  return text.finish();
}

TEST(Msccl, DropsANopAndItsSignal) {
  const auto hangs = testing::AllOf(testing::StartsWith("deadlock"), HasSubstr("drops a nop"));
  EXPECT_THAT(verdict_on(signalling_schedule({"s", "cpy"})), testing::StartsWith("proved"));
  EXPECT_THAT(verdict_on(signalling_schedule({"s", "nop"})), hangs);
  // The send then signals as step 0.
  EXPECT_THAT(verdict_on(signalling_schedule({"nop", "s"})), hangs);
}

TEST(Msccl, RefusesFilesBeyondItsLimits) {
  const std::string plain = swap_schedule(1, 1, R"(proto="LL" nchannels="1")");
  const auto on_channel = [&](const std::string& channel) {
    return edited(edited(plain, R"(chan="0")", channel), R"(chan="0")", channel);
  };
  const auto with_steps = [&](int last, const std::string& rest) {
    std::string steps;
    for (int s = 2; s <= last; ++s)
      steps += fmt::format(R"(<step s="{}" {} hasdep="0"/>)", s, rest);
    return edited(plain, "</tb>", steps + "</tb>");
  };
  const std::string idle = R"(type="nop" depid="-1")";
  const std::vector<std::pair<std::string, std::string>> files{
      {swap_schedule(1, 72), "mine.xml:4: cnt is 72"},
      {with_steps(256, idle), "at most 256 steps"},
      {on_channel(R"(chan="32")"), "chan is 32"},
      {on_channel(R"(chan="1")"), "never connected"},
      {edited(plain, R"(<tb id="0")", R"(<tb id="1")"), "tb 0 is missing"},
      {edited(plain, R"("LL")", R"("ll")"), "proto is 'll'"},
      {edited(plain, "s_chunks", R"(i_chunks="0" s_chunks)"), "i_chunks is 0"},
      {edited(
           with_steps(2, R"(type="nop" depid="0" deps="0")"), "</tb>",
           R"(<step s="3" type="cpy" srcbuf="i" srcoff="0" dstbuf="i" dstoff="0" cnt="1" depid="-1" hasdep="0"/></tb>)"),
       "a dependency of its own"}};
  for (const auto& [text, reason] : files)
    EXPECT_THAT(verdict_on(text),
                testing::AllOf(testing::StartsWith("msccl-limit"), HasSubstr(reason)));
  EXPECT_THAT(verdict_on(swap_schedule(1, 71, R"(maxBytes="65536")")),
              testing::StartsWith("proved"));
  EXPECT_THAT(verdict_on(with_steps(64, idle)),
              testing::AllOf(testing::StartsWith("proved"), HasSubstr("over 64 steps")));
}

// Every GPU gets the vectors of all, and adds them up from its own on, or from that of GPU 0 on.
std::string gathering_schedule(int ranks, bool own_first) {
  ScheduleText text{"allreduce", ranks, 1, R"(inplace="1")"};
  for (int gpu = 0; gpu < ranks; ++gpu) {
    const auto behind = [&](int steps) { return (gpu + ranks - steps) % ranks; };
    text.gpu(gpu, ranks + 1);
    text.block(behind(-1), behind(1));
    text.step("cpy", 'i', 0, 's', gpu);
    text.step("s", 'i', 0, 's', 0);
    for (int i = 1; i < ranks; ++i) text.step(i + 1 < ranks ? "rcs" : "r", 's', 0, 's', behind(i));
    for (int i = 0; i < ranks; ++i)
      text.step(i == 0 ? "cpy" : "re", 's', own_first ? behind(i) : i, 'i', 0, -1, -1, 1,
                /*signals=*/false);
  }
  return text.finish();
}

TEST(Msccl, FusesMoreReductionsThanItHasRoomFor) {
  // The loader ends the first fusion after 16, and no later one.
  EXPECT_THAT(verdict_on(gathering_schedule(33, false)), testing::StartsWith("proved"));
  EXPECT_THAT(verdict_on(gathering_schedule(34, false)), HasSubstr("fuses 17 reductions"));
}

TEST(Schedules, AreSaidToAddInDifferentOrdersOnlyIfTheyDo) {
  // On two ranks the operands only change places, which changes no bit.
  for (const auto& [text, differ] : {std::pair{gathering_schedule(3, true), true},
                                     {gathering_schedule(3, false), false},
                                     {gathering_schedule(2, true), false}}) {
    const std::string verdict = verdict_on(text);
    EXPECT_THAT(verdict, testing::StartsWith("proved"));
    EXPECT_EQ(verdict.find("different orders") != std::string::npos, differ) << verdict;
    EXPECT_EQ(row_for("tutti algorithms allreduce", text).at("same_bits_on_every_rank"), !differ);
    const Json as_phase = row_for(
        "tutti verify allreduce --algorithms hierarchical:allreduce=mine --ranks 2,3 --counts 100",
        text);
    EXPECT_EQ(as_phase.at("verdict"), "proved");
    EXPECT_EQ(as_phase.at("remarks").empty(), !differ);
  }
}

}  // namespace
}  // namespace tutti::test
