// A batch of work that the ranks of a real job share.
#pragma once

#include <optional>
#include <tutti/basic_communicator.hpp>

#include "algorithms/base/workers.hpp"

namespace tutti::detail {

/// Thrown on the other ranks when rank 0 reports an error or a stop.
class EndedByRankZero : public CommunicationError {
 public:
  using CommunicationError::CommunicationError;
};

/// Without a `world`, as run_batch. With one, all ranks call it with the same batch. Rank 0 hands
/// out the pieces as workers become free, its own among them, and only it uses `find` and `store`.
/// Every rank's `done` gets all results, so that the ranks can derive the same next batch.
///
/// Ranks that have the same cores divide them, unless the batch sets `jobs`. Throws InputError if
/// the ranks differ in `inputs`, a digest of all that the work depends on.
void run_batch(const Batch& batch, const std::optional<BasicCommunicator>& world,
               std::uint64_t inputs);

/// Throws InputError on all ranks, unless they have the same digest of `what`.
void require_same(const BasicCommunicator& world, std::uint64_t digest, std::string_view what);

}  // namespace tutti::detail
