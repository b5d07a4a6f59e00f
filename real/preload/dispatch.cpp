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
/// Grows when a twin is freed or all retire: MPI may give a freed handle to another communicator.
std::atomic<std::uint64_t> era = 1;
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
    ++era;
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
  static const real::Settings settings = [] {
    real::Settings read = real::read_settings_within_mpi();
    read.progress = detail::Progress::call;  // every call blocks
    return read;
  }();
  return new BasicCommunicator{mpi::wrap(comm, settings, mpi::Purpose::preload)};
}

[[gnu::noinline]] const BasicCommunicator* look_up_twin(MPI_Comm comm) {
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

bool wants_summary() {
  static const bool wanted =
      detail::to_lower(detail::variable("TUTTI_LOG").value_or("")) == "summary";
  return wanted;
}

}  // namespace

const BasicCommunicator* twin_of(MPI_Comm comm) {
  constinit static thread_local struct {
    MPI_Comm comm;
    const BasicCommunicator* twin;
    std::uint64_t era;
  } last{};
  const std::uint64_t now = era;
  if (last.comm != comm || last.era != now) last = {comm, look_up_twin(comm), now};
  return last.twin;
}

void count_call(bool handled) {
  if (!handled) require_same_mpi();
  if (!wants_summary()) return;
  (handled ? handled_calls : forwarded_calls).fetch_add(1, std::memory_order_relaxed);
}

void retire() {
  require_same_mpi();
  if (retired.exchange(true)) return;
  ++era;
  if (!wants_summary()) return;
  int rank = 0;
  TUTTI_PMPI(Comm_rank)(MPI_COMM_WORLD, &rank);
  fmt::print(stderr, "tutti: rank {}: handled={} forwarded={}\n", rank, handled_calls.load(),
             forwarded_calls.load());
}

}  // namespace tutti::preload
