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
#include <list>
#include <numeric>
#include <optional>
#include <vector>

#include "algorithms/base/fork_shared.hpp"

namespace tutti::detail {
namespace {

// A worker's reply is its text, and then one of these.
enum class Outcome : char {
  result = 'R',
  input_error = 'I',
  communication_error = 'C',
  out_of_memory = 'M',
  error = 'E'
};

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

class Worker {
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

  std::string result() {
    const int status = reap();
    if (WIFSIGNALED(status)) {
      const bool killed = WTERMSIG(status) == SIGKILL;
      throw WorkerDied(fmt::format("a worker process died: {}{}", strsignal(WTERMSIG(status)),
                                   killed ? " (out of memory?)" : ""),
                       killed);
    }
    if (WEXITSTATUS(status) != 0 || reply_.empty()) {
      throw WorkerDied(
          fmt::format("a worker process exited with status {} and no result", WEXITSTATUS(status)),
          /*lacked_memory=*/false);
    }
    const auto outcome = static_cast<Outcome>(reply_.back());
    reply_.pop_back();
    if (outcome == Outcome::input_error) throw InputError(reply_);
    if (outcome == Outcome::communication_error) throw CommunicationError(reply_);
    if (outcome == Outcome::out_of_memory) throw WorkerDied(reply_, /*lacked_memory=*/true);
    if (outcome != Outcome::result) throw Error(reply_);
    return std::move(reply_);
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

// Returns false after a stop.
bool run_each(std::span<const std::size_t> waiting, unsigned jobs,
              const std::function<std::string(std::size_t)>& work,
              const std::function<void(std::size_t, const std::string&)>& done,
              const StopCheck& stop, const DeathHandler& died) {
  constexpr int milliseconds_between_checks = 100;
  std::list<Worker> workers;
  std::vector<pollfd> pipes;
  while (!waiting.empty() || !workers.empty()) {
    std::vector<WorkerProgress> running;
    for (const Worker& worker : workers) running.push_back({worker.index(), worker.share_done()});
    if (stop && stop(running)) return false;
    for (; !waiting.empty() && workers.size() < jobs; waiting = waiting.subspan(1))
      workers.emplace_back(waiting.front(), work);
    pipes.clear();
    for (const Worker& worker : workers) pipes.push_back({worker.pipe(), POLLIN, 0});
    if (poll(pipes.data(), pipes.size(), milliseconds_between_checks) < 0 && errno != EINTR) {
      throw_system_error("wait for workers");
    }
    auto worker = workers.begin();
    for (const pollfd& pipe : pipes) {
      const auto current = worker++;
      if (pipe.revents == 0 || !current->read_some()) continue;
      std::optional<std::string> result;
      try {
        result = current->result();
      } catch (const WorkerDied& death) {
        died(current->index(), death);
      }
      if (result) done(current->index(), *result);
      workers.erase(current);
    }
  }
  return true;
}

}  // namespace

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

void run_serialised_work(std::size_t count, unsigned jobs,
                         const std::function<std::string(std::size_t)>& work,
                         const std::function<void(std::size_t, const std::string&)>& done,
                         const StopCheck& stop, const DeathHandler& died) {
  std::vector<std::size_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::size_t> to_retry;
  const auto give_up = [&](std::size_t index, const WorkerDied& death) {
    if (!died) throw death;
    died(index, death);
  };
  const auto retry_later = [&](std::size_t index, const WorkerDied& death) {
    if (!death.out_of_memory) return give_up(index, death);
    to_retry.push_back(index);
  };
  if (run_each(all, jobs == 0 ? usable_cores() : jobs, work, done, stop, retry_later))
    run_each(to_retry, 1, work, done, stop, give_up);
}

}  // namespace tutti::detail
