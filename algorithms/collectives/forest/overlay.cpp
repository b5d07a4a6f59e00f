#include "algorithms/collectives/forest/overlay.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "algorithms/runtime/topology_order.hpp"
#include "algorithms/selection/teams.hpp"

namespace tutti::forest {
namespace {

using Members = std::vector<int>;

constexpr Bytes long_message{1 << 20};

// Each arc is routed alone, since only a few of them will be used together.
selection::Network::Routes route_of(const Overlay& overlay, Rank from, Rank to, int adapter) {
  const Group& group = *overlay.group;
  const selection::Network& network = selection::Teams::of(group).network();
  const Flow flow{.from = group.job_rank(from),
                  .to = group.job_rank(to),
                  .adapter = overlay.number_of(adapter)};
  selection::Network::Routes routes;
  network.route({&flow, 1}, {.striped = network.stripes(long_message)}, routes);
  return routes;
}

// Calls `join(a, b)` for all pairs of up to `few` members. Of more members, it joins those that are
// 1, 2, 4, ... places apart.
template <class Join>
void join_all(const Members& members, std::size_t few, const Join& join) {
  const std::size_t count = members.size();
  for (std::size_t step = 1; 2 * step <= count; step = count <= few ? step + 1 : 2 * step) {
    for (std::size_t i = 0; i < count; ++i) join(members[i], members[(i + step) % count]);
  }
}

// Chooses the pairs of ranks that get an arc each way. Hosts are the domains of level 0.
class Pairing {
 public:
  struct Pair {
    Rank low;
    Rank high;
    int adapter;
    friend auto operator<=>(const Pair&, const Pair&) = default;
  };

  Pairing(const Group& group, const selection::Network::Wiring& wiring)
      : group_(group), ranks_(group.hierarchy().domains(0)), parts_(ranks_.size()) {
    std::iota(parts_.begin(), parts_.end(), 0);
    for (Rank rank = 0; rank < group.size(); ++rank)
      ranks_[group.hierarchy().domain(0, rank)].push_back(rank);
    for (const Members& host : ranks_)
      join_all(host, few_members(), [&](Rank a, Rank b) { add(a, b, -1); });
    for (const Members& site : wiring.sites)
      join_all(site, max_clique, [&](int a, int b) { join_hosts(a, b); });
    for (const auto& [a, b] : wiring.neighbours) join_domains(wiring.sites[a], wiring.sites[b]);
    const int levels = group.hierarchy().levels();
    for (int level = 0; level + 1 < levels; ++level) join_siblings(level);
    // On a direct network, a route between other ranks would only load several cables.
    if (wiring.neighbours.empty() || !is_connected()) join_siblings(levels - 1);
    std::ranges::sort(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  }

  std::vector<Pair> pairs;

 private:
  static constexpr std::size_t max_clique = 8;
  static constexpr std::size_t max_mesh = 32;

  // Each pair of a GPU mesh has a link of its own.
  std::size_t few_members() const { return group_.geometry().gpu_mesh ? max_mesh : max_clique; }

  void add(Rank a, Rank b, int adapter) {
    pairs.push_back({std::min(a, b), std::max(a, b), adapter});
  }

  // Every rank and every adapter of both hosts gets a pair.
  void join_hosts(int a, int b) {
    if (a == b) return;
    parts_[part_of(a)] = part_of(b);
    const Members& these = ranks_[a];
    const Members& those = ranks_[b];
    const Geometry& geometry = group_.geometry();
    const Geometry::Position& one = geometry.positions[these[0]];
    const Geometry::Position& other = geometry.positions[those[0]];
    const bool is_one_fabric = one.gpu_domain == other.gpu_domain;
    if (is_one_fabric && geometry.gpu_mesh && these.size() <= max_clique) {
      for (const Rank rank : these) {
        for (const Rank peer : those) add(rank, peer, -1);
      }
    }
    const std::size_t adapters = is_one_fabric ? 1 : std::max(one.adapters, other.adapters);
    const bool each_has_a_rank = std::min(these.size(), those.size()) >= adapters;
    for (std::size_t i = 0; i < std::max({these.size(), those.size(), adapters}); ++i) {
      add(these[i % these.size()], those[i % those.size()],
          each_has_a_rank ? -1 : static_cast<int>(i % adapters));
    }
  }

  void join_domains(const Members& these, const Members& those) {
    for (std::size_t i = 0; i < std::max(these.size(), those.size()); ++i)
      join_hosts(these[i % these.size()], those[i % those.size()]);
  }

  // Joins the domains of a level that share one of the next.
  void join_siblings(int level) {
    const Hierarchy& hierarchy = group_.hierarchy();
    const bool is_top = level + 1 == hierarchy.levels();
    std::vector<Members> hosts(hierarchy.domains(level));
    std::vector<Members> siblings(is_top ? 1 : hierarchy.domains(level + 1));
    for (const Rank rank : detail::TopologyOrder::of(group_).ranks) {
      const int host = hierarchy.domain(0, rank);
      if (ranks_[host][0] != rank) continue;
      const int domain = hierarchy.domain(level, rank);
      if (hosts[domain].empty())
        siblings[is_top ? 0 : hierarchy.domain(level + 1, rank)].push_back(domain);
      hosts[domain].push_back(host);
    }
    for (const Members& family : siblings)
      join_all(family, max_clique, [&](int a, int b) { join_domains(hosts[a], hosts[b]); });
  }

  int part_of(int host) {
    while (parts_[host] != host) host = parts_[host] = parts_[parts_[host]];
    return host;
  }
  bool is_connected() {
    return std::ranges::all_of(parts_, [&](int host) { return part_of(host) == part_of(0); });
  }

  const Group& group_;
  std::vector<Members> ranks_;  // by host
  std::vector<int> parts_;      // union-find over hosts
};

}  // namespace

Overlay::Overlay(const Group& members, bool bypass)
    : group(&members),
      bypasses(bypass),
      leaving(members.size()),
      levels(members.size(), Estimate::processor) {
  const selection::Network& network = selection::Teams::of(members).network();
  is_irregular = network.is_irregular();
  combine_per_byte = network.costs(long_message, true).combine.value / long_message.value;

  std::unordered_map<std::uint32_t, std::uint32_t> resources;  // by link
  const auto add_arc = [&](Rank from, Rank to, int adapter) {
    const selection::Network::Routes routes = route_of(*this, from, to, adapter);
    leaving[from].push_back(static_cast<ArcId>(arcs.size()));
    Arc& arc = arcs.emplace_back(
        Arc{from, to, adapter, routes.routes[0].latency, routes.routes[0].through_memory});
    for (const auto [id, share] : routes.hops) {
      const selection::Network::LinkCost link = network.link(id);
      if (link.seconds_per_byte == 0) continue;
      auto resource = static_cast<std::uint32_t>(levels.size());
      if (link.shared) resource = resources.try_emplace(id, resource).first->second;
      if (resource == levels.size()) levels.push_back(link.level);
      arc.uses.push_back({resource, share * link.seconds_per_byte});
    }
  };
  const Pairing pairing{members, network.wiring(members)};
  for (const auto [low, high, adapter] : pairing.pairs) {
    add_arc(low, high, adapter);
    add_arc(high, low, adapter);
  }
}

std::optional<int> Overlay::adapter_with_queues(ArcId arc) const {
  const Arc& ends = arcs[arc];
  const auto is_adapter = [&](const Use& use) { return levels[use.resource] == Estimate::adapter; };
  if (std::ranges::count_if(ends.uses, is_adapter) < 2) return std::nullopt;
  const Geometry::Position& sender = group->geometry().positions[ends.from];
  const int adapter = ends.adapter < 0 ? sender.rail : ends.adapter;
  // Adapter numbers wrap around, so each adapter has many. ECMP hashes that number together with
  // the queue. If three numbers give the planned route, the route is assumed to ignore the hash.
  const auto planned = route_of(*this, ends.from, ends.to, ends.adapter).hops;
  for (int turn = 0; turn < 3; ++turn) {
    const int name = adapter + (turn * sender.adapters);
    using Hop = selection::Network::Hop;
    if (!std::ranges::equal(planned, route_of(*this, ends.from, ends.to, name).hops, {}, &Hop::link,
                            &Hop::link))
      return std::nullopt;
  }
  return adapter;
}

void Overlay::add_uses(ArcId arc, Receipt receipt, std::vector<Use>& uses) const {
  uses.insert(uses.end(), arcs[arc].uses.begin(), arcs[arc].uses.end());
  if (receipt == Receipt::combines && combine_per_byte > 0)
    uses.push_back({static_cast<std::uint32_t>(arcs[arc].to), combine_per_byte});
}

}  // namespace tutti::forest
