#include "real/mpi/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <tutti/error.hpp>

namespace tutti::mpi {
namespace {

// A search from this handle covers this library and those that it was linked with.
void* open_own_library() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&open_own_library), &info);
  return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

void* find_symbol(const char* name) {
  static void* const library = open_own_library();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw Error(fmt::format("the MPI library has no {}", name));
  return symbol;
}

void throw_failure(std::string_view function, int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  TUTTI_PMPI(Error_string)(code, text.data(), &length);
  throw CommunicationError(fmt::format("{} failed: {}", function, text.data()));
}

bool is_forked_child() {
  static bool forked = false;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return forked;
}

void abort_job(int status, std::string_view reason) {
  if (!reason.empty()) fmt::print(stderr, "tutti: {}\n", reason);
  std::fflush(nullptr);
  // MPICH's launcher drops the output that it has not read when the abort reaches it.
  std::this_thread::sleep_for(std::chrono::milliseconds{200});
  TUTTI_PMPI(Abort)(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace tutti::mpi
