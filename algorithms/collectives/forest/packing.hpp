// Packs weighted spanning trees into an overlay, so that its busiest link has as little as possible
// to carry.
#pragma once

#include "algorithms/collectives/forest/overlay.hpp"

namespace tutti::forest {

struct Tree {
  Rank root = 0;
  /// From parent to child. Each parent is the root or an earlier child.
  std::vector<ArcId> arcs;
  std::size_t weight = 1;
};

/// Data goes up the trees to be combined, down them to be spread, or both.
inline bool goes_up(Collective collective) { return reduces(collective); }
inline bool goes_down(Collective collective) {
  return collective == Collective::allreduce || !reduces(collective);
}

/// The trees are sorted by their roots. With blocks, those of every rank have the same total
/// weight. `root` matters only to a collective that has one. The result is the same on every
/// machine.
std::vector<Tree> pack_trees(const Overlay& overlay, Collective collective, Rank root);

}  // namespace tutti::forest
