#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <tutti/tutti.hpp>

#include "tests/real/rank/scripts.hpp"

namespace tutti::test {
namespace {

using namespace std::chrono_literals;

void connect_again(const BasicCommunicator& world, const std::string& /*argument*/) {
  const Communicator second = connect();
  expect(second.size() == world.size() && second.rank() == world.rank());
  barrier(second);
  barrier(world);
}

void call_in_child(const BasicCommunicator& world, const std::string& /*argument*/) {
  barrier(world);
  const pid_t child = fork();
  if (child == 0) {
    try {
      barrier(world);
    } catch (const CommunicationError& error) {
      _exit(std::string{error.what()}.find("forked child") != std::string::npos ? 0 : 2);
    }
    _exit(1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  expect(status == 0, "the child's call is refused");
  barrier(world);
}

/// The last rank dies, and its child stays until rank 0 has ended.
void die_with_a_child(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator world{basic.context()};
  const pid_t first = world.allgather(getpid()).front();
  barrier(world);
  if (world.rank() == world.size() - 1) {
    if (fork() != 0) std::raise(SIGKILL);
    while (kill(first, 0) == 0) std::this_thread::sleep_for(20ms);
    _exit(0);
  }
  while (true) barrier(world);
}

/// The root broadcasts, with a message to it still unread, and ends without leaving the job. The
/// argument is `ROOT,BYTES`. The pauses only make it likely that the root ends first.
void broadcast_and_vanish(const BasicCommunicator& basic, const std::string& argument) {
  const Communicator world{basic.context()};
  const Rank root = std::stoi(argument);
  world.barrier();
  if (world.rank() == (root + 1) % world.size()) world.send(0, root);
  std::vector<char> data(std::stoul(argument.substr(argument.find(',') + 1)),
                         world.rank() == root ? 'x' : ' ');
  std::this_thread::sleep_for(world.rank() == root ? 100ms : 600ms);
  world.broadcast(data, root, {.algorithm = "binomial"});
  expect(data == std::vector<char>(data.size(), 'x'), "the root's data");
  fmt::print("ok\n");
  _exit(0);
}

/// The rank that is named ends without leaving the job, before it has any link.
void vanish_at_once(const BasicCommunicator& world, const std::string& rank) {
  if (world.rank() == std::stoi(rank)) _exit(0);
  barrier(world);
}

/// The rank that is named may open two more files.
void run_out_of_files(const BasicCommunicator& basic, const std::string& victim) {
  const Communicator world{basic.context()};
  if (world.rank() == std::stoi(victim)) {
    const int next = dup(0);
    close(next);
    const rlimit limit{static_cast<rlim_t>(next) + 2, static_cast<rlim_t>(next) + 2};
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  std::this_thread::sleep_for(200ms);
  std::vector<int> blocks(world.size());
  std::vector<int> received(blocks.size());
  world.alltoall(blocks, received, {.algorithm = "direct"});
  barrier(world);
}

struct Unreadable {
  std::string text;
  template <class Archive>
  void save(Archive& archive) const {
    archive(text);
  }
  template <class Archive>
  void load(Archive& /*archive*/) {
    throw std::runtime_error("it cannot be read");
  }
};

void drop_a_failing_call(const BasicCommunicator& basic, const std::string& /*argument*/) {
  const Communicator world{basic.context()};
  Unreadable object;
  {
    const Pending dropped = world.ibroadcast(object, 0);
  }
  barrier(world);
}

}  // namespace

Scripts habits_of_processes() {
  return {{"again", connect_again},           {"child", call_in_child},
          {"orphan", die_with_a_child},       {"vanish", broadcast_and_vanish},
          {"absent", vanish_at_once},         {"files", run_out_of_files},
          {"unreadable", drop_a_failing_call}};
}

}  // namespace tutti::test
