#include "tests/real/ranks.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <deque>
#include <thread>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "real/net/handshake.hpp"

namespace tutti::test {
namespace {

using namespace std::chrono_literals;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

template <class Condition>
bool within_five_minutes(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + 5min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

}  // namespace

Environment with(Environment base, const Environment& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

RankProcess::RankProcess(const std::string& arguments, const Environment& environment) {
  std::vector<std::string> words{program("test-rank").string()};
  for (const std::string_view word : detail::split(arguments, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(name + "=" + value);
  for (const char* name : {"ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS", "LD_LIBRARY_PATH"}) {
    if (const char* value = std::getenv(name)) variables.push_back(std::string{name} + "=" + value);
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 1, folder_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, 2, folder_.write("err", "").c_str(), O_WRONLY, 0);
  const int error = posix_spawn(&id_, words[0].c_str(), &files, nullptr, pointers_to(words).data(),
                                pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error{error, std::generic_category(), words[0]};
}

RankProcess::~RankProcess() {
  if (has_ended()) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool RankProcess::has_ended() {
  int status = 0;
  if (status_ < 0 && waitpid(id_, &status, WNOHANG) == id_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_ >= 0;
}

std::string RankProcess::output(const char* name) const {
  return detail::read_text_file(folder_.path() / name);
}

std::string RankProcess::await_output(const std::string& text) {
  within_five_minutes([&] { return has_ended() || output("out").find(text) != std::string::npos; });
  return output("out");
}

Outcome RankProcess::wait() {
  const bool ended = within_five_minutes([this] { return has_ended(); });
  return {ended ? status_ : 124, output("out"), output("err")};
}

Environment job_of(int ranks, const Environment& more) {
  return with({{"TUTTI_SIZE", std::to_string(ranks)},
               {"TUTTI_RENDEZVOUS", "@tutti-test-" + real::random_token()}},
              more);
}

Environment rank_over(const std::string& transport, int rank) {
  static constexpr std::array hosts{"left.a", "right.c", "left.a", "left.b", "right.c", "left.a"};
  if (const std::size_t end = transport.find("_thread"); end != std::string::npos)
    return with(rank_over(transport.substr(0, end), rank), {{"TUTTI_PROGRESS", "thread"}});
  const Environment place{{"TUTTI_RANK", std::to_string(rank)}};
  if (transport == "mixed") return with(place, {{"TUTTI_LOCATION", hosts.at(rank % hosts.size())}});
  return with(place, {{"TUTTI_TRANSPORT", transport}});
}

std::vector<Outcome> run_job(int ranks, const std::string& transport, const std::string& arguments,
                             const Environment& more) {
  const Environment job = job_of(ranks, more);
  std::deque<RankProcess> processes;
  for (int rank = 0; rank < ranks; ++rank) {
    processes.emplace_back(arguments, with(job, rank_over(transport, rank)));
  }
  std::vector<Outcome> outcomes;
  for (RankProcess& process : processes) outcomes.push_back(process.wait());
  return outcomes;
}

void expect_all_ok(const std::vector<Outcome>& outcomes) {
  for (const Outcome& outcome : outcomes) {
    EXPECT_TRUE(outcome.status == 0 && outcome.out.ends_with("ok\n"))
        << "rank " << &outcome - outcomes.data() << " of " << outcomes.size() << ": status "
        << outcome.status << ": " << outcome.err;
  }
}

}  // namespace tutti::test
