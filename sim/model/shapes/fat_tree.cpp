// One switch, leaf-spine and fat trees are all extended generalised fat trees: a node of level l
// has up[l] parents, and a switch of level l + 1 has down[l] children. Hosts are level 0.
// Source: Öhring, Ibel, Das and Kumar, "On generalized fat trees", IPPS 1995.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

// A level's nodes are numbered subtree * width + position.
struct Level {
  std::uint32_t subtrees = 0;
  std::uint32_t width = 0;
  std::uint32_t down = 0;  // subtrees of this level in one of the next
  std::uint32_t up = 0;
  std::uint32_t first_cable = 0;

  std::uint32_t cable(std::uint32_t subtree, std::uint32_t position, std::uint32_t parent) const {
    return first_cable + (subtree * width + position) * up + parent;
  }
};

// Up until both ends are in one subtree; the way down mirrors the way up.
class UpAndDown final : public Scheme {
 public:
  explicit UpAndDown(std::vector<Level> levels) : levels_(std::move(levels)) {}

  void route(const Topology& topology, Terminal from, Terminal to, Chooser chooser,
             std::vector<LinkId>& links) const override {
    std::array<LinkId, 16> descent;
    std::size_t height = 1;
    std::uint32_t source = from.host / levels_[0].down;
    std::uint32_t target = to.host / levels_[0].down;
    auto position = static_cast<std::uint32_t>(from.node - topology.hosts) - source * levels_[0].up;
    links.push_back(from.adapter);
    descent[0] = to.adapter ^ 1U;
    for (; source != target; ++height) {
      const Level& level = levels_[height];
      const std::uint32_t parent = chooser.next(level.up);
      links.push_back(2 * level.cable(source, position, parent));
      descent[height] = 2 * level.cable(target, position, parent) + 1;
      source /= level.down;
      target /= level.down;
      position = position * level.up + parent;
    }
    while (height > 0) links.push_back(descent[--height]);
  }

 private:
  std::vector<Level> levels_;
};

// Any pairing of hosts can be routed at the rate that the tightest level leaves to each host, so no
// cut is smaller. Splitting that level's subtrees evenly gives a cut of just that size.
std::optional<Bandwidth> tree_cut(const Topology& topology, const std::vector<Level>& levels) {
  std::vector<double> capacities(levels.size());
  for (const Cable& cable : topology.cables) capacities[cable.level - 1] += cable.bandwidth.value;
  double least = capacities[0];
  for (std::size_t l = 1; l < levels.size(); ++l) {
    if (levels[l].subtrees > 1) least = std::min(least, capacities[l]);
  }
  const std::size_t half = topology.hosts / 2;
  for (std::size_t l = 0; l < levels.size(); ++l) {
    if (capacities[l] == least && (l == 0 || levels[l].subtrees % 2 == 0)) {
      return Bandwidth{least * static_cast<double>(half) / static_cast<double>(topology.hosts)};
    }
  }
  return std::nullopt;
}

std::vector<Level> levels_of(const std::vector<std::uint32_t>& down,
                             const std::vector<std::uint32_t>& up) {
  double hosts = 1;
  for (const std::uint32_t children : down) hosts *= children;
  std::vector<Level> levels;
  double subtrees = hosts;
  double width = 1;
  double switches = 0;
  double cables = 0;
  for (std::size_t l = 0; l < down.size(); ++l) {
    const double above = subtrees * width * up[l];
    switches += above / down[l];
    check_size(hosts, switches, cables + above);
    levels.push_back({static_cast<std::uint32_t>(subtrees), static_cast<std::uint32_t>(width),
                      down[l], up[l], static_cast<std::uint32_t>(cables)});
    cables += above;
    subtrees /= down[l];
    width *= up[l];
  }
  return levels;
}

}  // namespace

std::string shapes::tier_prefix(std::size_t tier) {
  constexpr std::array names{"leaf", "spine", "core"};
  return tier <= names.size() ? names[tier - 1] : fmt::format("tier{}_", tier);
}

Draft shapes::fat_tree(const std::vector<std::uint32_t>& down,
                       const std::vector<std::uint32_t>& up) {
  const std::vector<Level> levels = levels_of(down, up);
  Draft draft;
  draft.topology.cables.reserve(levels.back().cable(levels.back().subtrees, 0, 0));
  NodeId below = draft.add_hosts("host", levels[0].subtrees);
  for (std::size_t l = 0; l < levels.size(); ++l) {
    const Level& level = levels[l];
    const std::uint32_t width = level.width * level.up;
    const NodeId above =
        draft.add_switches(tier_prefix(l + 1), level.subtrees / level.down * width);
    for (std::uint32_t subtree = 0; subtree < level.subtrees; ++subtree) {
      const NodeId parents = above + subtree / level.down * width;
      for (std::uint32_t i = 0; i < width; ++i)
        draft.connect(below + subtree * level.width + i / level.up, parents + i);
    }
    below = above;
  }
  const auto scheme = std::make_shared<UpAndDown>(levels);
  draft.routings = {{RoutingPolicy::dmodk, scheme},
                    {RoutingPolicy::ecmp, scheme},
                    {RoutingPolicy::shortest, scheme},
                    {RoutingPolicy::adaptive, scheme}};
  draft.cut = [levels](const Topology& topology) { return tree_cut(topology, levels); };
  return draft;
}

}  // namespace tutti::topology
