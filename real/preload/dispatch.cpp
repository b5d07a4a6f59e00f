#include "real/preload/dispatch.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>

#include "algorithms/base/text.hpp"
#include "real/job/environment.hpp"
#include "real/mpi/connect.hpp"

namespace tutti::preload {
namespace {

// A twin takes one of MPI's communicators, of which MPICH has about 2,000.
constexpr int max_twins = 256;

std::atomic<int> twins;
std::atomic<bool> retired;
std::atomic<std::uint64_t> handled_calls;
std::atomic<std::uint64_t> forwarded_calls;

// Handles of another MPI mean nothing to this one, so not even forwarding would work.
void require_same_mpi() {
  static const bool same = dlsym(RTLD_DEFAULT, "PMPI_Init") == mpi::find_symbol("PMPI_Init");
  if (same) return;
  fmt::print(stderr, "tutti: libtutti-mpi.so was built for another MPI than this program uses\n");
  std::fflush(nullptr);
  std::_Exit(1);
}

int create_key() {
  const auto on_delete = [](MPI_Comm /*comm*/, int /*key*/, void* twin, void* /*extra*/) {
    if (twin != nullptr) --twins;
    delete static_cast<BasicCommunicator*>(twin);
    return MPI_SUCCESS;
  };
  int key = 0;
  TUTTI_MPI(Comm_create_keyval, mpi::never_copy, on_delete, &key, nullptr);
  return key;
}

BasicCommunicator* make_twin(MPI_Comm comm) {
  int is_inter = 0;
  TUTTI_MPI(Comm_test_inter, comm, &is_inter);
  if (is_inter != 0) return nullptr;
  // A twin needs MPI_COMM_WORLD and MPI_COMM_SELF, which a program with only sessions lacks.
  int has_world = 0;
  TUTTI_MPI(Initialized, &has_world);
  int most = has_world != 0 ? twins.load() : max_twins;
  TUTTI_MPI(Allreduce, MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, comm);
  if (most >= max_twins) return nullptr;
  ++twins;
  static const real::Settings settings = real::read_settings_within_mpi();
  // Applications count on MPI_Comm_free not to wait for other ranks.
  return new BasicCommunicator{mpi::wrap(comm, settings, mpi::Watch::off)};
}

}  // namespace

const BasicCommunicator* twin_of(MPI_Comm comm) {
  require_same_mpi();
  if (retired || comm == MPI_COMM_NULL || comm == MPI_COMM_SELF) return nullptr;
  static const int key = create_key();
  BasicCommunicator* twin = nullptr;
  int found = 0;
  TUTTI_MPI(Comm_get_attr, comm, key, static_cast<void*>(&twin), &found);
  if (found != 0) return twin;
  twin = make_twin(comm);
  TUTTI_MPI(Comm_set_attr, comm, key, twin);
  return twin;
}

void count_call(bool handled) {
  require_same_mpi();
  (handled ? handled_calls : forwarded_calls).fetch_add(1, std::memory_order_relaxed);
}

void retire() {
  require_same_mpi();
  if (retired.exchange(true)) return;
  const char* level = std::getenv("TUTTI_LOG");
  if (level == nullptr || detail::to_lower(level) != "summary") return;
  int rank = 0;
  TUTTI_PMPI(Comm_rank)(MPI_COMM_WORLD, &rank);
  fmt::print(stderr, "tutti: rank {}: handled={} forwarded={}\n", rank, handled_calls.load(),
             forwarded_calls.load());
}

}  // namespace tutti::preload
