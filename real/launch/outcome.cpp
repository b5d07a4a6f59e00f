#include "real/launch/outcome.hpp"

#include <algorithm>

namespace tutti::launch {

std::optional<Failure> Outcome::cause(bool had_enough_ranks) const {
  if (decided) return decided;
  // The status of a job that went on is that of the ranks that were left.
  const auto is_forgiven = [&](const Failure& failure) {
    return (had_enough_ranks && failure.is_loss) ||
           (survivors && failure.rank >= 0 &&
            !std::ranges::binary_search(*survivors, failure.rank));
  };
  std::vector<Failure> counted = failures;
  if (had_enough_ranks || !std::ranges::all_of(counted, is_forgiven))
    std::erase_if(counted, is_forgiven);
  if (counted.empty()) return std::nullopt;
  // Exits arrive in any order, but the rendezvous knows whose loss brought the others down.
  const auto first =
      blamed ? std::ranges::find(counted, blamed->rank, &Failure::rank) : counted.end();
  return first != counted.end() ? *first : counted.front();
}

}  // namespace tutti::launch
