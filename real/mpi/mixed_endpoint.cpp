#include "real/mpi/mixed_endpoint.hpp"

#include <fmt/core.h>

namespace tutti::mpi {
namespace {

// MPI moves the application's own messages only while it is called, and another rank may need one
// before it joins this collective. But a call of MPI takes as long as a tiny collective, so it is
// made only once a wait has lasted, and now and then by a rank that never waits.
constexpr int polls_without_mpi = 256;
constexpr std::uint64_t calls_without_mpi = 64;

}  // namespace

MixedEndpoint::MixedEndpoint(MPI_Comm comm, real::Roster roster, std::vector<std::string> hosts,
                             const real::Settings& settings)
    : MpiEndpoint(comm, roster.rank, std::move(hosts), /*watchful=*/false),
      roster_(std::move(roster)),
      memory_(comm, roster_, settings),
      says_links_(settings.log_level >= detail::LogLevel::info) {}

void MixedEndpoint::begin(const detail::Call& call) {
  if (memory_.is_shared_with_all()) {
    require_usable();
  } else {
    MpiEndpoint::begin(call);
  }
  call_uses_mpi_ = false;
  neighbours_.ledger.record(call);
  if (neighbours_.ledger.calls() % calls_without_mpi == 0) poll();
}

void MixedEndpoint::post(detail::Operation& operation) {
  if (!memory_.is_shared_with(operation.peer)) {
    call_uses_mpi_ = true;
    return MpiEndpoint::post(operation);
  }
  real::Peer* known = neighbours_.find(operation.peer);
  neighbours_.post(known != nullptr ? *known : meet(operation.peer), operation);
}

[[gnu::cold]] real::Peer& MixedEndpoint::meet(Rank rank) {
  real::Peer& peer = neighbours_.add(rank);
  peer.link = memory_.link_to(rank);
  if (says_links_) log(fmt::format("linked to {} by shm", neighbours_.ledger.name(rank)));
  return peer;
}

void MixedEndpoint::progress(bool wait) {
  int polls_left = call_uses_mpi_ || backoff_.is_crowded() ? 0 : polls_without_mpi;
  backoff_.reset();
  do {
    const bool moved = neighbours_.advance_all();
    if (polls_left > 0) {
      --polls_left;
    } else if (poll() || moved) {
      backoff_.reset();
    } else if (wait) {
      backoff_.pause();
    }
  } while (wait && !has_ready());
}

void MixedEndpoint::detach(detail::Operation& operation) noexcept {
  if (!memory_.is_shared_with(operation.peer)) return MpiEndpoint::detach(operation);
  neighbours_.abandon(operation);
}

}  // namespace tutti::mpi
