#include "sim/model/router.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>
#include <utility>

namespace tutti::topology {
namespace {

std::size_t terminal_count(const Topology& topology, HostId host) {
  return topology.forwards(host) ? 1 : topology.ports(host).size();
}

Terminal terminal(const Topology& topology, HostId host, std::size_t slot) {
  if (topology.forwards(host)) return {host, no_link, host};
  const std::span<const LinkId> ports = topology.ports(host);
  const LinkId adapter = ports[ports.size() == 1 ? 0 : slot % ports.size()];
  return {host, adapter, topology.head(adapter)};
}

// The adapters of the two slots, or the next that share a part of the fabric: rails need not meet.
std::pair<Terminal, Terminal> terminals(const Topology& topology, RankLocation from,
                                        RankLocation to) {
  for (std::size_t i = 0; i < terminal_count(topology, from.host); ++i) {
    const Terminal start = terminal(topology, from.host, from.slot + i);
    for (std::size_t j = 0; j < terminal_count(topology, to.host); ++j) {
      const Terminal end = terminal(topology, to.host, to.slot + j);
      if (topology.parts[start.node] == topology.parts[end.node]) return {start, end};
    }
  }
  throw InputError(fmt::format("there is no route from {} to {}: no working cables connect them",
                               topology.names[from.host], topology.names[to.host]));
}

}  // namespace

Router::Router(const Topology& topology, std::shared_ptr<const Scheme> scheme, std::uint64_t seed)
    : scheme_(std::move(scheme)),
      addresses_(topology.cables.size()),
      seed_(Chooser::mixed(seed)),
      hashed_(topology.routing == "ecmp") {
  if (!scheme_) {
    scheme_ = shortest_paths(topology);
  } else if (std::ranges::any_of(topology.cables, &Cable::failed)) {
    detours_ = shortest_paths(topology);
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
  for (std::uint32_t& first : next_address) address_count_ += std::exchange(first, address_count_);
  NodeId part = no_link;
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    const NodeId node = switch_of(topology.cables[i]);
    if (node == 0) continue;
    addresses_[i] = next_address[node]++;
    if (part != no_link && part != topology.parts[node]) keeps_to_slots_ = false;
    part = topology.parts[node];
  }
  address_count_ = std::max(address_count_, static_cast<std::uint32_t>(topology.hosts));
  if (!topology.cable_names.empty()) keeps_to_slots_ = false;
}

void Router::route(const Topology& topology, RankLocation from, RankLocation to,
                   std::vector<LinkId>& links) const {
  const auto [start, end] = terminals(topology, from, to);
  const auto hash = [&](std::uint64_t before, RankLocation location) {
    return Chooser::mixed(before ^ (std::uint64_t{location.host} << 32U | location.slot));
  };
  const Chooser chooser =
      hashed_ ? Chooser::by_hash(hash(hash(seed_, from), to))
              : Chooser::by_address(end.adapter == no_link ? end.host : addresses_[end.adapter / 2],
                                    address_count_);
  links.clear();
  scheme_->route(topology, start, end, chooser, links);
  const auto failed = [&](LinkId link) { return topology.cables[link / 2].failed; };
  if (detours_ && std::ranges::any_of(links, failed)) {
    // All routes that are moved share a digit of the address, so a hash spreads them better.
    links.clear();
    detours_->route(topology, start, end, Chooser::by_hash(hash(hash(seed_, from), to)), links);
  }
}

std::vector<NodeId> parts_of(const Topology& topology, HostId host) {
  std::vector<NodeId> parts;
  for (std::size_t slot = 0; slot < terminal_count(topology, host); ++slot) {
    parts.push_back(topology.parts[terminal(topology, host, slot).node]);
  }
  std::ranges::sort(parts);
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  return parts;
}

}  // namespace tutti::topology
