// Shortest paths on any graph. Each step picks among the neighbours that are nearer to the goal.
// Distances to a goal switch are found when they are first needed.
#include <algorithm>
#include <mutex>

#include "sim/model/router.hpp"

namespace tutti::topology {
namespace {

class ShortestPaths final : public Scheme {
 public:
  explicit ShortestPaths(const Topology& topology) : index_(topology.nodes()) {
    std::vector<NodeId> forwarders;
    for (NodeId node = 0; node < topology.nodes(); ++node) {
      if (!topology.forwards(node)) continue;
      index_[node] = static_cast<Index>(forwarders.size());
      forwarders.push_back(node);
    }
    for (const NodeId node : forwarders) add_neighbours(topology, node);
    first_neighbour_.push_back(neighbours_.size());
    distances_.resize(forwarders.size());
  }

  void route(const Topology& /*topology*/, Terminal from, Terminal to, Chooser chooser,
             std::vector<LinkId>& links) const override {
    if (from.adapter != no_link) links.push_back(from.adapter);
    const std::scoped_lock lock{mutex_};
    const Index goal = index_[to.node];
    const std::vector<Distance>& distance = distances_to(goal);
    for (Index at = index_[from.node]; at != goal;) {
      const auto nearer = static_cast<Distance>((distance[at] + 2) % 3);
      ways_.clear();
      for (const Neighbour& neighbour : neighbours(at)) {
        if (distance[neighbour.index] == nearer) ways_.push_back(&neighbour);
      }
      const Neighbour& next = *ways_[chooser.next(static_cast<std::uint32_t>(ways_.size()))];
      links.push_back(links_[next.first_link + chooser.peek(next.links)]);
      at = next.index;
    }
    if (to.adapter != no_link) links.push_back(to.adapter ^ 1U);
  }

 private:
  using Index = std::uint32_t;  // among the nodes that forward
  // Neighbours' distances differ by at most one, so they are kept modulo 3 and fit a byte.
  using Distance = std::uint8_t;
  static constexpr Distance unreached = 3;
  static constexpr std::size_t max_cached_bytes = std::size_t{256} << 20;

  struct Neighbour {
    Index index;
    std::uint32_t first_link;
    std::uint32_t links;
  };

  void add_neighbours(const Topology& topology, NodeId node) {
    std::vector<std::pair<Index, LinkId>> ports;
    for (const LinkId link : topology.ports(node)) {
      const NodeId other = topology.head(link);
      if (topology.forwards(other)) ports.emplace_back(index_[other], link);
    }
    std::ranges::sort(ports);
    first_neighbour_.push_back(neighbours_.size());
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (i == 0 || ports[i].first != ports[i - 1].first) {
        neighbours_.push_back({ports[i].first, static_cast<std::uint32_t>(links_.size()), 0});
      }
      ++neighbours_.back().links;
      links_.push_back(ports[i].second);
    }
  }

  std::span<const Neighbour> neighbours(Index at) const {
    return {neighbours_.data() + first_neighbour_[at],
            neighbours_.data() + first_neighbour_[at + 1]};
  }

  const std::vector<Distance>& distances_to(Index goal) const {
    if (!distances_[goal].empty()) return distances_[goal];
    if (++cached_ * distances_.size() > max_cached_bytes) {
      distances_ = std::vector<std::vector<Distance>>(distances_.size());
      cached_ = 1;
    }
    std::vector<Distance>& distance = distances_[goal];
    distance.assign(distances_.size(), unreached);
    distance[goal] = 0;
    std::vector<Index> queue{goal};
    for (std::size_t i = 0; i < queue.size() && queue.size() < distance.size(); ++i) {
      const auto farther = static_cast<Distance>((distance[queue[i]] + 1) % 3);
      for (const Neighbour& neighbour : neighbours(queue[i])) {
        if (distance[neighbour.index] != unreached) continue;
        distance[neighbour.index] = farther;
        queue.push_back(neighbour.index);
      }
    }
    return distance;
  }

  std::vector<Index> index_;  // by NodeId
  std::vector<std::size_t> first_neighbour_;
  std::vector<Neighbour> neighbours_;
  std::vector<LinkId> links_;

  mutable std::mutex mutex_;
  mutable std::vector<std::vector<Distance>> distances_;
  mutable std::size_t cached_ = 0;
  mutable std::vector<const Neighbour*> ways_;
};

}  // namespace

std::unique_ptr<const Scheme> shortest_paths(const Topology& topology) {
  return std::make_unique<ShortestPaths>(topology);
}

}  // namespace tutti::topology
