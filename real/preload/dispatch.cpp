#include "real/preload/dispatch.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "real/job/environment.hpp"
#include "real/mpi/connect.hpp"
#include "real/preload/datatype.hpp"
#include "real/preload/gpu_memory.hpp"

namespace tutti::preload {
namespace {

// A counterpart takes one of MPI's communicators, of which MPICH has about 2,000.
constexpr int max_counterparts = 256;

std::atomic<int> counterparts;
std::atomic<bool> retired;
/// Grows when a counterpart is freed or all retire: MPI may give a freed handle to another
/// communicator.
std::atomic<std::uint64_t> generation = 1;
std::atomic<std::uint64_t> handled_calls;
std::atomic<std::uint64_t> forwarded_calls;

int create_key() {
  const auto on_delete = [](MPI_Comm /*comm*/, int /*key*/, void* counterpart, void* /*extra*/) {
    ++generation;
    if (counterpart != nullptr) --counterparts;
    delete static_cast<Counterpart*>(counterpart);
    return MPI_SUCCESS;
  };
  int key = 0;
  TUTTI_MPI(Comm_create_keyval, mpi::never_copy, on_delete, &key, nullptr);
  return key;
}

Counterpart* make_counterpart(MPI_Comm comm) {
  int is_inter = 0;
  TUTTI_MPI(Comm_test_inter, comm, &is_inter);
  if (is_inter != 0) return nullptr;
  // A counterpart needs MPI_COMM_WORLD and MPI_COMM_SELF, which a program with only sessions lacks.
  int has_world = 0;
  TUTTI_MPI(Initialized, &has_world);
  std::array<int, 2> most{has_world != 0 ? counterparts.load() : max_counterparts,
                          may_have_gpu() ? 1 : 0};
  TUTTI_MPI(Allreduce, MPI_IN_PLACE, most.data(), 2, MPI_INT, MPI_MAX, comm);
  const auto [in_use, with_gpu] = most;
  if (in_use >= max_counterparts) return nullptr;
  ++counterparts;
  return new Counterpart{mpi::wrap(comm, settings(), mpi::Purpose::preload), with_gpu != 0};
}

[[gnu::noinline]] const Counterpart* look_up_counterpart(MPI_Comm comm) {
  require_same_mpi();
  if (retired || comm == MPI_COMM_NULL || comm == MPI_COMM_SELF) return nullptr;
  static const int key = create_key();
  Counterpart* counterpart = nullptr;
  int found = 0;
  TUTTI_MPI(Comm_get_attr, comm, key, static_cast<void*>(&counterpart), &found);
  if (found != 0) return counterpart;
  counterpart = make_counterpart(comm);
  TUTTI_MPI(Comm_set_attr, comm, key, counterpart);
  return counterpart;
}

detail::LogLevel level() {
  static const detail::LogLevel level = [] {
    try {
      return detail::log_level();
    } catch (const InputError& error) {
      mpi::abort_job(1, error.what());
    }
  }();
  return level;
}

// `rank 3: `, or nothing where the program has no MPI_COMM_WORLD.
std::string own_rank_as_prefix() {
  int has_world = 0;
  int rank = 0;
  TUTTI_PMPI(Initialized)(&has_world);
  if (has_world == 0) return "";
  TUTTI_PMPI(Comm_rank)(MPI_COMM_WORLD, &rank);
  return fmt::format("rank {}: ", rank);
}

bool lies_in_gpu(const Side& side) {
  if (side.items == MPI_IN_PLACE) return false;
  const auto filled = std::ranges::find_if(side.counts, [](MPI_Count count) { return count > 0; });
  const Datatype type = Datatype::of(side.type);
  if (type.size() == 0 || (side.count == 0 && filled == side.counts.end())) return false;
  MPI_Aint first = 0;
  MPI_Aint span = 0;
  TUTTI_MPI(Type_get_true_extent, side.type, &first, &span);
  if (!side.counts.empty())
    first += side.displacements[filled - side.counts.begin()] * type.extent();
  return may_be_gpu_memory(displaced(side.items, first));
}

}  // namespace

// Handles of another MPI mean nothing to this one, so not even forwarding would work.
void require_same_mpi() {
  static const bool same =
      dlsym(RTLD_DEFAULT, "PMPI_Initialized") == mpi::find_symbol("PMPI_Initialized");
  if (same) return;
  fmt::print(stderr, "tutti: libtutti-mpi.so was built for another MPI than this program uses\n");
  std::fflush(nullptr);
  std::_Exit(1);
}

const real::Settings& settings() {
  static const real::Settings settings = [] {
    real::Settings read = real::read_settings_within_mpi();
    read.progress = detail::Progress::call;  // every call blocks
    return read;
  }();
  return settings;
}

bool any_rank_uses_gpu(Ranks ranks, std::initializer_list<Side> sides) {
  static const Element any = element_of(Type::uint8, Op::logical_or);
  std::uint8_t uses = may_have_gpu() && std::ranges::any_of(sides, lies_in_gpu) ? 1 : 0;
  ranks.run({Collective::allreduce, any, 1, nullptr, &uses});
  return uses != 0;
}

const Counterpart* counterpart_of(MPI_Comm comm) {
  constinit static thread_local struct {
    MPI_Comm comm;
    const Counterpart* counterpart;
    std::uint64_t generation;
  } last{};
  const std::uint64_t now = generation;
  if (last.comm != comm || last.generation != now) last = {comm, look_up_counterpart(comm), now};
  return last.counterpart;
}

void count_call(const char* name, bool handled) {
  if (!handled) require_same_mpi();
  if (level() == detail::LogLevel::quiet) return;
  if (!handled && !retired && level() == detail::LogLevel::debug)
    fmt::print(stderr, "tutti: {}{} goes to MPI\n", own_rank_as_prefix(), name);
  (handled ? handled_calls : forwarded_calls).fetch_add(1, std::memory_order_relaxed);
}

void retire() {
  require_same_mpi();
  if (retired.exchange(true)) return;
  ++generation;
  if (level() == detail::LogLevel::quiet) return;
  fmt::print(stderr, "tutti: {}handled={} forwarded={}\n", own_rank_as_prefix(),
             handled_calls.load(), forwarded_calls.load());
}

}  // namespace tutti::preload
