// From a fabric's devices to hosts and switches with names.
#include "sim/formats/importers/infiniband.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/adapter_names.hpp"

namespace tutti::topology {
namespace {

using infiniband::Device;
using infiniband::End;
using infiniband::Fabric;
using infiniband::Wire;

bool is_aggregation_node(const Device& device) {
  return !device.is_switch &&
         detail::to_lower(device.description).find("aggregation node") != std::string_view::npos;
}

bool is_adapter(const Device& device) {
  return !device.is_switch && !device.is_router && !is_aggregation_node(device);
}

// `MF0;leaf-04:MQM9701/U1` names a switch, and so does a description of one word.
std::string switch_name_in(const Device& device) {
  std::string_view name = device.description;
  if (const std::size_t start = name.find(';'); start != std::string_view::npos) {
    name = name.substr(start + 1, name.find(':', start) - start - 1);
  }
  return name.find_first_of(" \t") == std::string_view::npos ? std::string{name} : "";
}

std::string guid_name(const Device& device) {
  return fmt::format("{}-{:016x}", device.is_switch ? 'S' : 'H', device.guid);
}

std::vector<std::string> names_of(const std::vector<Device>& devices) {
  std::vector<std::string_view> descriptions;
  descriptions.reserve(devices.size());
  for (const Device& device : devices)
    descriptions.push_back(is_adapter(device) ? device.description : std::string_view{});
  std::vector<std::string> names = infiniband::host_names_in(descriptions);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_switch) names[i] = switch_name_in(devices[i]);
  }
  return names;
}

// `adapters` are sorted by their hosts' names.
void note_grouping(const std::vector<Device>& devices, const std::vector<std::string>& names,
                   const std::vector<std::size_t>& adapters, std::vector<std::string>& notes) {
  std::vector<std::string> grouped;
  std::vector<std::string> unnamed;
  for (std::size_t k = 0; k < adapters.size(); ++k) {
    const std::string& name = names[adapters[k]];
    if (name.empty()) {
      unnamed.push_back(devices[adapters[k]].description);
    } else if (k > 0 && name == names[adapters[k - 1]] &&
               (grouped.empty() || grouped.back() != name)) {
      grouped.push_back(name);
    }
  }
  if (!grouped.empty()) {
    notes.push_back(
        fmt::format("Adapters are grouped by their descriptions, which gives several to {}. --set "
                    "group_adapters=false keeps them apart.",
                    detail::first_few(grouped)));
  }
  if (unnamed.empty()) return;
  notes.push_back(
      fmt::format("{} adapters give no host name, or one that is not their own, as in '{}'. Each "
                  "counts as a host and is named by its GUID.",
                  unnamed.size(), unnamed.front()));
}

// Gives each device's node; routers and aggregation nodes have none. Named hosts come in the order
// of their names, and the others as they are plugged in.
std::vector<NodeId> add_nodes(const Fabric& fabric, bool grouped, Draft& draft) {
  const std::vector<Device>& devices = fabric.devices;
  const std::vector<std::string> names = names_of(devices);
  std::unordered_map<std::string, std::size_t> uses;
  for (const std::string& name : names) ++uses[name];
  std::vector<NodeId> nodes(devices.size(), no_link);
  std::vector<std::size_t> adapters;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_switch) {
      const bool telling = !names[i].empty() && uses[names[i]] == 1;
      nodes[i] = draft.add_switch(telling ? names[i] : guid_name(devices[i]));
    } else if (is_adapter(devices[i])) {
      adapters.push_back(i);
    }
  }
  std::vector<std::pair<NodeId, std::uint32_t>> sockets(devices.size());
  for (const Wire& wire : fabric.wires) {
    for (std::size_t side = 0; side < 2; ++side) {
      const End far = wire.ends[1 - side];
      sockets[wire.ends[side].device] = {nodes[far.device], far.port};
    }
  }
  std::ranges::stable_sort(adapters, [&](std::size_t a, std::size_t b) {
    if (names[a].empty() != names[b].empty()) return names[b].empty();
    return names[a] == names[b] ? sockets[a] < sockets[b]
                                : detail::naturally_before(names[a], names[b]);
  });

  for (std::size_t k = 0; k < adapters.size(); ++k) {
    const std::size_t i = adapters[k];

    if (names[i].empty() || (!grouped && uses[names[i]] > 1)) {
      nodes[i] = draft.add_host(guid_name(devices[i]));
    } else {
      const bool same_host = k > 0 && names[adapters[k - 1]] == names[i];
      nodes[i] = same_host ? nodes[adapters[k - 1]] : draft.add_host(names[i]);
    }
  }
  if (grouped) note_grouping(devices, names, adapters, draft.topology.notes);
  return nodes;
}

// A host's cables come in the order of its adapters' names, so that slot i is rail i on all hosts.
infiniband::Addresses add_cables(Fabric& fabric, const std::vector<NodeId>& nodes, Draft& draft) {
  infiniband::Addresses addresses;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!fabric.devices[i].is_switch) continue;
    addresses.switches[fabric.devices[i].guid].index =
        static_cast<std::uint32_t>(nodes[i] - max_hosts);
  }
  for (Wire& wire : fabric.wires) {
    if (nodes[wire.ends[0].device] > nodes[wire.ends[1].device])
      std::swap(wire.ends[0], wire.ends[1]);
  }
  std::ranges::stable_sort(fabric.wires, [&](const Wire& x, const Wire& y) {
    const std::size_t a = x.ends[0].device;
    const std::size_t b = y.ends[0].device;
    if (nodes[a] != nodes[b]) return nodes[a] < nodes[b];
    return a != b &&
           detail::naturally_before(fabric.devices[a].description, fabric.devices[b].description);
  });
  for (const Wire& wire : fabric.wires) {
    if (nodes[wire.ends[1].device] == no_link) continue;
    const auto cable = static_cast<std::uint32_t>(draft.topology.cables.size());
    draft.connect(nodes[wire.ends[0].device], nodes[wire.ends[1].device]).bandwidth = wire.rate;
    for (std::uint32_t side = 0; side < 2; ++side) {
      const End end = wire.ends[side];
      const Device& device = fabric.devices[end.device];
      if (device.is_switch) {
        addresses.switches[device.guid].ports[end.port] = 2 * cable + side;
      } else if (end.lid != 0) {
        addresses.cables[end.lid] = cable;
      }
    }
  }
  return addresses;
}

Draft read_infiniband(const Source& source) {
  Fabric fabric = infiniband::parse_dump(source);
  const yaml::Node* grouped = source.keys.find("group_adapters");
  Draft draft;
  const std::vector<NodeId> nodes = add_nodes(fabric, grouped == nullptr || grouped->flag(), draft);
  const infiniband::Addresses addresses = add_cables(fabric, nodes, draft);
  std::vector<std::string>& notes = draft.topology.notes;
  if (const auto count = std::ranges::count(fabric.devices, true, &Device::is_router); count > 0) {
    notes.push_back(fmt::format("Routers to other subnets are left out: {}.", count));
  }
  if (const auto count = std::ranges::count_if(fabric.devices, is_aggregation_node); count > 0) {
    notes.push_back(
        fmt::format("{} aggregation nodes belong to switches and are left out.", count));
  }
  if (const auto count = std::ranges::count(fabric.devices, false, &Device::listed); count > 0) {
    notes.push_back(fmt::format(
        "{} nodes appear only at the far end of a cable, so the dump may be cut short.", count));
  }
  if (const yaml::Node* routes = source.keys.find("routes")) {
    routes->as([&](std::string_view) { infiniband::add_tables(routes->path(), addresses, draft); });
  }
  return draft;
}

}  // namespace

Format formats::ibnetdiscover() {
  return {"ibnetdiscover output",
          {"routes", "group_adapters"},
          infiniband::is_dump_line,
          read_infiniband};
}

}  // namespace tutti::topology
