#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scenarios/present/fabric/drawing.hpp"

namespace tutti::scenarios {
namespace {

// The dimensions after the second count as one, which numbers the planes.
enum Direction : std::uint8_t { across, down, through, to_host };
using Place = std::array<int, 3>;

class TorusDrawer {
 public:
  explicit TorusDrawer(const topology::Topology& topology) : topology_(topology) {
    std::size_t direction = across;
    for (const int side : topology.torus) {
      if (side > 1) sides_[std::min<std::size_t>(direction++, through)] *= side;
    }
    const int max_side = sides_[through] == 1 ? 24 : 8;
    for (const Direction each : {across, down, through}) {
      routers_in_cell_[each] = (sides_[each] + max_side - 1) / max_side;
      cells_[each] = (sides_[each] + routers_in_cell_[each] - 1) / routers_in_cell_[each];
    }
    planes_in_row_ = static_cast<int>(std::ceil(std::sqrt(cells_[through])));
    pitch_ = std::min(max_pitch, half_width / planes_in_row_ / (cells_[across] + 0.6));
  }

  FabricDrawing draw() {
    drawing_.folded = cells_ != sides_;
    const int rows_of_planes = (cells_[through] + planes_in_row_ - 1) / planes_in_row_;
    drawing_.size = {half_width, plane_size().y * rows_of_planes};
    drawing_.how_to_read = {"Each router's host is at its upper left. Cables wrap around."};
    if (sides_[through] > 1)
      drawing_.how_to_read.emplace_back("A diagonal leads to another plane.");
    add_routers();
    for (std::size_t cable = 0; cable < topology_.cables.size(); ++cable) add_cable(cable);
    return std::move(drawing_);
  }

 private:
  static constexpr double max_pitch = 46;
  static constexpr double room_for_title = 16;

  Place place_of(topology::NodeId node) const {
    const auto router = static_cast<int>(node % topology_.hosts);
    return {router % sides_[across], router / sides_[across] % sides_[down],
            router / sides_[across] / sides_[down]};
  }

  Place cell_of(topology::NodeId node) const {
    Place place = place_of(node);
    for (const Direction each : {across, down, through}) place[each] /= routers_in_cell_[each];
    return place;
  }

  Point plane_size() const {
    return {pitch_ * (cells_[across] + 0.6), (pitch_ * (cells_[down] + 0.2)) + room_for_title};
  }

  Point point_of(const Place& cell) const {
    const int column = cell[through] % planes_in_row_;
    const int row = cell[through] / planes_in_row_;
    return {(plane_size().x * column) + (pitch_ * (cell[across] + 0.5)),
            (plane_size().y * row) + room_for_title + (pitch_ * (cell[down] + 0.5))};
  }

  void add_routers() {
    std::map<Place, Nodes> cells;
    std::map<int, Nodes> planes;
    for (auto node = static_cast<topology::NodeId>(topology_.hosts); node < topology_.nodes();
         ++node) {
      cells[cell_of(node)].push_back(node);
      planes[cell_of(node)[through]].push_back(node);
    }
    const Lettering number{.colour = colours::paper, .size = 9};
    const double room_for_number = number.width_of(std::to_string(topology_.hosts - 1)) + 3;
    const bool numbered = !drawing_.folded && room_for_number <= 0.5 * pitch_;
    const Point size = numbered ? Point{room_for_number, 12} : Point{0.24 * pitch_, 0.24 * pitch_};
    for (const auto& [cell, routers] : cells) {
      const Point at = point_of(cell);
      drawing_.in_front.box({at.x - (size.x / 2), at.y - (size.y / 2)}, size, colours::ink,
                            name_of_group(topology_, routers));
      drawing_.in_front.dot({at.x - (0.4 * pitch_), at.y - (0.4 * pitch_)}, 0.055 * pitch_,
                            colours::muted);
      if (numbered)
        drawing_.in_front.text(at, std::to_string(routers.front() - topology_.hosts), number);
    }
    for (const auto& [plane, routers] : planes) {
      const Point first = point_of({0, 0, plane});
      drawing_.behind.text({first.x - (pitch_ / 2), first.y - (pitch_ / 2) - (room_for_title / 2)},
                           fmt::format("{} to {}", topology_.names[routers.front()],
                                       topology_.names[routers.back()]),
                           {.anchor = Anchor::start, .size = 10});
    }
  }

  Direction direction_of(const topology::Cable& cable) const {
    for (const Direction each : {across, down, through}) {
      if (place_of(cable.a)[each] != place_of(cable.b)[each]) return each;
    }
    return to_host;
  }

  // A cable leads from `a` to the next router. The last router's cable wraps around to the first.
  std::string outline_of(Place cell, Direction direction) const {
    const auto stub = [&](const Place& from, double x, double y) {
      const Point at = point_of(from);
      return line(at, {at.x + (x * pitch_), at.y + (y * pitch_)});
    };
    if (direction == to_host) return stub(cell, -0.4, -0.4);
    if (direction == through) return stub(cell, 0.4, 0.4);
    const Point step = direction == across ? Point{1, 0} : Point{0, 1};
    if (cell[direction] + 1 < cells_[direction]) return stub(cell, step.x, step.y);
    const std::string leaving = stub(cell, step.x / 2, step.y / 2);
    cell[direction] = 0;
    return leaving + stub(cell, -step.x / 2, -step.y / 2);
  }

  void add_cable(std::size_t number) {
    const topology::Cable& cable = topology_.cables[number];
    const Place cell = cell_of(cable.a);
    const Direction direction = direction_of(cable);
    const std::size_t index =
        cell[across] + (cells_[across] * (cell[down] + (cells_[down] * cell[through])));
    drawing_.add_cable(number, {index, direction},
                       [&] { return FabricDrawing::Stroke{outline_of(cell, direction)}; });
  }

  const topology::Topology& topology_;
  Place sides_{1, 1, 1};
  Place routers_in_cell_{};
  Place cells_{};
  int planes_in_row_ = 1;
  double pitch_ = 0;
  FabricDrawing drawing_;
};

}  // namespace

FabricDrawing draw_torus(const topology::Topology& topology) {
  return TorusDrawer{topology}.draw();
}

}  // namespace tutti::scenarios
