#include "scenarios/measure/emulation/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tutti/error.hpp>

#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using topology::Cable;
using topology::NodeId;
using topology::Topology;

constexpr std::size_t max_hosts = 128;
constexpr std::size_t max_switches = 128;
// What one core carries when all hosts send at once, with the ranks' own work.
constexpr Bandwidth rate_per_core{800e6 / 8};
constexpr double tolerated_overload = 4;
constexpr Bandwidth min_rate{100e3 / 8};

// Shorter latencies drown in the kernel's own.
constexpr Seconds noticeable_latency{50e-6};

[[noreturn]] void refuse(const std::string& why) {
  throw InputError("this cluster cannot be emulated: " + why);
}

void require_tree(const Topology& topology) {
  if (!topology.wired) refuse("its routes follow no graph of cables");
  if (topology.host.gpus.count > 0) refuse("its hosts have GPUs");
  if (topology.nodes() - topology.hosts > max_switches) {
    refuse(fmt::format("it has more than {} switches", max_switches));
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
      refuse(
          fmt::format("the cable {} {}; only a single switch or a tree of switches can be, such "
                      "as a leaf-spine with spines=1",
                      topology::cable_name(topology, index), why));
    };
    if (topology.is_host(cable.a) && topology.is_host(cable.b)) refuse_cable("joins two hosts");
    if (cable.sharing != Cable::Sharing::each_way) refuse_cable("is not full duplex");
    if (root_of(cable.a) == root_of(cable.b)) refuse_cable("closes a loop");
    const NodeId lower = std::min(cable.a, cable.b);
    if (topology.is_host(lower) && topology.ports(lower).size() > 1) {
      refuse_cable("is one of several of its host");
    }
    if (cable.bandwidth < min_rate) refuse("it has a cable below " + to_string_in_bits(min_rate));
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

void configure_hosts(Wiring& wiring) {
  for (auto& [id, host] : wiring.hosts) {
    // Larger segments would not fit the shaper's burst, and BBR is slower and erratic here.
    host.commands.ip = fmt::format(
        "link set lo up\nlink set eth0 gso_max_segs 4 up\n"
        "address add {0}/16 dev eth0 noprefixroute\nroute add {1} dev eth0 src {0} congctl cubic\n",
        host.address, emulated_subnet);
    // All namespaces share one small table of neighbours, but permanent entries do not count.
    for (const auto& [other_id, other] : wiring.hosts) {
      if (other_id == id) continue;
      host.commands.ip += fmt::format("neighbor add {} lladdr {} dev eth0 nud permanent\n",
                                      other.address, other.hardware_address);
    }
  }
}

void check_load(Wiring& wiring, Bandwidth load, unsigned cores) {
  const Bandwidth capacity = cores * rate_per_core;
  if (wiring.hosts.size() < 2 || load <= capacity) return;
  const std::size_t hosts = wiring.hosts.size();
  if (load > tolerated_overload * capacity) {
    refuse(
        fmt::format("its {} hosts can send {} together, but this machine's {} cores carry about "
                    "{}; --set bandwidth={:.0f}Mbps would fit",
                    hosts, to_string_in_bits(load), cores, to_string_in_bits(capacity),
                    std::floor(capacity.value * 8e-6 / static_cast<double>(hosts))));
  }
  wiring.deviations.overload = {hosts, load, capacity};
}

}  // namespace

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
    if (wiring.hosts.contains(location.host)) continue;
    const std::size_t number = wiring.hosts.size() + 1;
    if (number > max_hosts) refuse(fmt::format("the job has more than {} hosts", max_hosts));
    if (topology.ports(location.host).empty())
      refuse(topology.names[location.host] + " has no cable");
    const topology::LinkId link = topology.ports(location.host).front();
    const Cable& cable = topology.cables[link / 2];
    EmulatedHost host{.name = topology.names[location.host],
                      .location = topology::location_name(cluster, location.host),
                      .address = fmt::format("10.77.0.{}", number),
                      .switch_port = fmt::format("host{}", number),
                      .hardware_address = fmt::format("02:77:00:00:00:{:02x}", number)};
    host.commands.tc = shaper("eth0", cable.bandwidth);
    plug(wiring.switches, host.switch_port, topology.head(link), cable.bandwidth);
    if (number == 1) {
      wiring.switches.ip += fmt::format(
          "link set lo up\nlink set {1} address 02:77:00:00:ff:fe\naddress add {0}/16 dev {1}\n",
          emulated_launcher, bridge_of(topology.head(link)));
    }
    load = load + cable.bandwidth;
    wiring.hosts.emplace(location.host, std::move(host));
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
  configure_hosts(wiring);

  check_load(wiring, load, cores);
  if (max_latency >= noticeable_latency) wiring.deviations.latency = max_latency;
  if (topology.efficiency != 1 && std::abs(topology.efficiency - tcp_efficiency) > 0.01) {
    wiring.deviations.efficiency = topology.efficiency;
  }
  return wiring;
}

}  // namespace tutti::scenarios
