#include "algorithms/base/threads.hpp"

#include <pthread.h>

#include <csignal>

namespace tutti::detail {

std::thread start_helper_thread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread{std::move(body)};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

namespace {

unsigned forks_since_start = 0;
[[maybe_unused]] const int counts_forks =
    pthread_atfork(nullptr, nullptr, [] { ++forks_since_start; });

}  // namespace

unsigned fork_depth() { return forks_since_start; }

}  // namespace tutti::detail
