// Lays a job's ranks on hosts.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <unordered_map>

#include "algorithms/support/random.hpp"
#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"
#include "sim/topology/formats/hostfile.hpp"
#include "sim/topology/routing/router.hpp"

namespace tutti::topology {
namespace {

constexpr auto policies =
    std::to_array<std::string_view>({"block", "cyclic", "scattered", "random"});

void check_ranks(std::size_t ranks) {
  if (ranks > most_ranks) {
    throw InputError(fmt::format("the job has more ranks than the limit of {}", most_ranks));
  }
}

// The first host of every leaf switch, then the second of every one, and so on.
std::vector<HostId> dealt_over_leaves(const Topology& topology, std::vector<HostId> hosts) {
  std::vector<std::uint32_t> taken(topology.nodes());
  std::vector<std::uint32_t> turn(topology.hosts);
  for (const HostId host : hosts) {
    const std::span<const LinkId> ports = topology.ports(host);
    turn[host] = taken[ports.empty() ? host : topology.head(ports[0])]++;
  }
  std::ranges::stable_sort(hosts, {}, [&](HostId host) { return turn[host]; });
  return hosts;
}

std::vector<HostId> by_policy(const Topology& topology, const Job& job, std::string_view policy) {
  const auto per_host = static_cast<std::size_t>(job.ranks_per_host);
  const std::size_t ranks = job.ranks > 0 ? job.ranks : topology.hosts * per_host;
  check_ranks(ranks);
  const std::size_t used = (ranks + per_host - 1) / per_host;
  if (used > topology.hosts) {
    throw InputError(fmt::format(
        "{} ranks do not fit on {} hosts with {} a host; raise --ranks-per-host to {}", ranks,
        topology.hosts, per_host, (ranks + topology.hosts - 1) / topology.hosts));
  }
  std::vector<HostId> order(topology.hosts);
  std::iota(order.begin(), order.end(), 0);
  if (policy == "scattered") order = dealt_over_leaves(topology, std::move(order));
  std::vector<std::size_t> seats(ranks);
  std::iota(seats.begin(), seats.end(), 0);
  if (policy == "random") {
    // Streams of their own: the bisection patterns of the same seed count theirs from 0.
    order = detail::shuffled<HostId>(topology.hosts, job.seed, UINT32_MAX);
    seats = detail::shuffled<std::size_t>(ranks, job.seed, UINT32_MAX - 1);
  }
  std::vector<HostId> hosts;
  hosts.reserve(ranks);
  const bool cyclic = policy == "cyclic";
  for (const std::size_t seat : seats)
    hosts.push_back(order[cyclic ? seat % used : seat / per_host]);
  return hosts;
}

// Hostfiles and fabrics often differ in letter case, or in whether a name has its domain.
class HostFinder {
 public:
  explicit HostFinder(const Topology& topology)
      : names_(topology.names.begin(),
               topology.names.begin() + static_cast<std::ptrdiff_t>(topology.hosts)) {
    for (HostId host = 0; host < names_.size(); ++host) {
      exact_.emplace(names_[host], host);
      const auto [entry, fresh] = short_.emplace(short_name(names_[host]), host);
      if (!fresh) entry->second = ambiguous;
    }
  }

  HostId find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = short_.find(short_name(name));
    if (found != short_.end() && found->second != ambiguous) {
      const std::string_view known = names_[found->second];
      if (name.find('.') == std::string::npos || known.find('.') == std::string::npos ||
          detail::to_lower(name) == detail::to_lower(known)) {
        return found->second;
      }
    }
    throw InputError(detail::unknown_name("host", name, names_));
  }

 private:
  static constexpr HostId ambiguous = no_link;
  static std::string short_name(std::string_view name) {
    return detail::to_lower(name.substr(0, name.find('.')));
  }

  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, HostId> exact_;
  std::unordered_map<std::string, HostId> short_;
};

std::vector<HostId> by_hostfile(const Topology& topology, const Job& job) {
  const std::string text = read_description(job.placement);
  const Source source{text, job.placement};
  const HostFinder finder{topology};
  std::vector<HostId> hosts;
  read_hostfile(source, [&](const HostfileLine& line) {
    const std::size_t slots = line.slots > 0 ? line.slots : job.ranks_per_host;
    check_ranks(hosts.size() + slots);
    hosts.insert(hosts.end(), slots, finder.find(line.host));
  });
  if (static_cast<std::size_t>(job.ranks) > hosts.size()) {
    source.fail(0, fmt::format("{} ranks do not fit in its {} slots", job.ranks, hosts.size()));
  }
  if (job.ranks > 0) hosts.resize(job.ranks);
  return hosts;
}

std::vector<HostId> hosts_of_ranks(const Topology& topology, const Job& job) {
  const std::string policy = detail::to_lower(job.placement);
  if (std::ranges::find(policies, policy) != policies.end())
    return by_policy(topology, job, policy);
  std::error_code ignored;
  if (policy.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(job.placement, ignored)) {
    throw InputError(detail::unknown_name("placement", job.placement, policies) +
                     ", and no hostfile has that name");
  }
  return by_hostfile(topology, job);
}

void check_connected(const Topology& topology, const std::vector<Seat>& seats) {
  std::map<std::vector<NodeId>, HostId> seen;  // one host for each way of being attached
  const auto refuse = [&](HostId a, HostId b) {
    throw InputError(
        fmt::format("the job spans {} and {}, which are not connected by working cables; keep it "
                    "to one part of "
                    "the cluster with --ranks or a hostfile",
                    topology.names[a], topology.names[b]));
  };
  for (const Seat seat : seats) {
    if (seat.slot != 0) continue;
    const std::vector<NodeId> parts = parts_of(topology, seat.host);
    if (!parts.empty() && seen.contains(parts)) continue;
    for (const auto& [other_parts, other] : seen) {
      if (std::ranges::find_first_of(parts, other_parts) == parts.end()) refuse(other, seat.host);
    }
    seen.emplace(parts, seat.host);
  }
}

void check_stragglers(const Job& job, std::size_t ranks) {
  for (const Straggler& straggler : job.stragglers) {
    if (straggler.rank < 0 || static_cast<std::size_t>(straggler.rank) >= ranks) {
      throw InputError(fmt::format("the straggler rank {} is not among the job's {} ranks",
                                   straggler.rank, ranks));
    }
    if (!(straggler.delay.value >= 0 && straggler.slowdown > 0)) {
      throw InputError(fmt::format(
          "the straggler rank {} needs a delay from 0 up and a slowdown above 0", straggler.rank));
    }
  }
}

}  // namespace

Placement place(const Cluster& cluster, const Job& job) {
  const Topology& topology = cluster.topology();
  if (job.ranks < 0 || job.ranks_per_host < 1) {
    throw InputError("a job needs at least one rank, and at least one rank a host");
  }
  const std::vector<HostId> hosts = hosts_of_ranks(topology, job);
  check_stragglers(job, hosts.size());
  std::vector<Seat> seats;
  seats.reserve(hosts.size());
  std::vector<std::uint32_t> taken(topology.hosts);
  for (const HostId host : hosts) seats.push_back({host, taken[host]++});
  check_connected(topology, seats);

  std::vector<std::vector<int>> labels{{hosts.begin(), hosts.end()}};
  for (const std::vector<NodeId>& domains : topology.domains) {
    std::vector<int>& level = labels.emplace_back();
    level.reserve(hosts.size());
    for (const HostId host : hosts) level.push_back(static_cast<int>(domains[host]));
  }
  return {std::move(seats), Hierarchy{std::move(labels)}, job.stragglers};
}

}  // namespace tutti::topology
