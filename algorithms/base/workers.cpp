#include "algorithms/base/workers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>

#include "algorithms/base/dispatcher.hpp"
#include "algorithms/base/fork_shared.hpp"

namespace tutti::detail {
namespace {

// A worker's reply is its text, and then one of these.
using Outcome = WorkerReply::Outcome;

int reply_pipe = -1;
std::atomic<double>* own_progress = nullptr;

[[noreturn]] void reply_and_exit(std::string text, Outcome outcome) {
  std::cout.flush();
  std::fflush(nullptr);
  text += static_cast<char>(outcome);
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(reply_pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
  _exit(0);
}

[[noreturn]] void throw_system_error(std::string_view doing) {
  throw Error(fmt::format("cannot {}: {}", doing, std::strerror(errno)));
}

}  // namespace

class WorkerPool::Worker {
 public:
  Worker(std::size_t index, const std::function<std::string(std::size_t)>& work) : index_(index) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe for a worker");
    // Otherwise the worker would print the parent's buffered output again.
    std::cout.flush();
    std::fflush(nullptr);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) serve(parent, ends, work);
    close(ends[1]);
    pipe_ = ends[0];
    if (pid_ < 0) {
      close(pipe_);
      throw_system_error("start a worker");
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      reap();
    }
    close(pipe_);
  }

  std::size_t index() const { return index_; }
  int pipe() const { return pipe_; }
  double share_done() const { return progress_.get(); }

  /// Takes what has arrived, and says whether that was all.
  bool read_some() {
    std::array<char, 65536> block;
    const ssize_t length = read(pipe_, block.data(), block.size());
    if (length < 0 && errno != EINTR) throw_system_error("read from a worker");
    if (length > 0) reply_.append(block.data(), static_cast<std::size_t>(length));
    return length == 0;
  }

  WorkerReply reply() {
    const int status = reap();
    if (WIFSIGNALED(status)) {
      const bool killed = WTERMSIG(status) == SIGKILL;
      return {index_, killed ? Outcome::out_of_memory : Outcome::died,
              fmt::format("a worker process died: {}{}", strsignal(WTERMSIG(status)),
                          killed ? " (out of memory?)" : "")};
    }
    if (WEXITSTATUS(status) != 0 || reply_.empty()) {
      return {
          index_, Outcome::died,
          fmt::format("a worker process exited with status {} and no result", WEXITSTATUS(status))};
    }
    const auto outcome = static_cast<Outcome>(reply_.back());
    reply_.pop_back();
    return {index_, outcome, std::move(reply_)};
  }

 private:
  [[noreturn]] void serve(pid_t parent, std::array<int, 2> ends,
                          const std::function<std::string(std::size_t)>& work) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    // Ctrl-C reaches the whole process group, and the parent decides what it means.
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, nullptr);
    close(ends[0]);
    reply_pipe = ends[1];
    own_progress = &progress_.get();
    try {
      reply_and_exit(work(index_), Outcome::result);
    } catch (...) {
      fail_worker();
    }
  }

  int reap() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = -1;
    return status;
  }

  std::size_t index_;
  ForkShared<std::atomic<double>> progress_;
  pid_t pid_ = -1;
  int pipe_ = -1;
  std::string reply_;
};

WorkerPool::WorkerPool(const Batch& batch) : batch_(batch) {}
WorkerPool::~WorkerPool() = default;

std::size_t WorkerPool::size() const { return workers_.size(); }

void WorkerPool::start(std::size_t index) { workers_.emplace_back(index, batch_.work); }

std::vector<WorkerProgress> WorkerPool::progress() const {
  std::vector<WorkerProgress> running;
  for (const Worker& worker : workers_) running.push_back({worker.index(), worker.share_done()});
  return running;
}

std::vector<WorkerReply> WorkerPool::wait(Seconds time) {
  std::vector<pollfd> pipes;
  for (const Worker& worker : workers_) pipes.push_back({worker.pipe(), POLLIN, 0});
  if (poll(pipes.data(), pipes.size(), static_cast<int>(1000 * time.value)) < 0 && errno != EINTR)
    throw_system_error("wait for workers");
  std::vector<WorkerReply> replies;
  auto worker = workers_.begin();
  for (const pollfd& pipe : pipes) {
    const auto current = worker++;
    if (pipe.revents == 0 || !current->read_some()) continue;
    replies.push_back(current->reply());
    workers_.erase(current);
  }
  return replies;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void report_progress(double share) {
  if (own_progress != nullptr) *own_progress = share;
}

void fail_worker() {
  try {
    throw;
  } catch (const InputError& error) {
    reply_and_exit(error.what(), Outcome::input_error);
  } catch (const CommunicationError& error) {
    reply_and_exit(error.what(), Outcome::communication_error);
  } catch (const std::bad_alloc&) {
    reply_and_exit("a worker process ran out of memory", Outcome::out_of_memory);
  } catch (const std::exception& error) {
    reply_and_exit(error.what(), Outcome::error);
  } catch (...) {
    reply_and_exit("a worker process threw something that is not a std::exception", Outcome::error);
  }
}

}  // namespace tutti::detail
