// The levels, leaders, segments and phases of a hierarchical algorithm for one call. What its
// parameters leave to `auto` is chosen for the least estimated time.
#pragma once

#include <memory>
#include <tutti/estimate.hpp>

#include "algorithms/runtime/domain_split.hpp"

namespace tutti::parts {

/// Segments under way at once. Allreduce has one in each of its stages instead.
inline constexpr unsigned segments_at_once = 8;

/// The root's own link bounds gather and scatter, so more leaders gain them nothing.
inline bool can_share_lead(Collective collective) {
  using enum Collective;
  return collective != gather && collective != scatter && collective != barrier;
}

/// What runs within a domain. `shared`: allreduce divides each segment among its leaders.
std::vector<Collective> local_phases(Collective collective, bool shared);

/// Whether an allreduce names an algorithm for the phases with shared leaders, or with one.
bool names_allreduce_phase(const Choice& choice, bool shared);

/// The algorithm that `settings` names for a phase within the domains of `split`, or at the top if
/// that is null. Null for `auto`.
const Choice* named_phase(const Choice& settings, Collective phase, const detail::Split* split);

struct Composition {
  static constexpr int top = -1;
  struct Phase {
    int level;
    Collective collective;
    const Choice* choice;
  };

  /// The same on all ranks. Recent ones are kept with the group.
  static std::shared_ptr<const Composition> of(const Shape& shape, const Choice& settings);

  int levels = 0;
  bool all_lead = false;
  std::size_t segments = 1;
  std::vector<Phase> phases{};  ///< those that are not named
  Estimate estimate{};
};

}  // namespace tutti::parts
