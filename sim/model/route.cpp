#include "sim/model/route.hpp"

#include <algorithm>
#include <tutti/channel.hpp>
#include <utility>

#include "algorithms/runtime/switch_leg.hpp"
#include "algorithms/selection/bypass.hpp"
#include "sim/model/gpu_fabric.hpp"
#include "sim/model/router.hpp"

namespace tutti::topology {
namespace {

using detail::SwitchLeg;

// Adaptive routing chooses among this many shortest paths, and as many detours.
constexpr std::uint64_t adaptive_paths = 8;

class RouteFinder {
 public:
  RouteFinder(const Cluster& cluster, RankLocation from, RankLocation to, Route& route)
      : cluster_(cluster),
        topology_(cluster.topology()),
        router_(*topology_.router),
        from_(from),
        to_(to),
        route_(route) {}

  void find(RouteOptions options) {
    route_.links.clear();
    route_.paths.clear();
    route_.adaptive_rate = {};
    const std::optional<SwitchLeg> leg = SwitchLeg::of(options.adapter);
    if (leg) options.adapter = 0;
    if (topology_.host.gpus.count > 0) take_bypass_from(options.adapter);
    const bool shares_fabric =
        topology_.host.gpus.count > 0 &&
        topology_.gpu_domain_of(from_.host) == topology_.gpu_domain_of(to_.host);
    if (shares_fabric && cross_gpu_fabric(from_, to_)) {
      route_.medium = Route::Medium::gpu_fabric;
      if (leg && has_reducing_switches(topology_, route_.medium)) keep_to_gpu_leg(*leg);
      return end_path(1);
    }
    if (from_.host == to_.host) {
      route_.medium = Route::Medium::memory;
      route_.links.push_back(topology_.first_memory() + from_.host);
      return end_path(1);
    }
    route_.medium = Route::Medium::network;
    if (leg && !shares_fabric && has_reducing_switches(topology_, route_.medium))
      return add_network_leg(*leg);
    if (shares_fabric) replaced_links_ = std::exchange(route_.links, {});
    const std::uint32_t stripes = options.striped ? topology_.host.stripe : 1;
    for (std::uint32_t stripe = 0; stripe < stripes; ++stripe) add_stripe(options, stripe, stripes);
  }

 private:
  // Leaves in `code` the adapter and the queue that a bypassing number stands for.
  void take_bypass_from(std::uint16_t& code) {
    constexpr int own = selection::bypassing(-1);
    const int adapter = (code - 1) % Channel::max_adapters;
    bypass_ = adapter >= own;
    if (bypass_) code = adapter == own ? 0 : static_cast<std::uint16_t>(code - (own + 1));
  }

  bool cross_gpu_fabric(RankLocation from, RankLocation to) {
    return add_gpu_links(topology_, gpu_at(topology_, from), gpu_at(topology_, to), bypass_,
                         route_.links);
  }

  // The route is the sender's link to the switch, and the receiver's from it. The root's own block
  // goes through the switch too, so a trunk takes both directions of the root's link.
  void keep_to_gpu_leg(SwitchLeg leg) {
    std::vector<LinkId>& links = route_.links;
    const auto roots = links.begin() + (leg.multicasts ? 0 : 1);
    if (leg.is_trunk) {
      links.push_back(*roots ^ 1U);
    } else {
      links.erase(roots);
    }
  }

  // The tree is made of the routes to its root, which a multicast takes backwards. A branch climbs
  // one cable for each level of switches, until it meets the tree.
  void add_network_leg(SwitchLeg leg) {
    const auto [member, root] = leg.multicasts ? std::pair{to_, from_} : std::pair{from_, to_};
    std::vector<LinkId>& links = route_.links;
    const Terminals ends = terminals(topology_, member, root);
    cross_host(member, ends.start, /*outward=*/true);
    const std::size_t in_host = links.size();
    router_.add_path(topology_, ends, router_.flow_of(root, root), links);
    if (leg.is_trunk) {
      cross_host(root, ends.end, /*outward=*/false);
    } else {
      const int leaf_level = topology_.host.gpus.domain > 1 ? 2 : 1;
      links.resize(std::min(links.size(), in_host + 1 + std::max(leg.level - leaf_level, 0)));
    }
    for (LinkId& id : links) {
      if (leg.multicasts && id < topology_.first_memory() &&
          topology_.cable(id / 2).sharing != Cable::Sharing::both_ways)
        id ^= 1U;
    }
    end_path(1);
  }

  void add_stripe(RouteOptions options, std::uint32_t stripe, std::uint32_t stripes) {
    // Stripes are spaced out, so that those of neighbouring ranks interleave.
    const auto directed = [&](RankLocation at) {
      const std::uint32_t first =
          options.adapter > 0 ? (options.adapter - 1U) % Channel::max_adapters : at.slot;
      return RankLocation{at.host, first + (stripe * rails_of(topology_, at.host) / stripes)};
    };
    const Terminals ends = terminals(topology_, directed(from_), directed(to_));
    const std::uint64_t flow =
        router_.flow_of(from_, to_) + (std::uint64_t{options.adapter + stripe} << 32U);
    const auto add = [&](double share, const auto& cross_network) {
      route_.links.insert(route_.links.end(), replaced_links_.begin(), replaced_links_.end());
      cross_host(from_, ends.start, /*outward=*/true);
      cross_network();
      cross_host(to_, ends.end, /*outward=*/false);
      end_path(share);
    };

    if ((router_.is_adaptive() || options.spread) && router_.pools(topology_).exist() &&
        !topology_.is_upper_switch(ends.start.node) && !topology_.is_upper_switch(ends.end.node)) {
      return add(1.0 / stripes, [&] {
        route_.links.push_back(ends.start.adapter);
        router_.pools(topology_).add_path(topology_, ends.start.node, ends.end.node, route_.links);
        route_.links.push_back(ends.end.adapter ^ 1U);
      });
    }
    add(1.0 / stripes, [&] { router_.add_path(topology_, ends, flow, route_.links); });
    if (!router_.is_adaptive()) return;

    route_.adaptive_rate = route_.adaptive_rate + rate_of(ends.start);
    for (std::uint64_t i = 1; i < adaptive_paths; ++i)
      add(0, [&] { router_.add_path(topology_, ends, flow + i, route_.links); });
    for (std::uint64_t i = 0; router_.takes_detours() && i < adaptive_paths; ++i) {
      add(0, [&] { router_.add_detour(topology_, ends, flow + i, route_.links); });
    }
  }

  // A host that forwards can send on all its ports.
  Bandwidth rate_of(const Terminal& start) const {
    if (start.adapter != no_link) return link(cluster_, start.adapter).goodput;
    Bandwidth sum;
    for (const LinkId port : topology_.ports(start.host)) sum = sum + link(cluster_, port).goodput;
    return sum;
  }

  // GPUs and adapters are paired off in turn, and a GPU reaches another's adapter through that GPU.
  // A processor reaches all adapters, but a rail that it did not choose costs it a copy.
  void cross_host(RankLocation rank, const Terminal& terminal, bool outward) {
    bool through_memory = terminal.diverted;
    if (topology_.host.gpus.count > 0) {
      const std::uint32_t pairs =
          std::min(topology_.host.gpus.count, rails_of(topology_, rank.host));
      if (rank.slot % pairs == terminal.rail % pairs) return;
      const RankLocation other{rank.host, terminal.rail % pairs};
      through_memory = !cross_gpu_fabric(outward ? rank : other, outward ? other : rank);
    }
    if (through_memory) route_.links.push_back(topology_.first_memory() + rank.host);
  }

  // A path that the route has already is dropped, unless it has a share of its own.
  void end_path(double share) {
    const std::uint32_t first =
        route_.paths.empty() ? 0 : route_.paths.back().first + route_.paths.back().count;
    const Route::Path path{first, static_cast<std::uint32_t>(route_.links.size()) - first, share};
    const auto is_same = [&](const Route::Path& other) {
      return std::ranges::equal(route_.links_of(other), route_.links_of(path));
    };
    if (share == 0 && std::ranges::any_of(route_.paths, is_same)) {
      route_.links.resize(first);
    } else {
      route_.paths.push_back(path);
    }
  }

  const Cluster& cluster_;
  const Topology& topology_;
  const Router& router_;
  RankLocation from_;
  RankLocation to_;
  Route& route_;
  bool bypass_ = false;
  std::vector<LinkId> replaced_links_;  // GPU links that a detour over the network still loads
};

}  // namespace

bool has_reducing_switches(const Topology& topology, Route::Medium medium) {
  if (medium == Route::Medium::gpu_fabric) return topology.host.gpus.reduces_in_switch;
  return medium == Route::Medium::network && topology.sharp;
}

void find_route(const Cluster& cluster, RankLocation from, RankLocation to, RouteOptions options,
                Route& route) {
  RouteFinder{cluster, from, to, route}.find(options);
}

}  // namespace tutti::topology
