#include "sim/topology/describe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/topology/host.hpp"
#include "sim/topology/routing/router.hpp"

namespace tutti::topology {
namespace {

constexpr std::size_t most_listed = 6;

std::string counted(std::size_t count, std::string_view one, std::string_view many = "") {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string listed(const std::vector<std::string>& items, std::string_view joint = ", ") {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i == most_listed) return text + fmt::format(" and {} more", items.size() - i);
    text += fmt::format("{}{}", i == 0 ? "" : joint, items[i]);
  }
  return text;
}

// Gathers values, and says `4` or `2 to 8`.
template <class T>
class Range {
 public:
  void add(T value) {
    least_ = std::min(least_.value_or(value), value);
    most_ = std::max(most_, value);
  }
  template <class Write>
  std::string text(const Write& write) const {
    const std::string least = write(least_.value_or(T{}));
    return least == write(most_) ? least : fmt::format("{} to {}", least, write(most_));
  }
  std::string text() const {
    using std::to_string;
    return text([](T value) { return to_string(value); });
  }

 private:
  std::optional<T> least_;
  T most_{};
};

bool is_real(const Topology& topology, const Cable& cable) {
  return !cable.failed && !topology.is_stand_in(cable);
}

std::string counts_of(const Cluster& cluster) {
  std::string text = counted(cluster.hosts(), "host");
  if (cluster.adapters() != cluster.hosts()) text += ", " + counted(cluster.adapters(), "adapter");
  return fmt::format("{}, {}, {}", text, counted(cluster.switches(), "switch", "switches"),
                     counted(cluster.cables(), "cable"));
}

void describe_cables(const Topology& topology, std::vector<Fact>& facts) {
  const std::vector<CableSort> sorts = cable_sorts(topology);
  for (const std::string& level : topology.level_names) {
    std::vector<std::string> texts;
    for (const CableSort& sort : sorts) {
      if (sort.level != level) continue;
      texts.push_back(fmt::format("{} of {} ({}) and {}", sort.count,
                                  to_string_in_bits(sort.bandwidth), to_string(sort.bandwidth),
                                  to_string(sort.latency)));
    }
    if (!texts.empty()) facts.push_back({level + " cables", listed(texts, "; ")});
  }
  std::vector<std::string> failed;
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    if (topology.cables[i].failed) failed.push_back(cable_name(topology, i));
  }
  if (!failed.empty()) facts.push_back({"failed cables", listed(failed)});
  if (topology.efficiency < 1)
    facts.push_back({"efficiency", fmt::format("{:.4g}", topology.efficiency)});
}

std::string hierarchy_of(const Topology& topology) {
  std::vector<std::string> levels;
  for (const std::vector<NodeId>& domains : topology.domains) {
    std::map<NodeId, std::size_t> sizes;
    for (HostId host = 0; host < topology.hosts; ++host) ++sizes[domains[host]];
    Range<std::size_t> range;
    for (const auto& [domain, size] : sizes) range.add(size);
    levels.push_back(fmt::format("{} groups of {} hosts", sizes.size(), range.text()));
  }
  return levels.empty() ? "one group of all hosts" : listed(levels, ", within ");
}

void describe_parts(const Topology& topology, std::vector<Fact>& facts) {
  const std::vector<std::vector<HostId>> parts = connected_parts(topology);
  if (parts[0].size() == topology.hosts) return;
  facts.push_back(
      {"parts", fmt::format("{} that are not connected; a job must keep to one", parts.size())});
  for (std::size_t i = 0; i < std::min(parts.size(), 2 * most_listed); ++i) {
    std::vector<std::string> names;
    for (const HostId host : parts[i]) names.push_back(topology.names[host]);
    facts.push_back({fmt::format("part {}", i + 1),
                     fmt::format("{}: {}", counted(names.size(), "host"), listed(names))});
  }
}

// Nothing for a cable that has no parallel one.
std::string parallel_mark(const Topology& topology, std::size_t cable) {
  const auto [low, high] = std::minmax(topology.cables[cable].a, topology.cables[cable].b);
  std::size_t count = 0;
  std::size_t before = 0;
  for (const LinkId link : topology.all_ports(low)) {
    if (topology.head(link) != high) continue;
    ++count;
    if (link / 2 < cable) ++before;
  }
  return count > 1 ? fmt::format("#{}", before + 1) : "";
}

std::string name_of(const Topology& topology, LinkId link, std::string_view joint) {
  return fmt::format("{}{}{}{}", topology.names[topology.tail(link)], joint,
                     topology.names[topology.head(link)], parallel_mark(topology, link / 2));
}

}  // namespace

std::string summary(const Cluster& cluster) {
  const Topology& topology = cluster.topology();
  Range<Bandwidth> rates;
  Range<Seconds> latencies;
  for (const Cable& cable : topology.cables) {
    if (!is_real(topology, cable)) continue;
    rates.add(cable.bandwidth);
    latencies.add(cable.latency);
  }
  return fmt::format("{}: {} of {} ({}) and {}, {} routing", topology.kind, counts_of(cluster),
                     rates.text(to_string_in_bits), rates.text(), latencies.text(),
                     topology.routing);
}

std::vector<Fact> describe(const Cluster& cluster) {
  const Topology& topology = cluster.topology();
  std::vector<Fact> facts{{"cluster", topology.kind}, {"size", counts_of(cluster)}};
  facts.push_back({"hosts", topology.hosts == 1 ? topology.names[0]
                                                : fmt::format("{} to {}", topology.names[0],
                                                              topology.names[topology.hosts - 1])});
  describe_cables(topology, facts);
  facts.push_back({"hierarchy", hierarchy_of(topology)});
  facts.push_back({"routing", topology.routing});
  std::vector<std::string> values;
  for (const Assumption& value : host_values(topology.host))
    values.push_back(value.key + " " + value.value);
  facts.push_back({"host", listed(values)});
  describe_parts(topology, facts);
  return facts;
}

std::vector<CableSort> cable_sorts(const Topology& topology) {
  std::map<std::tuple<std::uint16_t, double, Seconds>, std::size_t> counts;
  for (const Cable& cable : topology.cables) {
    if (is_real(topology, cable)) ++counts[{cable.level, -cable.bandwidth.value, cable.latency}];
  }
  std::vector<CableSort> sorts;
  for (const auto& [sort, count] : counts) {
    const auto& [level, negated_rate, latency] = sort;
    sorts.push_back({topology.level_names[level], {-negated_rate}, latency, count});
  }
  return sorts;
}

std::vector<std::vector<HostId>> connected_parts(const Topology& topology) {
  std::map<NodeId, std::vector<HostId>> members;
  for (HostId host = 0; host < topology.hosts; ++host) {
    if (topology.ports(host).empty()) members[host].push_back(host);
    for (const NodeId part : parts_of(topology, host)) members[part].push_back(host);
  }
  std::vector<std::vector<HostId>> parts;
  for (auto& [part, hosts] : members) parts.push_back(std::move(hosts));
  std::ranges::sort(parts, [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  });
  return parts;
}

std::string cable_name(const Topology& topology, std::size_t cable) {
  if (cable < topology.cable_names.size()) return topology.cable_names[cable];
  return name_of(topology, static_cast<LinkId>(2 * cable), "--");
}

std::string link_name(const Cluster& cluster, LinkId link) {
  const Topology& topology = cluster.topology();
  if (link / 2 < topology.cable_names.size()) return topology.cable_names[link / 2];
  return name_of(topology, link, "->");
}

std::string location(const Cluster& cluster, HostId host) {
  const Topology& topology = cluster.topology();
  const auto part = [&](NodeId node) {
    std::string name = topology.names[node];
    std::ranges::replace(name, '.', '_');
    return name;
  };
  std::string text = part(host);
  for (const std::vector<NodeId>& domains : topology.domains)
    text = part(domains[host]) + "." + text;
  return text;
}

}  // namespace tutti::topology
