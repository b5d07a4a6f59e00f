#include "scenarios/present/html/fabric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/svg.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using topology::LinkId;
using topology::NodeId;
using topology::Topology;

constexpr std::size_t max_hosts_at_half_width = 64;
constexpr std::size_t max_host_groups = 128;
constexpr std::size_t max_switch_groups = 32;
constexpr std::size_t max_groups_on_ring = 64;
constexpr std::uint32_t max_layer = 7;
constexpr double layer_pitch = 78;
constexpr double ring_radius = 170;
constexpr double room_for_titles = 100;

// Nodes that are drawn as one.
struct Group {
  std::size_t layer = 0;
  double place = 0;  // from 0 to 1 along its layer
  std::string name;
};

// Hosts at the bottom and each level of switches above them, or all on rings if most cables
// between switches join two of one level, as in a torus.
class Drawing {
 public:
  explicit Drawing(const Topology& topology) : topology_(topology), group_of_(topology.nodes()) {
    std::ptrdiff_t sideways = 0;
    for (const topology::Cable& cable : topology.cables) {
      if (topology.heights[cable.a] == topology.heights[cable.b]) {
        ++sideways;
      } else if (!topology.is_host(std::min(cable.a, cable.b))) {
        --sideways;
      }
    }
    round_ = sideways > 0;

    std::map<std::uint32_t, std::vector<NodeId>> layers;
    for (NodeId node = 0; node < topology.nodes(); ++node) {
      layers[std::min(topology.heights[node], max_layer)].push_back(node);
    }
    // Hosts lie under their switch.
    std::ranges::stable_sort(layers[0], {}, [&](NodeId host) {
      return topology.forwards(host) || topology.ports(host).empty()
                 ? host
                 : topology.head(topology.ports(host).front());
    });
    for (const auto& [height, nodes] : layers) add_layer(nodes);
  }

  bool is_wide() const { return !round_ && topology_.hosts > max_hosts_at_half_width; }
  bool is_folded() const { return groups_.size() < topology_.nodes(); }
  double width() const { return is_wide() ? Svg::full_width : Svg::half_width; }
  double height() const {
    return round_ ? (2 * ring_radius) + 20
                  : (layer_pitch * static_cast<double>(titles_.size() - 1)) + 24;
  }
  std::size_t group_of(NodeId node) const { return group_of_[node]; }

  std::string outline(std::size_t from, std::size_t to) const {
    const Point a = point_of(groups_[from]);
    const Point b = point_of(groups_[to]);
    Point bend{(a.x + b.x) / 2, (a.y + b.y) / 2};
    if (groups_[from].layer == groups_[to].layer) {
      const double pull = std::min(1.0, 0.1 + (std::hypot(a.x - b.x, a.y - b.y) / ring_radius / 2));
      bend = round_ ? Point{std::lerp(bend.x, width() / 2, pull),
                            std::lerp(bend.y, height() / 2, pull)}
                    : Point{bend.x, bend.y + (layer_pitch / 2)};
    }
    return fmt::format("M{}Q{} {}", coordinates(a), coordinates(bend), coordinates(b));
  }

  void draw_nodes(Svg& svg) const {
    for (const Group& group : groups_) {
      const Point at = point_of(group);
      if (group.layer == 0) {
        svg.dot(at, 3, "#5a6577", group.name);
      } else {
        const double half = round_ ? 3.5 : 6;
        svg.box({at.x - half, at.y - half}, {2 * half, 2 * half}, "#1d2430", group.name);
      }
    }
    for (std::size_t layer = 0; layer < titles_.size(); ++layer) {
      const double y = round_ ? 10 + (16 * static_cast<double>(layer)) : point_of({layer, 0, ""}).y;
      svg.text({0, y}, titles_[layer], Svg::Anchor::start);
    }
  }

 private:
  void add_layer(const std::vector<NodeId>& nodes) {
    const bool hosts = titles_.empty();
    const std::size_t most = round_  ? max_groups_on_ring
                             : hosts ? max_host_groups
                                     : max_switch_groups;
    const std::size_t each = (nodes.size() + most - 1) / most;
    for (std::size_t first = 0; first < nodes.size(); first += each) {
      const std::size_t end = std::min(first + each, nodes.size());
      for (std::size_t i = first; i < end; ++i) group_of_[nodes[i]] = groups_.size();
      std::string name = topology_.names[nodes[first]];
      if (end - first > 1) name += fmt::format(" and {} more", end - first - 1);
      const double place = static_cast<double>(first + end) / 2 / static_cast<double>(nodes.size());
      groups_.push_back({titles_.size(), place, name});
    }
    titles_.push_back(hosts ? detail::counted(nodes.size(), "host")
                            : detail::counted(nodes.size(), "switch", "switches"));
  }

  Point point_of(const Group& group) const {
    const auto layer = static_cast<double>(group.layer);
    if (!round_) {
      return {std::lerp(room_for_titles, width(), group.place),
              height() - 12 - (layer_pitch * layer)};
    }
    const double radius = ring_radius - (20 * layer);
    const double angle = 2 * std::numbers::pi * group.place;
    return {(width() / 2) + (radius * std::sin(angle)),
            (height() / 2) - (radius * std::cos(angle))};
  }

  const Topology& topology_;
  bool round_ = false;
  std::vector<std::size_t> group_of_;
  std::vector<Group> groups_;
  std::vector<std::string> titles_;  // by layer
};

// From pale grey through amber to dark red.
std::string heat_colour(double heat) {
  static constexpr std::array<std::array<double, 3>, 5> stops{
      {{221, 226, 234}, {242, 212, 115}, {240, 160, 60}, {215, 80, 35}, {140, 15, 50}}};
  const double at = std::clamp(heat, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(at), stops.size() - 2);
  std::string colour = "#";
  for (std::size_t part = 0; part < 3; ++part) {
    const double mixed =
        std::lerp(stops[below][part], stops[below + 1][part], at - static_cast<double>(below));
    colour += fmt::format("{:02x}", std::lround(mixed));
  }
  return colour;
}

void draw_key(Svg& svg, Point middle, double hottest) {
  constexpr int steps = 20;
  constexpr double step_width = 8;
  const double left = middle.x - (steps * step_width / 2);
  for (int step = 0; step < steps; ++step) {
    const double heat = step / (steps - 1.0);
    svg.box({left + (step * step_width), middle.y - 4}, {step_width + 0.5, 8}, heat_colour(heat),
            percent(heat * hottest));
  }
  svg.text({left - 6, middle.y}, "idle", Svg::Anchor::end);
  svg.text({left + (steps * step_width) + 6, middle.y}, percent(hottest) + " of capacity",
           Svg::Anchor::start);
}

}  // namespace

Figure fabric_figure(std::string caption, const Cluster& cluster, const std::vector<float>& loads) {
  const Topology& topology = cluster.topology();
  const Drawing drawing{topology};
  std::map<std::pair<std::size_t, std::size_t>, LinkId> busiest;
  for (LinkId link = 0; link < std::min<std::size_t>(loads.size(), topology.first_gpu_link());
       ++link) {
    const std::size_t from = drawing.group_of(topology.tail(link));
    const std::size_t to = drawing.group_of(topology.head(link));
    if (from == to) continue;
    LinkId& best = busiest.try_emplace(std::minmax(from, to), link).first->second;
    if (loads[link] > loads[best] || topology.cables[best / 2].failed) best = link;
  }
  std::vector<LinkId> links;
  for (const auto& [groups, link] : busiest) links.push_back(link);
  std::ranges::stable_sort(links, {}, [&](LinkId link) { return loads[link]; });
  const double hottest = std::max(1.0F, links.empty() ? 0 : loads[links.back()]);

  Svg svg;
  constexpr std::size_t crowd = 400;
  const double stroke = links.size() > crowd ? 0.6 : 1.2;
  for (const LinkId link : links) {
    const bool failed = topology.cables[link / 2].failed;
    const double heat = loads[link] / hottest;
    svg.path(drawing.outline(drawing.group_of(topology.tail(link)),
                             drawing.group_of(topology.head(link))),
             failed ? "#1d2430" : heat_colour(heat), stroke * (1 + heat),
             fmt::format("{}: {}", topology::link_name(cluster, link),
                         failed ? "failed" : percent(loads[link])),
             failed);
  }
  drawing.draw_nodes(svg);
  draw_key(svg, {drawing.width() / 2, drawing.height() + 10}, hottest);
  if (drawing.is_folded()) caption += "; folded, with the busiest cable between two groups";
  return {std::move(caption), svg.finish(drawing.width(), drawing.height() + 22),
          drawing.is_wide()};
}

}  // namespace tutti::scenarios
