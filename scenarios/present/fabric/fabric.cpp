#include "scenarios/present/fabric/fabric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/present/fabric/drawing.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/present/html/scale.hpp"
#include "sim/model/audit.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using topology::LinkId;

constexpr Pen failed_pen{colours::ink, 1.4, "4 3"};
constexpr Lettering key_text{.anchor = Anchor::start, .size = 11};

// Whether most cables between switches join two switches of the same level.
bool is_direct_network(const topology::Topology& topology) {
  std::ptrdiff_t sideways = 0;
  for (const topology::Cable& cable : topology.cables) {
    if (cable.a == cable.b) continue;  // a SimGrid platform's backbone
    if (topology.heights[cable.a] == topology.heights[cable.b]) {
      ++sideways;
    } else if (!topology.is_host(std::min(cable.a, cable.b))) {
      --sideways;
    }
  }
  return sideways > 0;
}

FabricDrawing drawing_of(const topology::Topology& topology) {
  if (!topology.torus.empty()) return draw_torus(topology);
  const bool has_groups = std::ranges::any_of(topology.cables, [&](const topology::Cable& cable) {
    return topology.level_names[cable.level] == "global";
  });
  return has_groups || is_direct_network(topology) ? draw_circle(topology) : draw_tiers(topology);
}

class HeatMap {
 public:
  explicit HeatMap(const LoadedFabric& fabric)
      : fabric_(fabric), topology_(fabric.cluster->topology()) {}

  double busiest_load() const { return load_of(busiest_in(0, topology_.first_gpu_link())); }

  Figure draw(double full_scale) const {
    const FabricDrawing drawing = drawing_of(topology_);
    Svg svg = drawing.behind;
    draw_cables(svg, drawing, full_scale);
    svg.append(drawing.in_front);
    double y = drawing.size.y + 10;
    draw_key(svg, y, full_scale);
    for (const std::string& note : notes_on(drawing))
      svg.text({0, y += 15}, key_text.shortened(note, 1.15 * drawing.size.x), key_text);
    return {fabric_.caption, svg.finish(drawing.size.x, y + 8)};
  }

 private:
  bool in_seconds() const { return fabric_.duration.value > 0; }
  double load_of(LinkId link) const {
    const std::vector<float>& loads = *fabric_.loads;
    return link < loads.size() ? loads[link] * (in_seconds() ? fabric_.duration.value : 1) : 0;
  }
  std::string text_of_load(double load) const {
    return in_seconds() ? to_string(Seconds{load}) : percent(load);
  }
  std::string text_of_link(LinkId link) const {
    return fmt::format("{}: {}", topology::link_name(*fabric_.cluster, link),
                       has_failed(link) ? "failed" : text_of_load(load_of(link)));
  }
  bool has_failed(LinkId link) const { return topology_.cable(link / 2).failed; }

  LinkId busiest_in(LinkId first, LinkId end) const {
    LinkId busiest = first;
    for (LinkId link = first; link < end; ++link) {
      if (load_of(link) > load_of(busiest)) busiest = link;
    }
    return busiest;
  }

  // The busiest cables are drawn last, and a failed one over all that share its stroke.
  void draw_cables(Svg& svg, const FabricDrawing& drawing, double full_scale) const {
    constexpr std::size_t crowd = 200;
    std::vector<std::pair<LinkId, const FabricDrawing::Stroke*>> shown;
    for (const auto& [key, stroke] : drawing.strokes) {
      std::vector<LinkId> working;
      std::optional<LinkId> failed;
      for (const std::size_t cable : stroke.cables) {
        const auto link = static_cast<LinkId>(2 * cable);
        if (has_failed(link)) failed = link;
        if (!has_failed(link)) working.push_back(busiest_in(link, link + 2));
      }
      if (failed) shown.emplace_back(*failed, &stroke);
      if (working.empty()) continue;
      shown.emplace_back(std::ranges::max(working, {}, [&](LinkId link) { return load_of(link); }),
                         &stroke);
    }
    std::ranges::stable_sort(shown, {}, [&](const auto& each) {
      return std::pair{has_failed(each.first), load_of(each.first)};
    });
    const auto lines = std::ranges::count(shown, 0, [](auto each) { return each.second->width; });
    const double thinnest = std::cmp_greater(lines, crowd) ? 0.6 : 1.3;
    for (const auto& [link, stroke] : shown) {
      const double heat = load_of(link) / full_scale;
      const std::string colour = heat_colour(heat);
      const Pen pen{colour, stroke->width > 0 ? stroke->width : thinnest * (1 + heat)};
      svg.path(stroke->outline, has_failed(link) ? failed_pen : pen, text_of_link(link));
    }
  }

  void draw_key(Svg& svg, double y, double full_scale) const {
    constexpr int steps = 20;
    constexpr double step_width = 7;
    constexpr double left = 28;
    svg.text({0, y}, "idle", key_text);
    for (int step = 0; step < steps; ++step) {
      svg.box({left + (step * step_width), y - 4}, {step_width + 0.5, 8},
              heat_colour(step / (steps - 1.0)));
    }
    const std::string most = in_seconds() ? "busy for " + text_of_load(full_scale)
                                          : text_of_load(full_scale) + " of capacity";
    double x = left + (steps * step_width) + 6;
    svg.text({x, y}, most, key_text);
    if (std::ranges::none_of(topology_.cables, &topology::Cable::failed)) return;
    x += key_text.width_of(most) + 16;
    svg.path(line({x, y}, {x + 20, y}), failed_pen);
    svg.text({x + 25, y}, "failed", key_text);
  }

  std::vector<std::string> notes_on(const FabricDrawing& drawing) const {
    const LinkId cable = busiest_in(0, topology_.first_gpu_link());
    const std::string whole = in_seconds() ? " of " + to_string(fabric_.duration) : "";
    std::vector<std::string> notes{
        busiest_load() > 0 ? fmt::format("The busiest cable is {}{}.", text_of_link(cable), whole)
                           : "No cable is used."};
    std::vector<std::string> slow;
    for (const topology::Finding& fault : topology::find_faults(topology_)) {
      if (fault.kind == topology::Finding::Kind::slow_cable && fault.cable)
        slow.push_back(topology::cable_name(topology_, *fault.cable));
    }
    if (!slow.empty()) notes.push_back(fmt::format("Slow: {}.", detail::first_few(slow)));
    const LinkId inside = busiest_in(topology_.first_gpu_link(), topology_.first_memory());
    if (!topology_.gpu_cables.empty() && load_of(inside) > 0)
      notes.push_back("Links between GPUs are not drawn. The busiest is " + text_of_link(inside) +
                      ".");
    notes.insert(notes.end(), drawing.how_to_read.begin(), drawing.how_to_read.end());
    if (drawing.folded)
      notes.emplace_back("Neighbouring nodes are drawn as one, with the busiest of their cables.");
    return notes;
  }

  const LoadedFabric& fabric_;
  const topology::Topology& topology_;
};

}  // namespace

std::vector<Figure> fabric_figures(const std::vector<LoadedFabric>& fabrics) {
  std::vector<HeatMap> maps;
  double full_scale = 0;
  for (const LoadedFabric& fabric : fabrics) {
    const topology::Topology& topology = fabric.cluster->topology();
    if (!topology.wired || topology.cables.empty() || fabric.loads->empty()) continue;
    full_scale = std::max(full_scale, maps.emplace_back(fabric).busiest_load());
  }
  std::vector<Figure> figures;
  if (full_scale == 0) return figures;
  if (fabrics.front().duration.value == 0) full_scale = std::max(full_scale, 1.0);
  for (const HeatMap& map : maps) figures.push_back(map.draw(full_scale));
  figures.front().starts_row = figures.size() > 1;
  return figures;
}

}  // namespace tutti::scenarios
