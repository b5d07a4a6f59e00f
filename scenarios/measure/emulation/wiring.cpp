#include "scenarios/measure/emulation/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "real/common/settings.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using topology::Cable;
using topology::NodeId;
using topology::Topology;

constexpr std::size_t max_hosts = 128;
constexpr std::size_t max_switches = 128;
// The traffic that one core can carry when all hosts send at once, beside the ranks' own work.
constexpr Bandwidth rate_per_core{800e6 / 8};
constexpr double tolerated_overload = 4;
constexpr Bandwidth min_rate{100e3 / 8};

// Shorter latencies are hidden by the kernel's own.
constexpr Seconds noticeable_latency{50e-6};

[[noreturn]] void refuse(const std::string& why) {
  throw InputError("this cluster cannot be emulated: " + why);
}

void require_tree(const Topology& topology) {
  if (!topology.wired) refuse("the routes do not form a graph of cables");
  if (topology.host.gpus.count > 0) refuse("the hosts have GPUs");
  if (topology.nodes() - topology.hosts > max_switches) {
    refuse(fmt::format("there are more than {} switches", max_switches));
  }
  std::vector<NodeId> parent(topology.nodes());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root_of = [&](NodeId node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (std::size_t index = 0; index < topology.cables.size(); ++index) {
    const Cable& cable = topology.cables[index];
    if (cable.failed) continue;
    const auto refuse_cable = [&](std::string_view why) {
      refuse(fmt::format(
          "the cable {} {}; emulation needs a single switch or a tree of switches, such "
          "as a leaf-spine with spines=1",
          topology::cable_name(topology, index), why));
    };
    if (topology.is_host(cable.a) && topology.is_host(cable.b)) refuse_cable("joins two hosts");
    if (cable.sharing != Cable::Sharing::each_way) refuse_cable("is not full duplex");
    if (cable.bandwidth < min_rate) refuse("a cable is slower than " + to_string_in_bits(min_rate));
    // Hosts forward nothing, so their adapters close no loop.
    if (topology.is_host(cable.a) || topology.is_host(cable.b)) continue;
    if (root_of(cable.a) == root_of(cable.b)) refuse_cable("closes a loop");
    parent[root_of(cable.a)] = root_of(cable.b);
  }
}

// A larger burst would let small messages beat the link's rate, and a shorter queue would drop.
std::string shaper(std::string_view device, Bandwidth rate) {
  return fmt::format("qdisc add dev {} root tbf rate {:.0f}bit burst 8000 limit 4000000\n", device,
                     rate.value * 8);
}

std::string bridge_of(NodeId node) { return fmt::format("switch{}", node); }

void plug(NetworkCommands& commands, std::string_view port, NodeId node, Bandwidth rate) {
  commands.ip += fmt::format("link set {} master {} up\n", port, bridge_of(node));
  commands.tc += shaper(port, rate);
}

std::string address_on_rail(std::size_t rail, std::size_t host) {
  return fmt::format("10.{}.0.{}", 77 + rail, host);
}

// Returns the total rate of the host's adapters.
Bandwidth add_host(Wiring& wiring, const Cluster& cluster, topology::HostId id) {
  const Topology& topology = cluster.topology();
  const std::size_t number = wiring.hosts.size() + 1;
  if (number > max_hosts) refuse(fmt::format("the job has more than {} hosts", max_hosts));
  EmulatedHost& host = wiring.hosts[id];
  host.name = topology.names[id];
  host.location = topology::location_name(cluster, id);
  if (topology.ports(id).empty()) refuse(host.name + " has no cable");
  if (topology.ports(id).size() > real::max_interfaces)
    refuse(fmt::format("{} has more than {} adapters", host.name, real::max_interfaces));
  Bandwidth total;
  for (const topology::LinkId link : topology.ports(id)) {
    const std::size_t rail = host.adapters.size();
    const Bandwidth rate = topology.cables[link / 2].bandwidth;
    const EmulatedAdapter& adapter = host.adapters.emplace_back(EmulatedAdapter{
        .name = fmt::format("eth{}", rail),
        .address = address_on_rail(rail, number),
        .switch_port = fmt::format("host{}-{}", number, rail),
        .hardware_address = fmt::format("02:77:00:{:02x}:00:{:02x}", rail, number)});
    host.commands.tc += shaper(adapter.name, rate);
    plug(wiring.switches, adapter.switch_port, topology.head(link), rate);
    total = total + rate;
  }
  if (number == 1) {
    wiring.switches.ip += fmt::format(
        "link set lo up\nlink set {1} address 02:77:00:00:ff:fe\naddress add {0}/16 dev {1}\n",
        emulated_launcher, bridge_of(topology.head(topology.ports(id).front())));
  }
  return total;
}

// Real ranks pair their adapters in order, and look for no other route.
void require_connected_rails(const Wiring& wiring, const Topology& topology) {
  std::map<std::size_t, topology::HostId> first_on_rail;
  const auto part_of = [&](topology::HostId host, std::size_t rail) {
    return topology.parts[topology.head(topology.ports(host)[rail])];
  };
  for (const auto& [id, host] : wiring.hosts) {
    for (std::size_t rail = 0; rail < host.adapters.size(); ++rail) {
      const topology::HostId first = first_on_rail.emplace(rail, id).first->second;
      if (part_of(id, rail) == part_of(first, rail)) continue;
      refuse(fmt::format("no cables connect working adapter {} of {} with that of {}", rail,
                         topology.names[first], host.name));
    }
  }
}

void configure_hosts(Wiring& wiring) {
  for (auto& [id, host] : wiring.hosts) {
    host.commands.ip = "link set lo up\n";
    for (std::size_t rail = 0; rail < host.adapters.size(); ++rail) {
      const EmulatedAdapter& adapter = host.adapters[rail];
      // Larger segments would not fit the shaper's burst, and BBR is slower and erratic here.
      host.commands.ip += fmt::format(
          "link set {0} gso_max_segs 4 up\naddress add {1}/16 dev {0} noprefixroute\n"
          "route add {2} dev {0} src {1} congctl cubic\n",
          adapter.name, adapter.address, subnet_of_rail(rail));
      // All namespaces share one small table of neighbours, but permanent entries do not count.
      for (const auto& [other_id, other] : wiring.hosts) {
        if (other_id == id || rail >= other.adapters.size()) continue;
        host.commands.ip += fmt::format("neighbor add {} lladdr {} dev {} nud permanent\n",
                                        other.adapters[rail].address,
                                        other.adapters[rail].hardware_address, adapter.name);
      }
    }
  }
}

void check_load(Wiring& wiring, Bandwidth load, unsigned cores) {
  const Bandwidth capacity = cores * rate_per_core;
  if (wiring.hosts.size() < 2 || load <= capacity) return;
  const std::size_t hosts = wiring.hosts.size();
  if (load > tolerated_overload * capacity) {
    refuse(fmt::format(
        "the job's {} hosts can send {} together, but this machine's {} cores carry about "
        "{}; --set bandwidth={:.0f}Mbps would fit",
        hosts, to_string_in_bits(load), cores, to_string_in_bits(capacity),
        std::floor(capacity.value * 8e-6 / static_cast<double>(hosts * wiring.rails()))));
  }
  wiring.deviations.overload = {hosts, load, capacity};
}

}  // namespace

std::string subnet_of_rail(std::size_t rail) { return address_on_rail(rail, 0) + "/16"; }

std::string EmulatedHost::interfaces() const {
  std::vector<std::string> names;
  for (const EmulatedAdapter& adapter : adapters) names.push_back(adapter.name);
  return detail::joined(names, ",");
}

std::size_t Wiring::rails() const {
  std::size_t most = 0;
  for (const auto& [id, host] : hosts) most = std::max(most, host.adapters.size());
  return most;
}

Wiring wiring_of(const Cluster& cluster, const topology::Placement& placement, unsigned cores) {
  const Topology& topology = cluster.topology();
  require_tree(topology);

  Wiring wiring;
  for (auto node = static_cast<NodeId>(topology.hosts); node < topology.nodes(); ++node) {
    wiring.switches.ip += fmt::format("link add {} up type bridge\n", bridge_of(node));
  }
  Bandwidth load;
  Seconds max_latency;
  for (const topology::RankLocation location : placement.locations) {
    if (!wiring.hosts.contains(location.host))
      load = load + add_host(wiring, cluster, location.host);
  }
  int trunks = 0;
  for (const Cable& cable : topology.cables) {
    if (cable.failed) continue;
    max_latency = std::max(max_latency, cable.latency);
    if (topology.is_host(cable.a) || topology.is_host(cable.b)) continue;
    const std::string name = fmt::format("trunk{}", trunks++);
    wiring.switches.ip += fmt::format("link add {0}a type veth peer name {0}b\n", name);
    plug(wiring.switches, name + "a", cable.a, cable.bandwidth);
    plug(wiring.switches, name + "b", cable.b, cable.bandwidth);
  }
  require_connected_rails(wiring, topology);
  configure_hosts(wiring);

  check_load(wiring, load, cores);
  if (max_latency >= noticeable_latency) wiring.deviations.latency = max_latency;
  if (topology.efficiency != 1 && std::abs(topology.efficiency - tcp_efficiency) > 0.01) {
    wiring.deviations.efficiency = topology.efficiency;
  }
  if (wiring.rails() > topology.host.stripe) wiring.deviations.stripes = wiring.rails();
  return wiring;
}

}  // namespace tutti::scenarios
