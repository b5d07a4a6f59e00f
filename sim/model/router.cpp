#include "sim/model/router.hpp"

#include <algorithm>
#include <utility>

namespace tutti::topology {

Router::Router(const Topology& topology, const Routing& routing, std::uint64_t seed)
    : scheme_(routing.scheme),
      addresses_(topology.cables.size()),
      seed_(Chooser::mixed(seed)),
      adaptive_(routing.policy == RoutingPolicy::adaptive),
      takes_detours_(routing.detours),
      hashed_(adaptive_ || routing.policy == RoutingPolicy::ecmp) {
  if (!scheme_) {
    scheme_ = shortest_paths(topology);
  } else if (std::ranges::any_of(topology.cables, &Cable::failed)) {
    fallback_ = shortest_paths(topology);
  }

  // The adapters of a switch get consecutive addresses. Failed ones count, so that a failure moves
  // no route that it does not touch.
  std::vector<std::uint32_t> next_address(topology.nodes() + 1);
  const auto switch_of = [&](const Cable& cable) {
    return topology.is_host(cable.a) != topology.is_host(cable.b) ? std::max(cable.a, cable.b) : 0;
  };
  for (const Cable& cable : topology.cables) {
    if (switch_of(cable) != 0) ++next_address[switch_of(cable)];
  }
  // Hosts on spines come last and are not counted, so that they move no route between the others.
  std::uint32_t addresses = 0;
  for (const bool upper : {false, true}) {
    address_count_ = addresses;
    for (NodeId node = 0; node < topology.nodes(); ++node) {
      if (topology.is_upper_switch(node) == upper)
        addresses += std::exchange(next_address[node], addresses);
    }
  }
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    const NodeId node = switch_of(topology.cables[i]);
    if (node != 0) addresses_[i] = next_address[node]++;
  }
  if (addresses == address_count_)
    address_count_ = std::max(addresses, static_cast<std::uint32_t>(topology.hosts));
}

std::uint64_t Router::flow_of(RankLocation from, RankLocation to) const {
  const auto hash = [](std::uint64_t before, RankLocation location) {
    return Chooser::mixed(before ^ (std::uint64_t{location.host} << 32U | location.slot));
  };
  return hash(hash(seed_, from), to);
}

void Router::add_path(const Topology& topology, const Terminals& ends, std::uint64_t flow,
                      std::vector<LinkId>& links) const {
  const auto& [start, end] = ends;
  const Chooser chooser =
      hashed_ ? Chooser::by_hash(flow)
              : Chooser::by_address(end.adapter == no_link ? end.host : addresses_[end.adapter / 2],
                                    address_count_);
  const std::size_t first = links.size();
  scheme_->route(topology, start, end, chooser, links);
  const auto failed = [&](LinkId link) { return topology.cables[link / 2].failed; };
  if (fallback_ && std::ranges::any_of(std::span{links}.subspan(first), failed)) {
    // All routes that are moved share a digit of the address, so a hash spreads them better.
    links.resize(first);
    fallback_->route(topology, start, end, Chooser::by_hash(flow), links);
  }
}

void Router::add_detour(const Topology& topology, const Terminals& ends, std::uint64_t flow,
                        std::vector<LinkId>& links) const {
  const auto switches = static_cast<std::uint32_t>(topology.nodes() - topology.hosts);
  const NodeId node = static_cast<NodeId>(topology.hosts) + Chooser::by_hash(~flow).next(switches);
  if (topology.parts[node] != topology.parts[ends.start.node])
    return add_path(topology, ends, flow, links);
  const Terminal stop{.node = node};
  add_path(topology, {ends.start, stop}, flow, links);
  add_path(topology, {stop, ends.end}, flow, links);
}

const Pools& Router::pools(const Topology& topology) const {
  std::call_once(pools_found_, [&] { pools_.emplace(topology); });
  return *pools_;
}

}  // namespace tutti::topology
