// A torus of routers with one host each. The first dimension counts fastest. A dimension of two has
// one cable between its routers.
#include <algorithm>

#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

struct Dimension {
  std::uint32_t size = 0;
  std::uint32_t stride = 0;
  std::uint32_t first_cable = 0;

  std::uint32_t coordinate(std::uint32_t router) const { return router / stride % size; }
  std::uint32_t step(std::uint32_t router, bool forward) const {
    const std::uint32_t at = coordinate(router);
    return router - at * stride + (at + (forward ? 1 : size - 1)) % size * stride;
  }
  /// From a router to the next.
  std::uint32_t cable(std::uint32_t router) const {
    return first_cable + (size == 2 ? router / (2 * stride) * stride + router % stride : router);
  }
};

// The shorter direction in each dimension: one after another, or else mixed at the chooser's will.
class MinimalTorusRouting final : public Scheme {
 public:
  MinimalTorusRouting(std::vector<Dimension> dimensions, bool in_order)
      : dimensions_(std::move(dimensions)), in_order_(in_order) {}

  void route(const Topology& /*topology*/, Terminal from, Terminal to, Chooser chooser,
             std::vector<LinkId>& links) const override {
    links.push_back(from.adapter);
    for (std::uint32_t at = from.host; at != to.host;) {
      const Dimension& dimension = pick(at, to.host, chooser);
      const std::uint32_t here = dimension.coordinate(at);
      const std::uint32_t ahead =
          (dimension.coordinate(to.host) + dimension.size - here) % dimension.size;
      // Half way round, even routers go forward and odd ones back, which loads both ways alike.
      const bool forward = 2 * ahead == dimension.size ? here % 2 == 0 : 2 * ahead < dimension.size;
      const std::uint32_t next = dimension.step(at, forward);
      links.push_back(forward ? 2 * dimension.cable(at) : 2 * dimension.cable(next) + 1);
      at = next;
    }
    links.push_back(to.adapter ^ 1U);
  }

 private:
  const Dimension& pick(std::uint32_t at, std::uint32_t goal, Chooser& chooser) const {
    const auto differs = [&](const Dimension& d) { return d.coordinate(at) != d.coordinate(goal); };
    auto found = std::ranges::find_if(dimensions_, differs);
    if (in_order_) return *found;
    const auto open = static_cast<std::uint32_t>(std::count_if(found, dimensions_.end(), differs));
    for (std::uint32_t skip = chooser.next(open); skip > 0; --skip) {
      found = std::find_if(found + 1, dimensions_.end(), differs);
    }
    return *found;
  }

  std::vector<Dimension> dimensions_;
  bool in_order_;
};

// Halving the longest dimension cuts each of its rings twice, unless the hosts' own cables are the
// narrower. A dimension of two, cut once, is as wide as a ring of four.
std::optional<Bandwidth> torus_cut(const Topology& topology,
                                   const std::vector<Dimension>& dimensions) {
  std::uint32_t longest = 0;
  for (const Dimension& d : dimensions) longest = std::max(longest, d.size == 2 ? 4 : d.size);
  if (longest == 0 || longest % 2 != 0) return std::nullopt;
  const auto hosts = static_cast<double>(topology.hosts);
  const auto adapters = static_cast<double>(topology.ports(0).size());
  return std::min((2 * hosts / longest) * topology.cables[dimensions[0].first_cable].bandwidth,
                  (hosts / 2 * adapters) * topology.cables[0].bandwidth);
}

}  // namespace

Draft shapes::torus(const std::vector<std::uint32_t>& sizes) {
  double product = 1;
  for (const std::uint32_t size : sizes) product *= size;
  check_size(product, product, product * static_cast<double>(sizes.size() + 1));
  const auto routers = static_cast<std::uint32_t>(product);

  Draft draft;
  draft.topology.level_names = {"host", "leaf", "torus"};
  draft.topology.torus.assign(sizes.begin(), sizes.end());
  draft.add_hosts("host", routers);
  const NodeId first = draft.add_switches("router", routers);
  for (std::uint32_t i = 0; i < routers; ++i) draft.connect(i, first + i).level = 1;
  std::vector<Dimension> dimensions;
  std::uint32_t stride = 1;
  for (const std::uint32_t size : sizes) {
    if (size == 1) continue;
    const Dimension dimension{size, stride,
                              static_cast<std::uint32_t>(draft.topology.cables.size())};
    for (std::uint32_t i = 0; i < routers; ++i) {
      if (size == 2 && dimension.coordinate(i) == 1) continue;
      draft.connect(first + i, first + dimension.step(i, true)).level = 2;
    }
    dimensions.push_back(dimension);
    stride *= size;
  }
  const auto mixed = std::make_shared<MinimalTorusRouting>(dimensions, false);
  draft.routings = {
      {RoutingPolicy::dimension_order, std::make_shared<MinimalTorusRouting>(dimensions, true)},
      {RoutingPolicy::shortest, mixed},
      {RoutingPolicy::ecmp, mixed},
      {RoutingPolicy::adaptive, mixed}};
  draft.cut = [dimensions](const Topology& topology) { return torus_cut(topology, dimensions); };
  return draft;
}

}  // namespace tutti::topology
