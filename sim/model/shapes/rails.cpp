// A rail-optimised network. Each group of hosts has a leaf for each rail. Spines join all leaves
// or, rail-only, those of one rail. Where the leaves outnumber a switch's ports, they form pods,
// whose spines are joined in the same way. Only the leaves are oversubscribed.
// Source: Wang, Ghobadi, Shakeri, Zhang and Hasani, "Rail-only: a low-cost high-performance network
// for training LLMs with trillion parameters", 2024.
#include <algorithm>

#include "sim/model/shapes/tree_builder.hpp"

namespace tutti::topology {
namespace {

class RailBuilder : shapes::TreeBuilder {
 public:
  explicit RailBuilder(const shapes::Rails& layout) : layout_(layout) {}

  Draft build() {
    const std::uint32_t groups =
        (layout_.hosts + layout_.hosts_per_leaf - 1) / layout_.hosts_per_leaf;
    const double leaves = 1.0 * groups * layout_.rails;
    check_size(layout_.hosts, leaves,
               (1.0 * layout_.hosts * layout_.rails) + (groups > 1 ? leaves * layout_.uplinks : 0));
    draft.add_hosts("host", layout_.hosts);
    const NodeId first = draft.add_switches("leaf", std::size_t{groups} * layout_.rails);
    for (HostId host = 0; host < layout_.hosts; ++host) {
      for (std::uint32_t rail = 0; rail < layout_.rails; ++rail)
        draft.connect(host, first + (host / layout_.hosts_per_leaf * layout_.rails) + rail);
    }
    std::vector<std::vector<NodeId>> planes(layout_.cross_rail ? 1 : layout_.rails);
    for (std::uint32_t leaf = 0; leaf < groups * layout_.rails; ++leaf)
      planes[leaf % planes.size()].push_back(first + leaf);
    for (const std::vector<NodeId>& plane : planes) join(plane, layout_.uplinks, 2);
    return std::move(draft);
  }

 private:
  void join(std::span<const NodeId> below, std::uint32_t uplinks, std::size_t tier) {
    if (below.size() < 2) return;
    if (below.size() <= layout_.radix) {
      // The fewest switches that have the ports, but two if there can be, so that one may fail.
      std::uint32_t count = std::min(2U, uplinks);
      while (uplinks % count != 0 || below.size() * (uplinks / count) > layout_.radix) ++count;
      for (std::uint32_t i = 0; i < count; ++i)
        add_parent(below, uplinks / count, tier, layout_.uplink_rate);
      return;
    }
    // A pod holds all rails of its hosts, if they fit.
    std::uint32_t pod = layout_.radix / 2;
    if (tier == 2 && layout_.cross_rail && pod > layout_.rails) pod -= pod % layout_.rails;
    std::vector<std::vector<NodeId>> planes(uplinks);
    for (std::size_t first = 0; first < below.size(); first += pod) {
      const auto members = below.subspan(first, std::min<std::size_t>(pod, below.size() - first));
      for (std::vector<NodeId>& plane : planes)
        plane.push_back(add_parent(members, 1, tier, layout_.uplink_rate));
    }
    for (const std::vector<NodeId>& plane : planes) join(plane, pod, tier + 1);
  }

  shapes::Rails layout_;
};

}  // namespace

Draft shapes::rails(const Rails& layout) { return RailBuilder{layout}.build(); }

}  // namespace tutti::topology
