
#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/fabric/drawing.hpp"
#include "sim/model/sets.hpp"

namespace tutti::scenarios {
namespace {

using topology::NodeId;
using topology::Topology;

constexpr std::size_t max_marks_at_half_width = 16;
constexpr std::size_t max_switch_marks = 32;
constexpr std::size_t max_rail_marks = 64;
constexpr std::size_t max_rails = 16;
constexpr std::size_t max_rows_of_hosts = 32;
constexpr std::uint32_t max_tier = 7;
constexpr double room_for_titles = 96;
constexpr double room_for_cables = 72;

// Hosts that share their leaves.
struct RailBlock {
  Nodes hosts;
  std::vector<Nodes> rails;  // each is one leaf, until blocks are folded
};

std::size_t leaves_of(const Topology& topology, NodeId host) {
  Nodes leaves;
  for (const topology::LinkId port : topology.all_ports(host))
    detail::add_once(leaves, topology.head(port));
  return leaves.size();
}

// None unless most hosts have several leaves, and those form small sets.
std::vector<RailBlock> rail_blocks(const Topology& topology) {
  topology::DisjointSets sets{topology.nodes()};
  std::size_t on_several = 0;
  for (NodeId host = 0; host < topology.hosts; ++host) {
    if (topology.forwards(host)) return {};
    if (leaves_of(topology, host) > 1) ++on_several;
    for (const topology::LinkId port : topology.all_ports(host))
      sets.union_set(host, topology.head(port));
  }
  if (2 * on_several <= topology.hosts) return {};
  std::map<std::size_t, std::size_t> index_of_set;
  std::vector<RailBlock> blocks;
  for (NodeId node = 0; node < topology.hosts; ++node) {
    const auto [entry, is_new] = index_of_set.try_emplace(sets.find_set(node), blocks.size());
    if (is_new) blocks.emplace_back();
    blocks[entry->second].hosts.push_back(node);
  }
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node) {
    const auto entry = index_of_set.find(sets.find_set(node));
    if (entry == index_of_set.end()) continue;
    blocks[entry->second].rails.push_back({node});
    if (blocks[entry->second].rails.size() > max_rails) return {};
  }
  return blocks;
}

// The leaves of one rail fold into one, so that the rails stay apart.
std::vector<RailBlock> folded_blocks(const std::vector<RailBlock>& blocks) {
  std::size_t rails = 1;
  for (const RailBlock& block : blocks) rails = std::max(rails, block.rails.size());
  std::vector<RailBlock> merged;
  for (const std::vector<RailBlock>& run :
       folded_into(std::min(max_rail_marks / rails, max_marks_at_half_width), blocks)) {
    RailBlock& into = merged.emplace_back();
    for (const RailBlock& block : run) {
      into.hosts.insert(into.hosts.end(), block.hosts.begin(), block.hosts.end());
      into.rails.resize(std::max(into.rails.size(), block.rails.size()));
      for (std::size_t i = 0; i < block.rails.size(); ++i)
        into.rails[i].push_back(block.rails[i].front());
    }
  }
  return merged;
}

class TierDrawer {
 public:
  explicit TierDrawer(const Topology& topology)
      : topology_(topology),
        blocks_(folded_blocks(rail_blocks(topology))),
        mark_of_(topology.nodes()) {}

  FabricDrawing draw() {
    std::vector<std::vector<Nodes>> tiers = switch_tiers();
    std::size_t crowd = 0;
    for (const std::vector<Nodes>& tier : tiers) crowd = std::max(crowd, tier.size());
    drawing_.size.x = crowd > max_marks_at_half_width ? full_width : half_width;
    while (tiers.size() > 1) {
      add_switches(tiers.back(), evenly(tiers.back().size()));
      drawing_.size.y += room_for_cables;
      tiers.pop_back();
    }
    if (blocks_.empty()) {
      add_leaves_and_hosts(tiers.front());
    } else {
      add_rails(tiers.front());
    }
    for (std::size_t cable = 0; cable < topology_.cables.size(); ++cable) add_cable(cable);
    return std::move(drawing_);
  }

 private:
  struct Mark {
    double x = 0;
    double top = 0;
    double bottom = 0;
  };

  // From the leaves up. There is always at least one tier, which may be empty.
  std::vector<std::vector<Nodes>> switch_tiers() const {
    std::vector<bool> is_rail(topology_.nodes());
    std::vector<Nodes> rails;
    for (const RailBlock& block : blocks_) {
      for (const Nodes& rail : block.rails) {
        for (const NodeId leaf : rail) is_rail[leaf] = true;
        rails.push_back(rail);
      }
    }
    std::map<std::uint32_t, Nodes> by_height;
    for (auto node = static_cast<NodeId>(topology_.hosts); node < topology_.nodes(); ++node) {
      if (!is_rail[node]) by_height[std::min(topology_.heights[node], max_tier)].push_back(node);
    }
    std::vector<std::vector<Nodes>> tiers;
    if (!blocks_.empty() || by_height.empty()) tiers.push_back(rails);
    for (const auto& [height, nodes] : by_height)
      tiers.push_back(folded_into(max_switch_marks, nodes));
    return tiers;
  }

  double pitch_of(double columns) const { return (drawing_.size.x - room_for_titles) / columns; }

  std::vector<double> evenly(std::size_t count) const {
    std::vector<double> places;
    for (std::size_t i = 0; i < count; ++i)
      places.push_back(room_for_titles + (pitch_of(as_double(count)) * (as_double(i) + 0.5)));
    return places;
  }

  void add_mark(const Nodes& group, const Mark& mark) {
    for (const NodeId node : group) mark_of_[node] = marks_.size();
    marks_.push_back(mark);
    drawing_.folded = drawing_.folded || group.size() > 1;
  }

  void add_title(double y, const std::string& title) {
    drawing_.in_front.text({0, y}, title, {.anchor = Anchor::start, .size = 11});
  }

  // Labels that are too wide stand upright.
  void add_switches(const std::vector<Nodes>& groups, const std::vector<double>& places) {
    Lettering lettering{.colour = colours::paper, .size = 10};
    const std::vector<std::string> labels = labels_of(topology_, groups);
    Point size{0, 14};
    for (const std::string& label : labels)
      size.x = std::max(size.x, lettering.width_of(label) + 8);
    if (size.x + 3 > pitch_of(as_double(groups.size()))) {
      size = {12, size.x};
      lettering.angle = -90;
    }
    const double top = drawing_.size.y + 2;
    std::size_t count = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      add_mark(groups[i], {places[i], top, top + size.y});
      drawing_.in_front.box({places[i] - (size.x / 2), top}, size, colours::muted,
                            name_of_group(topology_, groups[i]));
      drawing_.in_front.text({places[i], top + (size.y / 2)}, labels[i], lettering);
      count += groups[i].size();
    }
    if (count > 0) add_title(top + (size.y / 2), detail::counted(count, "switch", "switches"));
    drawing_.size.y = top + size.y;
  }

  // Hosts lie under their first leaf.
  void add_leaves_and_hosts(const std::vector<Nodes>& leaves) {
    constexpr double least_pitch = 6;
    const std::size_t first_leaf = marks_.size();
    add_switches(leaves, evenly(leaves.size()));
    std::vector<Nodes> below(std::max<std::size_t>(1, leaves.size()));
    for (NodeId host = 0; host < topology_.hosts; ++host) {
      const auto ports = topology_.all_ports(host);
      const std::size_t mark = ports.empty() ? 0 : mark_of_[topology_.head(ports.front())];
      below[std::max(mark, first_leaf) - first_leaf].push_back(host);
    }
    const double y = drawing_.size.y + (0.6 * room_for_cables);
    const double room = 0.92 * pitch_of(as_double(below.size()));
    const std::vector<double> middles = evenly(below.size());
    for (std::size_t leaf = 0; leaf < below.size(); ++leaf) {
      const std::vector<Nodes> groups =
          folded_into(static_cast<std::size_t>(room / least_pitch), below[leaf]);
      for (std::size_t i = 0; i < groups.size(); ++i) {
        const double x =
            middles[leaf] + (room * (((as_double(i) + 0.5) / as_double(groups.size())) - 0.5));
        add_mark(groups[i], {x, y, y});
        drawing_.in_front.dot({x, y}, 2.6, colours::muted, name_of_group(topology_, groups[i]));
      }
    }
    add_title(y, detail::counted(topology_.hosts, "host"));
    drawing_.size.y = y + 8;
  }

  void add_rails(const std::vector<Nodes>& leaves) {
    constexpr double gap = 0.5;
    std::size_t rows = 0;
    for (const RailBlock& block : blocks_)
      rows = std::max(rows, folded_into(max_rows_of_hosts, block.hosts).size());
    const double pitch = pitch_of(as_double(leaves.size()) + (gap * as_double(blocks_.size())));
    cell_ = {std::min(0.6 * pitch, 24.0), std::clamp(160 / as_double(rows), 5.0, 12.0)};
    std::vector<double> places;
    double columns = gap / 2;
    for (const RailBlock& block : blocks_) {
      for (std::size_t rail = 0; rail < block.rails.size(); ++rail)
        places.push_back(room_for_titles + (pitch * (columns++ + 0.5)));
      columns += gap;
    }
    add_switches(leaves, places);

    const double top = drawing_.size.y + 8;
    const double bottom = top + (cell_.y * as_double(rows));
    double left = room_for_titles + (pitch * gap / 2);
    for (const RailBlock& block : blocks_) {
      const double width = pitch * as_double(block.rails.size());
      add_rows_of_hosts(block.hosts, {left, top}, width);
      for (std::size_t rail = 0; rail < block.rails.size(); ++rail) {
        const double x = left + (pitch * (as_double(rail) + 0.5));
        drawing_.behind.path(line({x, drawing_.size.y}, {x, bottom}), {colours::ink});
        drawing_.behind.text({x, bottom + 9}, std::to_string(rail), {.size = 10});
      }
      const Lettering name{.size = 10};
      drawing_.behind.text({left + (width / 2), bottom + 23},
                           name.shortened(labels_of(topology_, {block.hosts}).front(), width),
                           name);
      left += width + (pitch * gap);
    }
    add_title((top + bottom) / 2, detail::counted(topology_.hosts, "host"));
    add_title(bottom + 9, "rail");
    drawing_.size.y = bottom + 32;
    drawing_.how_to_read = {
        "Each row is a host, each column a rail, and each cell the cable between them."};
  }

  void add_rows_of_hosts(const Nodes& hosts, Point corner, double width) {
    double y = corner.y + (cell_.y / 2);
    for (const Nodes& group : folded_into(max_rows_of_hosts, hosts)) {
      add_mark(group, {corner.x, y, y});
      drawing_.behind.path(line({corner.x, y}, {corner.x + width, y}), {colours::faint},
                           name_of_group(topology_, group));
      y += cell_.y;
    }
  }

  // Marks were added from the top down.
  void add_cable(std::size_t number) {
    const topology::Cable& cable = topology_.cables[number];
    const std::size_t first = std::min(mark_of_[cable.a], mark_of_[cable.b]);
    const std::size_t second = std::max(mark_of_[cable.a], mark_of_[cable.b]);
    drawing_.add_cable(number, {first, second}, [&]() -> FabricDrawing::Stroke {
      const Mark& upper = marks_[first];
      const Mark& lower = marks_[second];
      if (!blocks_.empty() && topology_.is_host(std::min(cable.a, cable.b))) {
        return {line({upper.x - (cell_.x / 2), lower.top}, {upper.x + (cell_.x / 2), lower.top}),
                cell_.y - 1};
      }
      if (upper.top != lower.top) return {line({upper.x, upper.bottom}, {lower.x, lower.top})};
      const Point bend{(upper.x + lower.x) / 2, upper.bottom + (room_for_cables / 2)};
      return {curve({upper.x - 2, upper.bottom}, bend, {lower.x + 2, lower.bottom})};
    });
  }

  const Topology& topology_;
  std::vector<RailBlock> blocks_;
  std::vector<std::size_t> mark_of_;
  std::vector<Mark> marks_;
  Point cell_;  // of a host on a rail
  FabricDrawing drawing_;
};

}  // namespace

FabricDrawing draw_tiers(const Topology& topology) { return TierDrawer{topology}.draw(); }

}  // namespace tutti::scenarios
