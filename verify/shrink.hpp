#pragma once

#include "verify/prover.hpp"

namespace tutti::verify {

struct Attempts {
  /// How these cases fail, if they do.
  std::function<std::optional<Failure>(const std::vector<Case>&)> cases;
  /// The same for all that have this rank count.
  std::function<std::optional<Failure>(Rank)> ranks;
};

/// The simplest case found that fails in the same way. A count in `kept_counts` stays.
Failure shrink(Failure failure, const Attempts& attempts,
               const std::vector<std::size_t>& kept_counts);

}  // namespace tutti::verify
