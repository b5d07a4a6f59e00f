// Traffic that spreads over all shortest paths of a folded Clos network fills parallel cables
// alike, so they act as one link. A block is a leaf, or all that the next tier of switches joins,
// such as a pod. Its uplinks are one pool, and the same cables downwards another.
#pragma once

#include <functional>
#include <vector>

#include "sim/model/topology.hpp"

namespace tutti::topology {

class Pools {
 public:
  explicit Pools(const Topology& topology);

  /// Whether the network is a folded Clos network. The other methods require that.
  bool exist() const { return exist_; }

  /// Appends the pools between two leaves that are connected.
  void add_path(const Topology& topology, NodeId from, NodeId to, std::vector<LinkId>& links) const;

  LinkModel link(const Topology& topology, LinkId pool) const;
  /// Calls `use(link, share of the pool's traffic)`.
  void for_each_member(const Topology& topology, LinkId pool,
                       const std::function<void(LinkId, double)>& use) const;

 private:
  struct Block {
    NodeId parent = 0;
    std::vector<LinkId> uplinks;
  };

  bool add_tier(const Topology& topology, const std::vector<NodeId>& tier,
                std::vector<NodeId>& block_of);

  bool exist_ = false;
  bool adaptive_;
  std::vector<Block> blocks_;  // by the number, among switches, of one of the block's highest
};

}  // namespace tutti::topology
