// Messages and background progress in simulated programs.
#include <gmock/gmock.h>

#include <tutti/simulate.hpp>

#include "tests/support/errors.hpp"
#include "tests/support/messages.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

constexpr auto four_hosts = "switch:hosts=4,bandwidth=8Gbps,latency=1us";

TEST(SimulatedMessages, KeepTheirPromises) {
  for (const Rank ranks : {1, 2, 3}) {
    EXPECT_NO_THROW(simulate(Cluster{four_hosts}, {.ranks = ranks}, check_messages,
                             {ranks == 2 ? "thread" : "call"}));
  }
}

TEST(SimulatedMessages, TakeTheirSizeOverTheBandwidth) {
  const auto run = simulate(Cluster{four_hosts}, {.ranks = 2}, [](Communicator& world) {
    std::vector<char> data(10'000'000);
    world.rank() == 0 ? world.send(data, 1) : world.recv(data, 0);
  });
  EXPECT_NEAR(run.seconds.value, 10e-3, 0.2e-3);
}

TEST(SimulatedMessages, ErrorsNameTheRanks) {
  const auto failure_of = [](Rank ranks, auto program) {
    return error_of<CommunicationError>(
        [&] { simulate(Cluster{four_hosts}, {.ranks = ranks}, program); });
  };
  const auto all_receive = [](Communicator& world) {
    int value = 0;
    world.recv(value, world.size() - 1 - world.rank(), 9);
  };
  EXPECT_THAT(failure_of(2, all_receive),
              HasSubstr("rank 1 waits for a message from rank 0 in a message of 1 int32 (tag 9)"));
  EXPECT_THAT(failure_of(1, all_receive), HasSubstr("from itself, which it has not sent"));
  EXPECT_THAT(failure_of(2,
                         [](Communicator& world) {
                           float value = 0;
                           world.rank() == 0 ? world.send(1, 1) : world.recv(value, 0);
                         }),
              HasSubstr("rank 0 has 1 int32, but rank 1 has 1 float32"));
}

TEST(SimulatedMessages, AReceiveUnderWayDoesNotHideAnException) {
  const auto program = [](Communicator& world) {
    int value = 0;
    const Pending in = world.irecv(value, 1 - world.rank());
    throw std::runtime_error("no data file");
  };
  EXPECT_THAT(error_of<Error>([&] { simulate(Cluster{four_hosts}, {.ranks = 2}, program); }),
              HasSubstr("no data file"));
}

// A ring of four takes six steps of 1 ms. Without progress, only the first overlaps.
TEST(SimulatedProgress, HidesAnAllreduceBehindComputation) {
  const auto seconds_with = [](const char* progress) {
    const auto program = [](Communicator& world) {
      std::vector<float> data(1'000'000, 1);
      Pending pending = world.iallreduce(data, sum, {.algorithm = "ring"});
      world.compute({10e-3});
      pending.wait();
      return data.back();
    };
    const auto run = simulate(Cluster{four_hosts}, {}, program, {.progress = progress});
    EXPECT_THAT(run.results, testing::Each(4));
    return run.seconds.value;
  };
  EXPECT_NEAR(seconds_with("thread"), 10e-3, 1e-6);
  EXPECT_NEAR(seconds_with("call"), 15e-3, 0.7e-3);
  EXPECT_THAT(error_of([&] { seconds_with("thraed"); }), HasSubstr("did you mean 'thread'"));
}

}  // namespace
}  // namespace tutti::test
