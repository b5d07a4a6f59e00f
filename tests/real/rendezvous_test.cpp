// A rendezvous in this process, with real ranks and with visitors that are none.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>
#include <tutti/tutti.hpp>

#include "algorithms/runtime/context.hpp"
#include "real/job/environment.hpp"
#include "real/job/membership.hpp"
#include "real/rendezvous/server.hpp"
#include "tests/real/ranks.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

using real::JobEvent;
using testing::HasSubstr;
using testing::Not;
using Kind = JobEvent::Kind;

real::Descriptor visit(const std::string& text, std::string_view words) {
  const real::Address address = real::Address::resolve(text).front();
  real::Descriptor socket{::socket(address.family(), SOCK_STREAM | SOCK_CLOEXEC, 0)};
  EXPECT_EQ(::connect(socket.get(), address.data(), address.size()), 0) << text;
  ::send(socket.get(), words.data(), words.size(), MSG_NOSIGNAL);
  return socket;
}

std::vector<std::string> ports_of(const RankProcess& rank) {
  std::istringstream lines{
      shell(fmt::format("ss -Hltnp | awk '/pid={},/ {{print $4}}'", rank.id())).out};
  return {std::istream_iterator<std::string>{lines}, {}};
}

class Rendezvous : public testing::Test {
 protected:
  Rendezvous() { serve("127.0.0.1:0"); }

  void serve(const std::string& address) {
    server.emplace(
        real::ServerOptions{address, "open sesame", false, [this](const JobEvent& event) {
                              const std::scoped_lock lock{mutex_};
                              events_.push_back(event);
                            }});
  }

  RankProcess& start(const std::string& script, const Environment& changes) {
    return ranks_.emplace_back(script, with({{"TUTTI_SIZE", "2"},
                                             {"TUTTI_RENDEZVOUS", server->address()},
                                             {"TUTTI_TOKEN", "open sesame"},
                                             {"TUTTI_JOB", "job"},
                                             {"TUTTI_TRANSPORT", "tcp"}},
                                            changes));
  }

  /// Two ranks that have met, and go on once `finish_pair` is called.
  void start_pair() {
    const std::string script = "until " + (folder_.path() / "go").string();
    for (const char* rank : {"0", "1"}) start(script, {{"TUTTI_RANK", rank}});
    for (RankProcess& rank : ranks_) rank.await_output("running");
  }
  std::vector<Outcome> finish_pair() {
    folder_.write("go", "");
    return {ranks_[0].wait(), ranks_[1].wait()};
  }

  std::multiset<std::string> events(Kind kind) {
    server->wait_until_idle();
    const std::scoped_lock lock{mutex_};
    std::multiset<std::string> texts;
    for (const JobEvent& event : events_) {
      if (event.kind == kind)
        texts.insert(fmt::format("{} {} {}", event.job, event.rank, event.text));
    }
    return texts;
  }

  TemporaryFolder folder_;
  std::mutex mutex_;
  std::vector<JobEvent> events_;
  std::optional<real::RendezvousServer> server;
  std::deque<RankProcess> ranks_;
};

// Otherwise a link to a clone of this machine would count as local, and go unencrypted.
TEST(Address, OfAnotherHostIsNotHereEvenWhereAnyAddressCanBeBound) {
  const pid_t child = fork();
  if (child == 0) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0 ||
        !(std::ofstream{"/proc/sys/net/ipv4/ip_nonlocal_bind"} << 1 << std::flush)) {
      _exit(77);
    }
    _exit(real::Address::resolve("192.0.2.1:0").front().is_here() ? 1 : 0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  if (WEXITSTATUS(status) == 77) GTEST_SKIP() << "no network namespaces here";
  EXPECT_EQ(status, 0);
}

TEST_F(Rendezvous, KeepsJobsApartAndGathersTheirLogs) {
  for (const char* rank : {"0", "1"}) {
    start("count 5 + log one", {{"TUTTI_RANK", rank}, {"TUTTI_JOB", "a"}});
    start("count 9 + log two", {{"TUTTI_RANK", rank}, {"TUTTI_JOB", "b"}});
  }
  for (RankProcess& rank : ranks_) expect_all_ok({rank.wait()});
  EXPECT_THAT(events(Kind::log), testing::ElementsAre("a 0 one", "a 1 one", "b 0 two", "b 1 two"));
  EXPECT_EQ(events(Kind::finished).size(), 2);
}

TEST_F(Rendezvous, GivesWorkersOfOneHostNeighbouringRanks) {
  for (const char* host : {"b", "a", "b", "a"}) {
    start("count + place", {{"TUTTI_SIZE", "4"}, {"TUTTI_LOCATION", host}});
  }
  std::set<std::string> places;
  for (RankProcess& rank : ranks_) places.insert(rank.wait().out);
  EXPECT_THAT(places, testing::ElementsAre("rank 0 of 4 in 0/2\nok\n", "rank 1 of 4 in 0/2\nok\n",
                                           "rank 2 of 4 in 1/2\nok\n", "rank 3 of 4 in 1/2\nok\n"));
}

TEST_F(Rendezvous, RefusesNewcomersAndGoesOn) {
  start_pair();
  const auto refusal = [&](const Environment& changes) {
    return start("count", changes).wait().err;
  };
  EXPECT_THAT(refusal({{"TUTTI_RANK", "1"}}), HasSubstr("rank 1 is taken"));
  EXPECT_THAT(refusal({{"TUTTI_RANK", "0"}}), HasSubstr("rank 0 is taken"));
  EXPECT_THAT(refusal({}), HasSubstr("the job has all its 2 ranks"));
  EXPECT_THAT(refusal({{"TUTTI_RANK", "2"}, {"TUTTI_SIZE", "3"}}), HasSubstr("has 2 ranks, not 3"));
  EXPECT_THAT(refusal({{"TUTTI_TOKEN", "open barley"}}), HasSubstr("another token"));
  EXPECT_THAT(refusal({{"TUTTI_TOKEN", ""}}), HasSubstr("another token"));
  expect_all_ok(finish_pair());
  EXPECT_EQ(events(Kind::refused).size(), 6);
}

TEST_F(Rendezvous, ALocalJobListensOnLoopbackAndIgnoresStrangers) {
  const real::Descriptor early_and_silent = visit(server->address(), "");
  start_pair();
  std::vector<std::string> ports = ports_of(ranks_[1]);
  ASSERT_THAT(ports, testing::ElementsAre(testing::StartsWith("127.0.0.1:")));
  ports.push_back(server->address());
  std::vector<real::Descriptor> visitors;
  for (const std::string& port : ports) {
    visit(port, "");
    visitors.push_back(visit(port, ""));
    visitors.push_back(visit(port, "GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n"));
    // The start of a TLS handshake, and then nonsense.
    visitors.push_back(visit(port, "\x16\x03\x01" + std::string(300, '\x01')));
  }
  expect_all_ok(finish_pair());
}

TEST_F(Rendezvous, ARankNeitherSendsTheTokenNorBelievesAServerWithoutIt) {
  const real::Descriptor listener =
      real::listen_on(real::Address::resolve("127.0.0.1:0").front(), false);
  RankProcess& rank = start(
      "count",
      {{"TUTTI_RANK", "1"}, {"TUTTI_RENDEZVOUS", real::Address::near_end(listener.get()).text()}});
  pollfd arrival{listener.get(), POLLIN, 0};
  ASSERT_EQ(poll(&arrival, 1, 300'000), 1);
  const real::Descriptor socket{accept(listener.get(), nullptr, nullptr)};
  // An echo gives the rank its own proof.
  std::string heard;
  for (char byte = 0; read(socket.get(), &byte, 1) == 1; heard += byte) {
    ::send(socket.get(), &byte, 1, MSG_NOSIGNAL);
  }
  EXPECT_THAT(heard, testing::AllOf(testing::StartsWith("\x16\x03"), Not(HasSubstr("sesame")),
                                    Not(HasSubstr("job"))));
  EXPECT_THAT(rank.wait().err, HasSubstr("some other program"));
}

TEST_F(Rendezvous, RanksFailWhenItEnds) {
  start_pair();
  server.reset();
  for (const Outcome& rank : finish_pair()) EXPECT_THAT(rank.err, HasSubstr("lost the rendezvous"));
}

TEST_F(Rendezvous, TellsLateRanksOfOneThatExited) {
  server->rank_exited("job", 1, "exited with status 3");
  EXPECT_THAT(start("count", {{"TUTTI_RANK", "0"}}).wait().err,
              HasSubstr("rank 1 exited with status 3 before it joined"));
}

TEST_F(Rendezvous, WorksOverIPv6) {
  if (!real::Address::resolve("[::1]:0").front().is_here()) GTEST_SKIP() << "IPv6 is off";
  serve("[::1]:0");
  start_pair();
  EXPECT_THAT(ports_of(ranks_[1]), testing::ElementsAre(testing::StartsWith("[::1]:")));
  expect_all_ok(finish_pair());
}

TEST(RendezvousServer, NeedsATokenBeyondLoopback) {
  EXPECT_THAT(error_of([] { real::RendezvousServer{{.address = ":0"}}; }),
              HasSubstr("TUTTI_TOKEN"));
}

/// A rendezvous without a token in this process, at each kind of address within a host.
class OtherUser : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (RankProcess("", {{"RUN_AS_USER", other}}).wait().status != 0)
      GTEST_SKIP() << "this process cannot become another user";
    if (!real::Address::resolve(address).front().is_here()) GTEST_SKIP() << "IPv6 is off";
  }

  static Environment rank_at(const real::RendezvousServer& server, const char* rank) {
    return {{"TUTTI_SIZE", "2"}, {"TUTTI_RANK", rank}, {"TUTTI_RENDEZVOUS", server.address()}};
  }

  const std::string other = "54321";
  const std::string address =
      GetParam() == "@" ? "@tutti-test-" + real::random_token() : GetParam();
};

INSTANTIATE_TEST_SUITE_P(Every, OtherUser, testing::Values("@", "127.0.0.1:0", "[::1]:0"));

TEST_P(OtherUser, CannotJoinAJobWithoutAToken) {
  const real::RendezvousServer server{{.address = address}};
  RankProcess first{"count", rank_at(server, "0")};
  const Environment stranger = with(rank_at(server, "1"), {{"RUN_AS_USER", other}});
  EXPECT_THAT(RankProcess("count", stranger).wait().err, HasSubstr("belongs to another user"));
  // This one makes no check of its own, so the refusal is the server's.
  EXPECT_THAT(RankProcess("count", with(stranger, {{"TUTTI_INSECURE", "1"}})).wait().err,
              HasSubstr("refused by the rendezvous"));
  RankProcess second{"count", rank_at(server, "1")};
  expect_all_ok({first.wait(), second.wait()});
}

TEST_P(OtherUser, DoesNotJoinARendezvousThatWouldTakeAnybody) {
  const real::RendezvousServer server{{.address = address, .insecure = true}};
  EXPECT_THAT(RankProcess("count", with(rank_at(server, "1"), {{"RUN_AS_USER", other}})).wait().err,
              HasSubstr("belongs to another user"));
}

TEST_P(OtherUser, JoinsWithTheToken) {
  const real::RendezvousServer server{{.address = address, .token = "shared"}};
  RankProcess first{"count", with(rank_at(server, "0"), {{"TUTTI_TOKEN", "shared"}})};
  RankProcess second{
      "count", with(rank_at(server, "1"), {{"TUTTI_TOKEN", "shared"}, {"RUN_AS_USER", other}})};
  expect_all_ok({first.wait(), second.wait()});
}

TEST(Connect, CanBeInterruptedWhereverItWaits) {
  const real::Descriptor silent =
      real::listen_on(real::Address::resolve("127.0.0.1:0").front(), false);
  const std::string nobody = "@tutti-test-" + real::random_token();
  const std::vector<std::pair<Rank, std::string>> waits{
      {1, nobody}, {0, nobody}, {1, real::Address::near_end(silent.get()).text()}};
  for (const auto& wait : waits) {
    int asked = 0;
    const detail::Interruptible later{[&] { return ++asked > 6; }};
    EXPECT_THAT(
        [&] {
          connect(
              {.rank = wait.first, .size = 2, .rendezvous = wait.second, .timeout = Seconds{3600}});
        },
        testing::ThrowsMessage<CommunicationError>(HasSubstr("interrupted")));
  }
}

// A rank that is slow to leave then looks for a successor, among ranks that it cannot reach.
TEST(Connect, ARankOutlivesAServingRankThatItsTransportCannotReach) {
  const Environment job = job_of(2, {{"TUTTI_TRANSPORT", "shm"}});
  RankProcess first{"count", with(job, {{"TUTTI_RANK", "0"}, {"TUTTI_LOCATION", "here"}})};
  real::Membership second{real::read_settings({.rank = 1,
                                               .size = 2,
                                               .rendezvous = job.at("TUTTI_RENDEZVOUS"),
                                               .transport = "shm",
                                               .location = "there"})};
  EXPECT_THAT(first.wait().err, HasSubstr("transport shm cannot link"));
  while (second.rendezvous().is_connected())
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  second.leave({});
}

TEST(Connect, JobsThatAreOverLeaveNoFilesOpen) {
  const auto open_files_after = [](int jobs) {
    for (int job = 0; job < jobs; ++job)
      connect({.rank = 0, .size = 1, .rendezvous = "@tutti-test-" + real::random_token()})
          .barrier();
    return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
  };
  // The servers of the last job or two may still be there, each with four files.
  const auto before = open_files_after(2);
  EXPECT_LE(open_files_after(30), before + 8);
}

TEST(Connect, ARankMayLeaveWithAReceiveThatNothingMatches) {
  const std::string address = "@tutti-test-" + real::random_token();
  const auto be_rank = [&](Rank rank) {
    const Communicator world =
        connect({.rank = rank, .size = 2, .rendezvous = address, .progress = "thread"});
    int value = 0;
    if (rank == 0) {
      world.recv(value, 1);
      EXPECT_EQ(value, 5);
      return;
    }
    Pending unmatched = world.irecv(value, 0);
    world.send(5, 0);
    detail::Endpoint& endpoint = world.context()->session().endpoint();
    endpoint.run_alone([&] { endpoint.leave(); });
    unmatched.cancel();
  };
  const std::jthread other{be_rank, 1};
  be_rank(0);
}

TEST(Connect, ThreadsMayBeRanksAndMayJoinAgain) {
  const std::string address = "@tutti-test-" + real::random_token();
  const auto be_rank = [&](Rank rank) {
    for (int run = 1; run <= 3; ++run) {
      const Communicator world = connect({.rank = rank, .size = 3, .rendezvous = address});
      int total = run * rank;
      world.allreduce(total, sum);
      EXPECT_EQ(total, run * 3);
    }
  };
  const std::jthread first{be_rank, 1};
  const std::jthread second{be_rank, 2};
  be_rank(0);
}

}  // namespace
}  // namespace tutti::test
