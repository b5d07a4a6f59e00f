// A SimGrid platform has links and routes but no switches; the graph is recovered from the routes.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "sim/formats/importers/format.hpp"
#include "sim/formats/importers/simgrid_file.hpp"
#include "sim/model/sets.hpp"

namespace tutti::topology {
namespace {

class ListedRoutes final : public Scheme {
 public:
  explicit ListedRoutes(Platform& platform)
      : hosts_(platform.hosts.size()),
        starts_(std::move(platform.starts)),
        steps_(std::move(platform.steps)) {}

  std::span<const LinkId> between(HostId from, HostId to) const {
    const std::size_t pair = from * hosts_ + to;
    return {steps_.data() + starts_[pair], steps_.data() + starts_[pair + 1]};
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (HostId from = 0; from < hosts_; ++from) {
      for (HostId to = 0; to < hosts_; ++to) {
        if (!between(from, to).empty()) visit(from, to, between(from, to));
      }
    }
  }

  void route(const Topology& topology, Terminal from, Terminal to, Chooser /*chooser*/,
             std::vector<LinkId>& links) const override {
    const std::span<const LinkId> steps = between(from.host, to.host);
    if (steps.empty()) {
      throw InputError(fmt::format("the platform has no route from {} to {}",
                                   topology.names[from.host], topology.names[to.host]));
    }
    links.insert(links.end(), steps.begin(), steps.end());
  }

 private:
  std::size_t hosts_;
  std::vector<std::uint32_t> starts_;
  std::vector<LinkId> steps_;
};

// Where one step of a route ends, the next begins. Links that have no direction, such as backbones
// and limiters, lie within one node. Fails if that would make two hosts one.
bool recover_graph(const Platform& platform, const ListedRoutes& routes, Draft& draft) {
  const std::size_t hosts = platform.hosts.size();
  const auto tail = [&](LinkId step) { return hosts + step; };
  DisjointSets sets{hosts + 2 * platform.links.size()};
  std::unordered_map<std::string_view, std::size_t> named;
  for (HostId host = 0; host < hosts; ++host) named.emplace(platform.hosts[host], host);
  for (LinkId step = 0; step < 2 * platform.links.size(); ++step) {
    const PlatformLink& link = platform.links[step / 2];
    if (link.sharing != Cable::Sharing::each_way) sets.union_set(tail(step), tail(step ^ 1U));
    const std::string& name = step % 2 == 0 ? link.from : link.to;
    if (!name.empty())
      sets.union_set(tail(step), named.try_emplace(name, tail(step)).first->second);
  }
  routes.for_each([&](HostId from, HostId to, std::span<const LinkId> steps) {
    std::size_t at = from;
    for (const LinkId step : steps) {
      sets.union_set(at, tail(step));
      at = tail(step ^ 1U);
    }
    sets.union_set(at, std::size_t{to});
  });
  std::unordered_map<std::size_t, NodeId> nodes;
  for (HostId host = 0; host < hosts; ++host) {
    if (!nodes.emplace(sets.find_set(std::size_t{host}), host).second) return false;
  }
  for (LinkId step = 0; step < 2 * platform.links.size(); ++step) {
    const auto [node, fresh] = nodes.try_emplace(sets.find_set(tail(step)));
    const PlatformLink& link = platform.links[step / 2];
    if (fresh) {
      std::string name = step % 2 == 0 ? link.from : link.to;
      if (name.empty()) {
        for (name = fmt::format("switch{}", nodes.size() - hosts - 1); named.contains(name);)
          name += '_';
      }
      node->second = draft.add_switch(std::move(name));
    }
    Cable& cable = draft.topology.cables[step / 2];
    (step % 2 == 0 ? cable.a : cable.b) = node->second;
  }
  return true;
}

// All links lie within one node. Each host gets an arm to it that is as wide as the first and last
// links of its routes, and half as long as its shortest, so that bounds on the star hold. Hosts
// with no route between them get stars of their own.
void stand_in_star(const ListedRoutes& routes, Draft& draft) {
  Topology& topology = draft.topology;
  topology.wired = false;
  topology.level_names = {"host", "leaf", "network"};
  topology.notes.emplace_back(
      "The routes do not form a graph of switches, so only the platform's links are counted.");
  DisjointSets parts{draft.hosts()};
  routes.for_each([&](HostId from, HostId to, std::span<const LinkId> /*steps*/) {
    parts.union_set(std::size_t{from}, std::size_t{to});
  });
  std::unordered_map<std::size_t, NodeId> centres;
  const auto centre_of = [&](HostId host) {
    const auto [known, is_new] = centres.try_emplace(parts.find_set(std::size_t{host}));
    if (is_new)
      known->second = draft.add_switch(
          centres.size() == 1 ? "(network)" : fmt::format("(network {})", centres.size()));
    return known->second;
  };
  for (Cable& cable : topology.cables) {
    cable.a = cable.b = centre_of(0);
    cable.level = 2;
  }
  std::vector<std::set<std::size_t>> outer(draft.hosts());
  std::vector<Seconds> shortest(draft.hosts(), {std::numeric_limits<double>::infinity()});
  routes.for_each([&](HostId from, HostId to, std::span<const LinkId> steps) {
    Seconds latency;
    for (const LinkId step : steps) latency += topology.cables[step / 2].latency;
    for (const HostId host : {from, to}) shortest[host] = std::min(shortest[host], latency);
    outer[from].insert(steps.front() / 2);
    outer[to].insert(steps.back() / 2);
  });
  for (HostId host = 0; host < draft.hosts(); ++host) {
    Cable arm{.a = host,
              .b = centre_of(host),
              .latency = outer[host].empty() ? Seconds{} : 0.5 * shortest[host],
              .level = 1};
    for (const std::size_t cable : outer[host]) {
      arm.bandwidth = arm.bandwidth + topology.cables[cable].bandwidth;
      if (topology.cables[cable].sharing == Cable::Sharing::none)
        arm.sharing = Cable::Sharing::none;
    }
    if (outer[host].empty()) arm.bandwidth = {1};
    topology.cables.push_back(arm);
  }
}

// All hosts have one model, so the slowest loopback stands for all.
void add_loopback(const Platform& platform, Topology& topology) {
  if (platform.loopbacks.empty()) return;
  const PlatformLink& slowest =
      *std::ranges::min_element(platform.loopbacks, {}, &PlatformLink::bandwidth);
  if (!(slowest.bandwidth > 0 && slowest.latency >= 0)) return;
  topology.loopback = {
      {slowest.bandwidth}, {slowest.latency}, slowest.sharing != Cable::Sharing::none};
  const auto alike = std::ranges::count_if(platform.loopbacks, [&](const PlatformLink& link) {
    return link.bandwidth == slowest.bandwidth && link.latency == slowest.latency;
  });
  if (alike < std::ssize(platform.hosts))
    topology.notes.push_back(fmt::format(
        "Hosts differ in their loopback links, and all get the slowest, {}.", slowest.name));
}

Draft read_simgrid(const Source& source) {
  Platform platform = read_platform(source);
  const auto routes = std::make_shared<ListedRoutes>(platform);
  const yaml::Node* bandwidth = source.keys.find("bandwidth");
  const yaml::Node* latency = source.keys.find("latency");
  Draft draft;
  draft.topology.notes = platform.notes;
  add_loopback(platform, draft.topology);
  for (const std::string& name : platform.hosts) draft.add_host(name);
  for (const PlatformLink& link : platform.links) {
    Cable& cable = draft.connect(0, 0);
    cable.bandwidth =
        bandwidth != nullptr ? bandwidth->as(parse_bandwidth) : Bandwidth{link.bandwidth};
    cable.latency = latency != nullptr ? latency->as(parse_seconds) : Seconds{link.latency};
    cable.sharing = link.sharing;
    draft.topology.cable_names.push_back(link.name);
  }
  if (!recover_graph(platform, *routes, draft)) {
    stand_in_star(*routes, draft);
    draft.routings.clear();
  } else if (std::ranges::any_of(platform.links, &std::string::empty, &PlatformLink::from)) {
    draft.topology.notes.emplace_back(
        "Switches and cables are inferred from the routes, so the real network may have more of "
        "them.");
  }
  draft.routings.insert(draft.routings.begin(), {RoutingPolicy::tables, routes});
  return draft;
}

bool is_simgrid_line(std::string_view line) {
  return line.starts_with('<') && (line.find("<platform") != std::string_view::npos ||
                                   line.starts_with("<!DOCTYPE platform"));
}

}  // namespace

Format formats::simgrid() { return {"SimGrid XML", {}, is_simgrid_line, read_simgrid}; }

}  // namespace tutti::topology
