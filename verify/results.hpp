// Compares what a rank ends up with against what it should, and says how they differ.
#pragma once

#include "verify/specification.hpp"
#include "verify/symbolic/memory.hpp"

namespace tutti::verify {

/// What a rank holds after a run.
struct RankOutput {
  Rank rank = 0;
  const Memory* memory = nullptr;
  std::size_t first = 0;
  Intervals runs{};

  /// `rank 1, elements [2,4)`, with `offset` counted from `first`.
  std::string place(std::size_t offset, std::size_t count) const;
};

/// Throws a Fault unless each element holds the expected contributions once each, and in rank order
/// if `ordered`.
void check_result(const RankOutput& result, const std::vector<Expected>& expected, bool ordered,
                  Terms& terms);

}  // namespace tutti::verify
