// The graph that trees are packed into. Its nodes are a group's ranks, and an arc is the route from
// one rank to another, with all the links that it loads. So switches need no special treatment.
#pragma once

#include <tutti/estimate.hpp>
#include <vector>

#include "algorithms/selection/bypass.hpp"

namespace tutti::forest {

/// The time for which a byte keeps one link or processor busy.
struct Use {
  friend bool operator==(Use, Use) = default;

  std::uint32_t resource = 0;
  double seconds_per_byte = 0;
};

using ArcId = std::uint32_t;

struct Arc {
  friend bool operator==(const Arc&, const Arc&) = default;

  Rank from = 0;
  Rank to = 0;
  int adapter = -1;  ///< -1 is the rank's own
  Seconds latency{};
  bool through_memory = false;
  std::vector<Use> uses{};
};

/// A rank has arcs to its neighbours on a direct network, and otherwise to about 2 log₂p ranks at
/// all levels of the hierarchy, through each adapter.
struct Overlay {
  /// With `bypass`, the arcs go round GPU links that are slower than their detours.
  Overlay(const Group& members, bool bypass);

  static ArcId reverse(ArcId arc) { return arc ^ 1U; }
  Rank ranks() const { return static_cast<Rank>(leaving.size()); }
  /// Adds what a message on the arc uses, with or without a reduction at its end.
  void add_uses(ArcId arc, Receipt receipt, std::vector<Use>& uses) const;

  /// The adapter to name so that the arc's messages can use several queues. Returns nothing if the
  /// arc does not cross a switched network, or if another queue could mean another route.
  std::optional<int> adapter_with_queues(ArcId arc) const;
  /// The number to give Channel::via for an adapter. For -1, do not call `via`.
  int number_of(int adapter) const { return bypasses ? selection::bypassing(adapter) : adapter; }

  const Group* group;
  bool bypasses;
  std::vector<Arc> arcs;
  std::vector<std::vector<ArcId>> leaving;  ///< by rank
  std::vector<Estimate::Level> levels;      ///< by resource; resource r is rank r's processor
  double combine_per_byte = 0;
  bool is_irregular = false;  ///< as its Network says
};

}  // namespace tutti::forest
