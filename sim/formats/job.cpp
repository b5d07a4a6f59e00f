#include "sim/formats/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/host_finder.hpp"
#include "sim/formats/importers/hostfile.hpp"
#include "sim/formats/importers/hostlist.hpp"
#include "sim/model/placement.hpp"

namespace tutti::topology {
namespace {

// In the order of PlacementPolicy.
constexpr auto policies =
    std::to_array<std::string_view>({"block", "cyclic", "scattered", "random", "compact"});

std::vector<HostId> allowed_hosts(const Topology& topology, const Job& job) {
  std::vector<HostId> hosts(job.hosts.empty() ? topology.hosts : 0);
  std::iota(hosts.begin(), hosts.end(), 0);
  if (job.hosts.empty()) return hosts;
  const HostFinder finder{topology};
  std::vector<bool> listed(topology.hosts);
  for (const std::string& name : expand_hostlist(job.hosts)) {
    const HostId host = hosts.emplace_back(finder.find(name));
    if (listed[host]) throw InputError(fmt::format("the job's hosts list {} twice", name));
    listed[host] = true;
  }
  return hosts;
}

std::vector<HostId> by_hostfile(const Topology& topology, const Job& job,
                                std::vector<std::string>& notes) {
  if (!job.hosts.empty()) throw InputError("give the job a hostfile or a list of hosts, not both");
  const std::string text = read_description(job.placement);
  const Source source{text, job.placement};
  const HostFinder finder{topology};
  std::vector<HostId> hosts;
  notes = read_hostfile(source, [&](const HostfileLine& line) {
    const std::size_t slots = line.slots > 0 ? line.slots : job.ranks_per_host;
    check_ranks(hosts.size() + slots);
    hosts.insert(hosts.end(), slots,
                 finder.find(finder.knows(line.host) ? line.host
                                                     : line.host.substr(line.host.find('@') + 1)));
  });
  if (static_cast<std::size_t>(job.ranks) > hosts.size()) {
    source.fail(0, fmt::format("{} ranks do not fit in its {} slots", job.ranks, hosts.size()));
  }
  if (job.ranks > 0) hosts.resize(job.ranks);
  return hosts;
}

std::vector<HostId> hosts_of_ranks(const Topology& topology, const Job& job,
                                   std::vector<std::string>& notes) {
  const std::string name = detail::to_lower(job.placement);
  if (const auto* const found = std::ranges::find(policies, name); found != policies.end()) {
    return hosts_by_policy(topology, job, static_cast<PlacementPolicy>(found - policies.begin()),
                           allowed_hosts(topology, job));
  }
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(job.placement, ignored)) {
    throw InputError(detail::unknown_name("placement", job.placement, policies) +
                     ", and no hostfile has that name");
  }
  return by_hostfile(topology, job, notes);
}

}  // namespace

bool is_hostlist(const std::string& placement) {
  std::error_code ignored;
  return placement.find('[') != std::string::npos && placement.find('/') == std::string::npos &&
         !std::filesystem::exists(placement, ignored);
}

Placement place(const Cluster& cluster, Job job) {
  if (job.ranks_per_host == 0)
    job.ranks_per_host = std::max(1, static_cast<Rank>(host_model(cluster).gpus.count));
  if (job.ranks < 0 || job.ranks_per_host < 1) {
    throw InputError("a job needs at least one rank, and at least one rank per host");
  }
  if (is_hostlist(job.placement)) {
    if (!job.hosts.empty())
      throw InputError("both the placement and 'hosts' are lists of hosts; give only one of them");
    job.hosts = std::exchange(job.placement, "block");
  }
  std::vector<std::string> notes;
  Placement placement =
      place_on_hosts(cluster, job, hosts_of_ranks(cluster.topology(), job, notes));
  placement.notes = std::move(notes);
  if (detail::to_lower(job.placement) == "compact") {
    std::vector<std::string> names;
    for (const RankLocation location : placement.locations) {
      if (location.slot == 0) names.push_back(cluster.topology().names[location.host]);
    }
    placement.hostlist = compress_hostlist(names);
  }
  return placement;
}

}  // namespace tutti::topology
