// Hopcroft and Tarjan's search for cut vertices and bridges, which also counts the hosts behind
// each. A host with several adapters joins their switches: its ranks can use whichever works.
#include "sim/model/weak_points.hpp"

#include <algorithm>

#include "sim/model/terminals.hpp"

namespace tutti::topology {
namespace {

class CutSearch {
 public:
  explicit CutSearch(const Topology& topology) : topology_(topology), visits_(topology.nodes()) {}

  void search_from(NodeId root, std::vector<Finding>& findings) {
    if (visits_[root].order != 0) return;
    std::vector<NodeId> finished;
    enter(root, no_link);
    while (!path_.empty()) {
      const NodeId node = path_.back();
      Visit& visit = visits_[node];
      if (visit.next_port < topology_.ports(node).size()) {
        follow(node, topology_.ports(node)[visit.next_port++]);
      } else {
        leave(node);
        finished.push_back(node);
      }
    }
    for (const NodeId node : finished) report(node, visits_[root].hosts, findings);
  }

 private:
  struct Visit {
    std::uint32_t order = 0;
    std::uint32_t earliest = 0;  ///< the least order that its subtree has a cable to
    LinkId entry = no_link;
    std::uint32_t next_port = 0;
    std::uint32_t hosts = 0;          ///< in its subtree
    std::uint32_t own_hosts = 0;      ///< that have no other switch
    std::uint32_t cut_off = 0;        ///< other hosts that its loss parts from its parent
    std::uint32_t largest_piece = 0;  ///< of those
  };

  void enter(NodeId node, LinkId link) {
    ++entered_;
    visits_[node] = {.order = entered_,
                     .earliest = entered_,
                     .entry = link,
                     .hosts = topology_.is_host(node) ? 1U : 0U};
    path_.push_back(node);
  }

  void follow(NodeId node, LinkId link) {
    const NodeId far = topology_.head(link);
    if (visits_[far].order == 0) return enter(far, link);
    if (link != (visits_[node].entry ^ 1U))
      visits_[node].earliest = std::min(visits_[node].earliest, visits_[far].order);
  }

  void leave(NodeId node) {
    path_.pop_back();
    if (path_.empty()) return;
    const Visit& visit = visits_[node];
    Visit& parent = visits_[path_.back()];
    parent.hosts += visit.hosts;
    parent.earliest = std::min(parent.earliest, visit.earliest);
    if (visit.earliest < parent.order) return;
    if (topology_.is_host(node) && visit.hosts == 1) {
      ++parent.own_hosts;
    } else {
      parent.cut_off += visit.hosts;
      parent.largest_piece = std::max(parent.largest_piece, visit.hosts);
    }
  }

  void report(NodeId node, std::uint32_t hosts, std::vector<Finding>& findings) const {
    if (topology_.is_host(node)) return;
    const Visit& visit = visits_[node];
    const std::uint32_t others = hosts - visit.own_hosts;
    const std::uint32_t together = std::max(visit.largest_piece, others - visit.cut_off);
    if (together < others)
      findings.push_back(
          {Finding::Kind::single_point_of_failure, node, {}, {}, 1.0 * together, 1.0 * hosts});
    if (visit.entry == no_link || visit.earliest < visit.order ||
        topology_.is_host(topology_.tail(visit.entry)))
      return;
    const std::uint32_t larger_side = std::max(visit.hosts, hosts - visit.hosts);
    if (larger_side < hosts)
      findings.push_back({Finding::Kind::single_point_of_failure,
                          node,
                          {},
                          visit.entry / 2,
                          1.0 * larger_side,
                          1.0 * hosts});
  }

  const Topology& topology_;
  std::vector<Visit> visits_;
  std::vector<NodeId> path_;
  std::uint32_t entered_ = 0;
};

}  // namespace

std::vector<Finding> single_points_of_failure(const Topology& topology) {
  std::vector<Finding> findings;
  CutSearch search{topology};
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node)
    search.search_from(node, findings);
  return findings;
}

}  // namespace tutti::topology
