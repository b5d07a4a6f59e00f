#include "real/mpi/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <tutti/error.hpp>

#include "algorithms/base/threads.hpp"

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
  static const unsigned depth = detail::fork_depth();
  return detail::fork_depth() != depth;
}

std::vector<std::string> gather_texts(MPI_Comm comm, const std::string& own) {
  int size = 0;
  TUTTI_MPI(Comm_size, comm, &size);
  const int length = static_cast<int>(own.size());
  std::vector<int> lengths(size);
  TUTTI_MPI(Allgather, &length, 1, MPI_INT, lengths.data(), 1, MPI_INT, comm);
  std::vector<int> offsets(size);
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
  std::string all(offsets.back() + lengths.back(), '\0');
  TUTTI_MPI(Allgatherv, own.data(), length, MPI_CHAR, all.data(), lengths.data(), offsets.data(),
            MPI_CHAR, comm);
  std::vector<std::string> texts;
  for (int rank = 0; rank < size; ++rank) texts.push_back(all.substr(offsets[rank], lengths[rank]));
  return texts;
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
