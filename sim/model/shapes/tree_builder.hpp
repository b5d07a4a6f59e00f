#pragma once

#include <map>

#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology::shapes {

/// The base of builders that add the switches above the leaves one at a time.
class TreeBuilder {
 protected:
  TreeBuilder() {
    draft.routings = {{RoutingPolicy::dmodk},
                      {RoutingPolicy::ecmp},
                      {RoutingPolicy::shortest},
                      {RoutingPolicy::adaptive}};
  }

  /// Adds a switch with `parallel` cables to each child. A `rate` of 0 leaves them the cluster's.
  NodeId add_parent(std::span<const NodeId> children, std::uint32_t parallel, std::size_t tier,
                    Bandwidth rate = {}) {
    const NodeId parent = draft.add_switch(tier_prefix(tier) + std::to_string(counts_[tier]++));
    for (const NodeId child : children) {
      for (std::uint32_t i = 0; i < parallel; ++i) draft.connect(child, parent).bandwidth = rate;
    }
    return parent;
  }

  Draft draft;

 private:
  std::map<std::size_t, std::size_t> counts_;  // of switches, by tier
};

}  // namespace tutti::topology::shapes
