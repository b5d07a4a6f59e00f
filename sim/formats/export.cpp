#include "sim/formats/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/xml_escape.hpp"
#include "sim/formats/importers/format.hpp"
#include "sim/formats/importers/hostlist.hpp"
#include "sim/model/names.hpp"

namespace tutti::topology {
namespace {

constexpr Bytes max_platform_size{std::uint64_t{3} << 29};

// In a handy unit if that reads back as the very same number.
std::string exact(Bandwidth rate) {
  const std::string handy = fmt::format("{:.9g}Gbps", rate.value * 8 / 1e9);
  return parse_bandwidth(handy) == rate ? handy : fmt::format("{}Bps", rate.value);
}

std::string exact(Seconds time) {
  const std::string handy = fmt::format("{:.9g}us", time.value * 1e6);
  return parse_seconds(handy) == time ? handy : fmt::format("{}s", time.value);
}

template <class T>
T commonest(const std::vector<Cable>& cables, T Cable::* field) {
  std::map<T, std::size_t> counts;
  for (const Cable& cable : cables) ++counts[cable.*field];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

yaml::Node graph_keys(const Topology& topology) {
  const auto name = [&](NodeId node) {
    return yaml::scalar(escape_for_hostlist(topology.names[node]));
  };
  std::array nodes{yaml::list(), yaml::list()};
  for (NodeId node = 0; node < topology.nodes(); ++node)
    nodes[topology.is_host(node) ? 0 : 1].append(name(node));
  yaml::Node keys;
  keys.put("kind", yaml::scalar("graph"));
  keys.put("hosts", std::move(nodes[0]));
  if (topology.nodes() > topology.hosts) keys.put("switches", std::move(nodes[1]));
  keys.put("links", yaml::list());
  if (topology.cables.empty()) return keys;

  const Bandwidth bandwidth = commonest(topology.cables, &Cable::bandwidth);
  const Seconds latency = commonest(topology.cables, &Cable::latency);
  yaml::Node links = yaml::list();
  // What was assumed stays so.
  bool states_latency = std::ranges::count(topology.assumed, "latency", &Assumption::key) == 0;
  for (const Cable& cable : topology.cables) {
    yaml::Node link = yaml::list();
    link.append(name(cable.a));
    link.append(name(cable.b));
    if (cable.bandwidth != bandwidth || cable.latency != latency)
      link.append(yaml::scalar(exact(cable.bandwidth)));
    if (cable.latency != latency) link.append(yaml::scalar(exact(cable.latency)));
    states_latency = states_latency || cable.latency != latency;
    links.append(std::move(link));
  }
  keys.put("links", std::move(links));
  keys.put("bandwidth", yaml::scalar(exact(bandwidth)));
  if (states_latency) keys.put("latency", yaml::scalar(exact(latency)));
  return keys;
}

std::string dot_id(std::string_view name) {
  std::string id = "\"";
  for (const char c : name) {
    if (c == '"' || c == '\\') id += '\\';
    id += c;
  }
  return id + '"';
}

std::string links_as_xml(const Topology& topology, const std::vector<std::string>& ids) {
  std::string text;
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    constexpr std::array policies{"SPLITDUPLEX", "SHARED", "FATPIPE"};
    const Cable& cable = topology.cables[i];
    if (cable.failed || topology.is_stand_in(cable)) continue;
    text += fmt::format(R"(    <link id="{}" bandwidth="{}Bps" latency="{}s" sharing_policy="{}">)",
                        ids[i], topology.efficiency * cable.bandwidth.value, cable.latency.value,
                        policies[static_cast<std::size_t>(cable.sharing)]);
    if (topology.wired) {
      text += fmt::format(R"(<prop id="tutti/from" value="{}"/><prop id="tutti/to" value="{}"/>)",
                          detail::xml_escaped(topology.names[cable.a]),
                          detail::xml_escaped(topology.names[cable.b]));
    }
    text += "</link>\n";
  }
  return text;
}

using Pieces = std::initializer_list<std::string_view>;

// Calls `write(pieces)` for the routes' text, from first to last.
template <class Write>
void write_routes_as_xml(const Cluster& cluster, const std::vector<std::string>& ids,
                         const Write& write) {
  const Topology& topology = cluster.topology();
  std::vector<std::string> hosts;
  for (HostId host = 0; host < topology.hosts; ++host)
    hosts.push_back(detail::xml_escaped(topology.names[host]));
  std::vector<LinkId> links;
  for (HostId from = 0; from < topology.hosts; ++from) {
    for (HostId to = 0; to < topology.hosts; ++to) {
      if (from == to) continue;
      try {
        route(cluster, {from}, {to}, links);
      } catch (const InputError&) {
        continue;  // the platform has no route for this pair either
      }
      write(
          {R"(    <route src=")", hosts[from], R"(" dst=")", hosts[to], R"(" symmetrical="NO">)"});
      for (const LinkId link : links) {
        const bool directed = topology.cables[link / 2].sharing == Cable::Sharing::each_way;
        const std::string_view direction =
            link % 2 == 0 ? R"( direction="UP")" : R"( direction="DOWN")";
        write({R"(<link_ctn id=")", ids[link / 2], "\"", directed ? direction : "", "/>"});
      }
      write({"</route>\n"});
    }
  }
}

}  // namespace

std::string to_yaml(const DescribedCluster& described) {
  const Topology& topology = described.cluster.topology();
  yaml::Node keys = described.keys;
  yaml::Node written;
  std::string comment;
  if (keys.find("path") != nullptr && (topology.routing == RoutingPolicy::tables ||
                                       !topology.cable_names.empty() || !topology.blocks.empty())) {
    comment = "# The routes or blocks of this cluster are in the files that it names.\n";
    for (const std::string_view key : {"path", "routes"}) {
      const yaml::Node* file = keys.find(key);
      if (file != nullptr)
        keys.set(key, file->with_text(
                          std::filesystem::absolute(file->path()).lexically_normal().string()));
    }
  } else if (keys.find("path") != nullptr) {
    written = graph_keys(topology);
    for (const std::string_view key : {"kind", "path", "bandwidth", "latency", "degrade"})
      keys.erase(key);
    for (const std::string_view key : importer_keys()) keys.erase(key);
  }
  for (const yaml::Node& entry : keys.entries()) written.put(yaml::plain_key(entry.key()), entry);
  return comment + yaml::to_document("cluster", std::move(written));
}

std::string to_dot(const Cluster& cluster) {
  const Topology& topology = cluster.topology();
  if (!topology.wired)
    throw InputError(
        "this platform's routes do not form a graph of cables, so it cannot be written as DOT");
  std::string text = "graph cluster {\n  rankdir=BT;\n";
  for (NodeId node = 0; node < topology.nodes(); ++node) {
    text += fmt::format("  {} [kind={}, order={}];\n", dot_id(topology.names[node]),
                        topology.is_host(node) ? "host" : "switch, shape=box", node);
  }
  for (const Cable& cable : topology.cables) {
    if (cable.failed) continue;
    text += fmt::format("  {} -- {} [bandwidth=\"{}\", latency=\"{}\"];\n",
                        dot_id(topology.names[cable.a]), dot_id(topology.names[cable.b]),
                        exact(cable.bandwidth), exact(cable.latency));
  }
  return text + "}\n";
}

std::string to_simgrid(const Cluster& cluster) {
  const Topology& topology = cluster.topology();
  if (topology.hosts > max_exported_hosts) {
    throw InputError(fmt::format(
        "SimGrid XML lists a route for each pair of hosts, and {} hosts are above the limit of {}",
        topology.hosts, max_exported_hosts));
  }
  // Without these settings, SMPI scales rates and latencies by factors that were fitted to one old
  // cluster, charges acknowledgements to the way back, and limits a flow by TCP's window.
  std::string text = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config id="tutti">
    <prop id="smpi/bw-factor" value="0:1"/>
    <prop id="smpi/lat-factor" value="0:1"/>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="network/TCP-gamma" value="0"/>
  </config>
  <zone id="tutti:cluster" routing="Full">
)";
  for (HostId host = 0; host < topology.hosts; ++host) {
    text += fmt::format(
        "    <host id=\"{}\" speed=\"1Gf\"><prop id=\"tutti/order\" value=\"{}\"/></host>\n",
        detail::xml_escaped(topology.names[host]), host);
  }
  std::vector<std::string> ids;
  std::set<std::string> taken;  // a switch may be cabled to itself more than once
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    std::string id = detail::xml_escaped(cable_name(topology, i));
    while (!taken.insert(id).second) id += fmt::format("#{}", i);
    ids.push_back(std::move(id));
  }
  text += links_as_xml(topology, ids);
  // Long routes multiply the size, so it is measured before any memory is spent on it.
  constexpr std::string_view end = "  </zone>\n</platform>\n";
  std::size_t size = text.size() + end.size();
  write_routes_as_xml(cluster, ids, [&](Pieces pieces) {
    for (const std::string_view piece : pieces) size += piece.size();
    if (size > max_platform_size.value) {
      throw InputError(
          fmt::format("SimGrid XML lists a route for each pair of hosts, and these take more than "
                      "the limit of {}",
                      to_string(max_platform_size)));
    }
  });
  text.reserve(size);
  write_routes_as_xml(cluster, ids, [&](Pieces pieces) {
    for (const std::string_view piece : pieces) text += piece;
  });
  text += end;
  return text;
}

Export parse_export(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>({"yaml", "dot", "simgrid"});
  return static_cast<Export>(detail::index_of_name("export format", name, names));
}

std::string exported(const DescribedCluster& described, Export format) {
  if (format == Export::yaml) return to_yaml(described);
  return (format == Export::dot ? to_dot : to_simgrid)(described.cluster);
}

}  // namespace tutti::topology
