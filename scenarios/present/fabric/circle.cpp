#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "scenarios/present/fabric/drawing.hpp"
#include "sim/model/sets.hpp"

namespace tutti::scenarios {
namespace {

using topology::NodeId;
using topology::Topology;

constexpr std::size_t max_marks_on_circle = 72;
constexpr std::size_t max_groups_on_circle = 36;
constexpr double circle_radius = 140;
constexpr double spoke_length = 18;

// A dragonfly's groups are joined by global cables alone. Any other network is one group.
std::vector<Nodes> router_groups(const Topology& topology) {
  const auto global = std::ranges::find(topology.level_names, "global");
  const bool has_groups = global != topology.level_names.end();
  topology::DisjointSets sets{topology.nodes()};
  for (const topology::Cable& cable : topology.cables) {
    if (cable.level != global - topology.level_names.begin()) sets.union_set(cable.a, cable.b);
  }
  std::map<std::size_t, std::size_t> index_of_set;
  std::vector<Nodes> groups;
  for (NodeId node = 0; node < topology.nodes(); ++node) {
    if (!topology.forwards(node)) continue;
    const auto [entry, is_new] =
        index_of_set.try_emplace(has_groups ? sets.find_set(node) : 0, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(node);
  }
  return groups;
}

class CircleDrawer {
 public:
  explicit CircleDrawer(const Topology& topology)
      : topology_(topology), mark_of_(topology.nodes()) {}

  FabricDrawing draw() {
    const std::vector<Nodes> groups = router_groups(topology_);
    const std::vector<std::vector<Nodes>> arcs = folded_into(max_groups_on_circle, groups);
    for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
      Nodes routers;
      for (const Nodes& group : arcs[arc])
        routers.insert(routers.end(), group.begin(), group.end());
      add_marks(arc, arcs.size(), folded_into(max_marks_on_circle / arcs.size(), routers));
    }
    draw_marks();
    for (std::size_t cable = 0; cable < topology_.cables.size(); ++cable) add_cable(cable);
    if (arcs.size() > 1) {
      shade_arcs();
      drawing_.how_to_read.push_back(fmt::format(
          "The {} groups are shaded, and global cables cross the circle.", groups.size()));
    }
    if (!topology_.forwards(0)) drawing_.how_to_read.emplace_back("Spokes lead to hosts.");
    return std::move(drawing_);
  }

 private:
  struct Mark {
    double turn = 0;  // from 0 to 1, clockwise from the top
    std::size_t arc = 0;
  };

  Point point_at(double turn, double radius) const {
    const double angle = 2 * std::numbers::pi * turn;
    return {(drawing_.size.x / 2) + (radius * std::sin(angle)),
            (drawing_.size.y / 2) - (radius * std::cos(angle))};
  }

  void add_marks(std::size_t arc, std::size_t arcs, const std::vector<Nodes>& marks) {
    const double filled = arcs > 1 ? 0.8 : 1;
    for (std::size_t i = 0; i < marks.size(); ++i) {
      for (const NodeId node : marks[i]) mark_of_[node] = marks_.size();
      const double along = filled * (as_double(i) + 0.5) / as_double(marks.size());
      marks_.push_back({(as_double(arc) + along) / as_double(arcs), arc});
      members_.push_back(marks[i]);
      drawing_.folded = drawing_.folded || marks[i].size() > 1;
    }
  }

  void draw_marks() {
    constexpr double label_radius = circle_radius + spoke_length + 6;
    const std::vector<std::string> labels = labels_of(topology_, members_);
    Lettering lettering{.size = 10};
    double widest = 0;
    for (const std::string& label : labels) widest = std::max(widest, lettering.width_of(label));
    drawing_.size = {half_width, 2 * (label_radius + widest)};
    for (std::size_t i = 0; i < marks_.size(); ++i) {
      const double turn = marks_[i].turn;
      drawing_.in_front.dot(point_at(turn, circle_radius), 3.5, colours::ink,
                            name_of_group(topology_, members_[i]));
      lettering.anchor = turn < 0.5 ? Anchor::start : Anchor::end;
      lettering.angle = (360 * turn) + (turn < 0.5 ? -90 : 90);
      drawing_.in_front.text(point_at(turn, label_radius), labels[i], lettering);
    }
  }

  void shade_arcs() {
    constexpr double overhang = 0.008;
    constexpr int steps = 24;
    for (std::size_t arc = 0; arc <= marks_.back().arc; ++arc) {
      const auto own = std::ranges::equal_range(marks_, arc, {}, &Mark::arc);
      std::vector<Point> points;
      for (int step = 0; step <= steps; ++step) {
        const double turn =
            std::lerp(own.front().turn - overhang, own.back().turn + overhang, 1.0 * step / steps);
        points.push_back(point_at(turn, circle_radius - 6));
      }
      drawing_.behind.path(polyline(points), {"#d6e4fa", 26});
    }
  }

  void add_cable(std::size_t number) {
    const topology::Cable& cable = topology_.cables[number];
    const NodeId router = std::max(cable.a, cable.b);
    const NodeId other = std::min(cable.a, cable.b);
    const bool is_spoke = !topology_.forwards(other);
    const std::size_t from = mark_of_[router];
    const std::size_t to = is_spoke ? from : mark_of_[other];
    drawing_.add_cable(number, {std::min(from, to), std::max(from, to), is_spoke}, [&] {
      const double turn = marks_[from].turn;
      const Point a = point_at(turn, circle_radius);
      // A cable within a folded mark points inwards.
      if (from == to)
        return FabricDrawing::Stroke{
            line(a, point_at(turn, circle_radius + (is_spoke ? spoke_length : -9)))};
      const Point b = point_at(marks_[to].turn, circle_radius);
      const Point centre = point_at(0, 0);
      const double pull =
          std::min(1.0, 0.06 + (std::hypot(a.x - b.x, a.y - b.y) / circle_radius / 3));
      return FabricDrawing::Stroke{curve(
          a,
          {std::lerp((a.x + b.x) / 2, centre.x, pull), std::lerp((a.y + b.y) / 2, centre.y, pull)},
          b)};
    });
  }

  const Topology& topology_;
  std::vector<std::size_t> mark_of_;
  std::vector<Mark> marks_;
  std::vector<Nodes> members_;  // by mark
  FabricDrawing drawing_;
};

}  // namespace

FabricDrawing draw_circle(const Topology& topology) { return CircleDrawer{topology}.draw(); }

}  // namespace tutti::scenarios
