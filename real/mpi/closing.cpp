// How an MpiEndpoint ends: in good order, or by aborting the job.
#include <tutti/error.hpp>

#include "real/common/roster.hpp"
#include "real/mpi/endpoint.hpp"

namespace tutti::mpi {

void MpiEndpoint::end(const detail::Call& call) noexcept {
  if (abandoned_) failed(describe(call.signature) + " ended while MPI still held its memory");
}

void MpiEndpoint::require_shrinkable() const {
  throw InputError(
      "shrink() is not possible over MPI, which ends the whole job when it loses a rank; use "
      "tutti's own transports, as under `tutti launch --min-ranks`");
}

void MpiEndpoint::failed(std::string_view reason) noexcept {
  if (!closed()) abort_job(1, reason);
}

void MpiEndpoint::abort(int status, std::string_view reason) {
  if (closed()) Endpoint::abort(status, reason);
  abort_job(status, real::describe_abort(calls_.name_of(rank_), status, reason));
}

void MpiEndpoint::meet_to_close() {
  closing_ = true;
  for (std::size_t source = 0; source < peers_.size(); ++source) {
    if (!peers_[source]) continue;
    peers_[source]->unexpected.for_each([&](const UnexpectedMessage& unexpected) {
      calls_.compare_with_recent(static_cast<Rank>(source), unexpected.header);
      calls_.require_made(static_cast<Rank>(source), unexpected.header);
    });
  }
  backoff_.reset();
  while (requests_.size() > 1) {
    if (!poll()) backoff_.pause();
  }
  MPI_Request barrier = MPI_REQUEST_NULL;
  TUTTI_MPI(Ibarrier, comm_, &barrier);
  for (int met = 0; met == 0;) {
    if (!poll()) backoff_.pause();
    TUTTI_MPI(Test, &barrier, &met, MPI_STATUS_IGNORE);
  }
}

void MpiEndpoint::close() noexcept {
  log_summary();
  try {
    if (watchful_) meet_to_close();
    TUTTI_MPI(Cancel, requests_.data());
    TUTTI_MPI(Wait, requests_.data(), MPI_STATUS_IGNORE);
    TUTTI_MPI(Comm_free, &comm_);
  } catch (const std::exception& error) {
    abort_job(1, error.what());
  }
}

}  // namespace tutti::mpi
