#include "sim/model/terminals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>

namespace tutti::topology {
namespace {

std::size_t terminal_count(const Topology& topology, HostId host) {
  return topology.forwards(host) || !topology.ports(host).empty() ? rails_of(topology, host) : 0;
}

// The first adapter that failed is replaced by the last that works, and so on. So a failure moves
// no other rail, and the lowest rails are all different for as long as there are enough.
Terminal terminal_among_failed(const Topology& topology, HostId host, std::uint32_t rail) {
  const std::span<const LinkId> working = topology.ports(host);
  const std::span<const LinkId> failed = topology.all_ports(host).subspan(working.size());
  std::vector<LinkId> all;
  std::ranges::merge(working, failed, std::back_inserter(all));
  LinkId adapter = all[rail];
  if (const auto found = std::ranges::find(failed, adapter); found != failed.end()) {
    adapter = working[working.size() - 1 -
                      (static_cast<std::size_t>(found - failed.begin()) % working.size())];
  }
  return {host, adapter, topology.head(adapter),
          static_cast<std::uint32_t>(std::ranges::find(all, adapter) - all.begin())};
}

Terminal terminal(const Topology& topology, HostId host, std::size_t slot) {
  if (topology.forwards(host)) return {host, no_link, host};
  const std::span<const LinkId> ports = topology.all_ports(host);
  const auto rail = static_cast<std::uint32_t>(ports.size() == 1 ? 0 : slot % ports.size());
  if (topology.ports(host).size() < ports.size())
    return terminal_among_failed(topology, host, rail);
  return {host, ports[rail], topology.head(ports[rail]), rail};
}

}  // namespace

std::uint32_t rails_of(const Topology& topology, HostId host) {
  return topology.forwards(host) ? 1 : static_cast<std::uint32_t>(topology.all_ports(host).size());
}

Terminals terminals(const Topology& topology, RankLocation from, RankLocation to) {
  for (std::size_t i = 0; i < terminal_count(topology, from.host); ++i) {
    Terminal start = terminal(topology, from.host, from.slot + i);
    for (std::size_t j = 0; j < terminal_count(topology, to.host); ++j) {
      Terminal end = terminal(topology, to.host, to.slot + j);
      if (topology.parts[start.node] != topology.parts[end.node]) continue;
      start.diverted = i > 0;
      end.diverted = j > 0;
      return {start, end};
    }
  }
  throw InputError(fmt::format("there is no route from {} to {}: no working cables connect them",
                               topology.names[from.host], topology.names[to.host]));
}

std::vector<NodeId> parts_of(const Topology& topology, HostId host) {
  if (topology.forwards(host)) return {topology.parts[host]};
  std::vector<NodeId> parts;
  for (const LinkId link : topology.ports(host))
    parts.push_back(topology.parts[topology.head(link)]);
  std::ranges::sort(parts);
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  return parts;
}

}  // namespace tutti::topology
