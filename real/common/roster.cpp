#include "real/common/roster.hpp"

#include <fmt/core.h>

#include <numeric>

namespace tutti::real {

View View::of_all(Rank size) {
  View view{.ranks = std::vector<Rank>(static_cast<std::size_t>(size))};
  std::iota(view.ranks.begin(), view.ranks.end(), 0);
  return view;
}

bool View::fits(Rank member, std::ptrdiff_t size) const {
  return std::ranges::adjacent_find(ranks, std::greater_equal{}) == ranks.end() && holds(member) &&
         ranks.front() >= 0 && ranks.back() < size;
}

std::vector<Rank> View::places_of(std::span<const Rank> some) const {
  std::vector<Rank> places;
  for (const Rank rank : some) {
    if (holds(rank))
      places.push_back(static_cast<Rank>(std::ranges::lower_bound(ranks, rank) - ranks.begin()));
  }
  return places;
}

std::string name_rank(Rank rank, const PeerInfo& info) {
  if (rank < 0) return "a worker on " + info.host;
  return fmt::format("rank {} on {}", rank, info.host);
}

std::string describe_abort(std::string_view who, int status, std::string_view reason) {
  return fmt::format("{} aborted the job with status {}{}{}", who, status,
                     reason.empty() ? "" : ": ", reason);
}

}  // namespace tutti::real
