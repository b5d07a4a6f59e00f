#include "algorithms/collectives/parts/tiers.hpp"

#include <algorithm>
#include <set>

#include "algorithms/collectives/parts/composition.hpp"

namespace tutti::parts {
namespace {

template <Leaders leaders>
struct TiersFor : Tiers {
  explicit TiersFor(const Group& group) : Tiers(group, leaders) {}
};

}  // namespace

const Tiers& Tiers::of(const Group& group, Leaders leaders) {
  if (leaders == Leaders::one) return group.cached<TiersFor<Leaders::one>>();
  if (leaders == Leaders::by_piece) return group.cached<TiersFor<Leaders::by_piece>>();
  return group.cached<TiersFor<Leaders::by_segment>>();
}

Tiers::Tiers(const Group& group, Leaders leaders) {
  using Team = selection::Teams::Team;
  if (const auto& lowest = group.cached<detail::Split>();
      leaders == Leaders::by_segment && lowest.divides())
    batch_ = std::min<Rank>(lowest.largest(), segments_at_once);
  const bool is_uneven = group.network() && group.network()->is_uneven();
  std::vector<Team> teams(batch_, {&group});
  while (teams.front().group->cached<detail::Split>().divides()) {
    std::vector<Team> locals;
    std::vector<Team> next;
    for (Rank turn = 0; const Team team : teams) {
      const auto& split = team.group->cached<detail::Split>();
      const Rank leader = leaders == Leaders::by_segment ? turn++ % split.largest() : 0;
      // Hosts share nothing, so one of each size stands for all, unless their links differ.
      std::set<Rank> sizes;
      for (Rank domain = 0; domain < split.domains(); ++domain) {
        if (split.level() > 0 || is_uneven || sizes.insert(split.local(domain).size()).second)
          locals.push_back({&split.local(domain), leader});
      }
      for (Rank piece = 0; piece < (leaders == Leaders::by_piece ? split.smallest() : 1); ++piece)
        next.push_back({&split.across(leader + piece)});
    }
    tiers_.push_back({selection::PhaseSelector{teams},
                      &teams.front().group->cached<detail::Split>(),
                      selection::PhaseSelector{std::move(locals)}});
    teams = std::move(next);
  }
  tiers_.push_back({selection::PhaseSelector{std::move(teams)}, nullptr, std::nullopt});
}

}  // namespace tutti::parts
