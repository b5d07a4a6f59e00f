// A fat tree for a number of hosts, from switches of one size. Only the leaves are oversubscribed.
// A switch has equally many cables to each of its parents, since an uneven tree blocks and its
// routes are unbalanced. So the smallest tree is searched for: a port that is left free can let a
// smaller number of parents divide the uplinks.
#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>
#include <tutti/error.hpp>

#include "sim/model/shapes/tree_builder.hpp"

namespace tutti::topology {
namespace {

constexpr std::uint32_t max_tiers = 12;

std::uint32_t groups_of(std::uint32_t items, std::uint32_t size) {
  return (items + size - 1) / size;
}

// How the switches of one tier are joined, and what that takes in all tiers above them.
struct Superstructure {
  std::uint32_t pod = 0;       // children of one parent
  std::uint32_t parallel = 0;  // cables between a child and a parent
  double switches = 0;
  double cables = 0;

  bool is_smaller_than(const Superstructure& other) const {
    return std::pair{switches, cables} < std::pair{other.switches, other.cables};
  }
};

class TreePlanner {
 public:
  explicit TreePlanner(std::uint32_t radix) : radix_(radix) {}

  /// The fewest tiers that join so many switches.
  std::uint32_t tiers_above(std::uint32_t children) const {
    if (children <= radix_) return children > 1 ? 1 : 0;
    return 1 + tiers_above(groups_of(children, radix_ / 2));
  }

  /// The smallest with that many tiers.
  Superstructure above(std::uint32_t children, std::uint32_t uplinks) {
    if (children == 1) return {};
    const auto [known, is_new] = known_.try_emplace({children, uplinks});
    Superstructure& best = known->second;
    if (!is_new) return best;
    const std::uint32_t tiers = tiers_above(children);
    const std::uint32_t ports = tiers == 1 ? radix_ : radix_ / 2;
    for (std::uint32_t parallel = 1; parallel <= uplinks; ++parallel) {
      if (uplinks % parallel != 0) continue;
      const std::uint32_t planes = uplinks / parallel;
      for (std::uint32_t pod = std::min(children, ports / parallel); pod > 1; --pod) {
        const std::uint32_t pods = groups_of(children, pod);
        if (tiers_above(pods) >= tiers) break;
        const Superstructure plane = above(pods, pod * parallel);
        const Superstructure whole{pod, parallel, planes * (pods + plane.switches),
                                   (1.0 * children * uplinks) + (planes * plane.cables)};
        if (best.pod == 0 || whole.is_smaller_than(best)) best = whole;
      }
    }
    return best;
  }

 private:
  std::uint32_t radix_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Superstructure> known_;
};

class SwitchTreeBuilder : shapes::TreeBuilder {
 public:
  explicit SwitchTreeBuilder(const shapes::SwitchTree& wanted)
      : wanted_(wanted), planner_(wanted.radix) {}

  Draft build() {
    choose_leaves();
    const std::uint32_t count = groups_of(wanted_.hosts, hosts_per_leaf_);
    const Superstructure upper = planner_.above(count, uplinks_);
    check_size(wanted_.hosts, count + upper.switches,
               (1.0 * wanted_.hosts * wanted_.adapters) + upper.cables);
    draft.add_hosts("host", wanted_.hosts);
    std::vector<NodeId> leaves(count);
    std::iota(leaves.begin(), leaves.end(), draft.add_switches("leaf", count));
    for (HostId host = 0; host < wanted_.hosts; ++host) {
      for (std::uint32_t i = 0; i < wanted_.adapters; ++i)
        draft.connect(host, leaves[host / hosts_per_leaf_]);
    }
    join(leaves, uplinks_, 2);
    draft.cut = [per_leaf = hosts_per_leaf_, uplinks = uplinks_](const Topology& topology) {
      return cut_of(topology, per_leaf, uplinks);
    };
    return std::move(draft);
  }

 private:
  // The tiers above the leaves do not block, so the hosts' cables or the uplinks are the narrowest.
  static std::optional<Bandwidth> cut_of(const Topology& topology, std::uint32_t hosts_per_leaf,
                                         std::uint32_t uplinks) {
    const Bandwidth of_host =
        static_cast<double>(topology.ports(0).size()) * topology.cables.front().bandwidth;
    const Bandwidth share_of_uplinks =
        (1.0 * uplinks / hosts_per_leaf) * topology.cables.back().bandwidth;
    const double half = std::floor(static_cast<double>(topology.hosts) / 2);
    if (uplinks == 0 || share_of_uplinks >= of_host) return half * of_host;
    if (topology.hosts % (std::size_t{2} * hosts_per_leaf) == 0) return half * share_of_uplinks;
    return std::nullopt;
  }

  std::uint32_t uplinks_for(std::uint32_t hosts) const {
    return static_cast<std::uint32_t>(
        std::ceil((hosts * wanted_.adapters / wanted_.oversubscription) - 1e-9));
  }

  std::uint32_t max_hosts_per_leaf() const {
    std::uint32_t hosts = wanted_.radix / wanted_.adapters;
    while ((hosts * wanted_.adapters) + uplinks_for(hosts) > wanted_.radix) --hosts;
    if (hosts > 0) return hosts;
    throw InputError(fmt::format(
        "a leaf needs {} ports for one host and {} for its uplinks, but the radix is {}",
        wanted_.adapters, uplinks_for(1), wanted_.radix));
  }

  // The fewest tiers, then the fewest switches, then the fewest cables, then the fullest leaves.
  void choose_leaves() {
    hosts_per_leaf_ = wanted_.hosts;
    if (wanted_.hosts <= wanted_.radix / wanted_.adapters) return;
    const std::uint32_t most = max_hosts_per_leaf();
    const std::uint32_t tiers = planner_.tiers_above(groups_of(wanted_.hosts, most));
    if (tiers >= max_tiers) {
      throw InputError(
          fmt::format("the tree has more tiers than the limit of {}; raise the radix", max_tiers));
    }
    std::optional<Superstructure> best;
    for (std::uint32_t hosts = most; hosts > 0; --hosts) {
      const std::uint32_t leaves = groups_of(wanted_.hosts, hosts);
      if (planner_.tiers_above(leaves) > tiers) break;
      for (std::uint32_t up = uplinks_for(hosts); up <= wanted_.radix - (hosts * wanted_.adapters);
           ++up) {
        // Each uplink takes two ports in every tier above it, but one in the highest.
        const double fewest = leaves + ((2.0 * tiers - 1) * leaves * up / wanted_.radix);
        if (best && fewest > best->switches) break;
        Superstructure whole = planner_.above(leaves, up);
        whole.switches += leaves;
        if (best && !whole.is_smaller_than(*best)) continue;
        best = whole;
        hosts_per_leaf_ = hosts;
        uplinks_ = up;
      }
    }
  }

  void join(std::span<const NodeId> children, std::uint32_t uplinks, std::size_t tier) {
    if (children.size() < 2) return;
    const Superstructure plan =
        planner_.above(static_cast<std::uint32_t>(children.size()), uplinks);
    std::vector<std::vector<NodeId>> planes(uplinks / plan.parallel);
    for (std::size_t first = 0; first < children.size(); first += plan.pod) {
      const auto pod =
          children.subspan(first, std::min<std::size_t>(plan.pod, children.size() - first));
      for (std::vector<NodeId>& plane : planes)
        plane.push_back(add_parent(pod, plan.parallel, tier));
    }
    for (const std::vector<NodeId>& plane : planes) join(plane, plan.pod * plan.parallel, tier + 1);
  }

  shapes::SwitchTree wanted_;
  TreePlanner planner_;
  std::uint32_t hosts_per_leaf_ = 0;
  std::uint32_t uplinks_ = 0;  // of a leaf
};

}  // namespace

Draft shapes::switch_tree(const SwitchTree& wanted) { return SwitchTreeBuilder{wanted}.build(); }

}  // namespace tutti::topology
