#include "algorithms/base/threads.hpp"

#include <pthread.h>

#include <csignal>

namespace tutti::detail {
namespace {

unsigned forks_since_start = 0;
[[maybe_unused]] const int counts_forks =
    pthread_atfork(nullptr, nullptr, [] { ++forks_since_start; });

}  // namespace

std::thread start_helper_thread(std::function<void()> body) {
  struct RestoreMask {
    sigset_t before{};
    ~RestoreMask() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } mask;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask.before);
  return std::thread{std::move(body)};
}

unsigned fork_depth() { return forks_since_start; }

}  // namespace tutti::detail
