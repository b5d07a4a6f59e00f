#include "sim/formats/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "algorithms/base/text.hpp"
#include "sim/model/draft.hpp"

namespace tutti::topology {
namespace {

constexpr Bandwidth free_rate{std::numeric_limits<double>::infinity()};
constexpr Bytes no_limit{std::numeric_limits<std::uint64_t>::max()};
constexpr std::size_t max_adapters = 64;

// A server of the 2020s with a network stack that bypasses the kernel.
constexpr HostModel typical{.overhead{250e-9},
                            .reduce_rate{10e9},
                            .copy_rate{12e9},
                            .eager_limit{64 << 10},
                            .memory_bandwidth{100e9},
                            .memory_latency{200e-9}};
constexpr HostModel ideal{{}, free_rate, free_rate, no_limit, free_rate, {}};

template <class Host, class Visit>
void for_each_field(Host& host, const Visit& visit) {
  visit("overhead", host.overhead);
  visit("reduce_rate", host.reduce_rate);
  visit("copy_rate", host.copy_rate);
  visit("eager_limit", host.eager_limit);
  visit("memory_bandwidth", host.memory_bandwidth);
  visit("memory_latency", host.memory_latency);
}

bool is_unlimited(const yaml::Node& node) {
  const std::string text = detail::to_lower(node.text());
  return text == "unlimited" || text == "inf";
}

void read(const yaml::Node& node, Seconds& time) { time = node.as(parse_seconds); }
void read(const yaml::Node& node, Bandwidth& rate) {
  rate = is_unlimited(node) ? free_rate : node.as(parse_bandwidth);
}
void read(const yaml::Node& node, Bytes& size) {
  size = is_unlimited(node) ? no_limit : node.as(parse_bytes);
}

std::string text_of(Seconds time) { return to_string(time); }
std::string text_of(Bandwidth rate) { return rate == free_rate ? "unlimited" : to_string(rate); }
std::string text_of(Bytes size) { return size == no_limit ? "unlimited" : to_string(size); }

// A host's cables are repeated in turn until it has enough.
void add_adapters(Topology& topology, const yaml::Node& key) {
  const std::size_t wanted = key.count(1, max_adapters);
  const std::size_t before = topology.cables.size();
  key.blame([&] { check_size(0, 0, static_cast<double>(before + topology.hosts * (wanted - 1))); });
  for (std::size_t adapter = 0; adapter < wanted; ++adapter) {
    for (HostId host = 0; host < topology.hosts; ++host) {
      const std::span<const LinkId> ports = topology.ports(host);
      if (ports.size() > wanted) {
        key.fail(fmt::format("{} already has {} adapters", topology.names[host], ports.size()));
      }
      if (adapter < ports.size() || ports.empty()) continue;
      if (topology.forwards(host) || topology.routing == "tables" ||
          !topology.cable_names.empty()) {
        key.fail(
            "adapters cannot be added to hosts that are cabled to each other or have fixed routes");
      }
      topology.cables.push_back(topology.cables[ports[adapter % ports.size()] / 2]);
    }
  }
  topology.index_ports();
}

}  // namespace

void read_host(Topology& topology, const yaml::Node* keys) {
  static constexpr auto bases = std::to_array<std::string_view>({"typical", "ideal"});
  const yaml::Node none;
  const yaml::Node& map = keys != nullptr && !keys->is_scalar() ? *keys : none;
  map.allow({"overhead", "reduce_rate", "copy_rate", "eager_limit", "memory_bandwidth",
             "memory_latency", "adapters", "base"});
  const yaml::Node* base = keys != nullptr && keys->is_scalar() ? keys : map.find("base");
  const bool is_ideal = base != nullptr && base->choice("host", bases) == 1;
  topology.host = is_ideal ? ideal : typical;
  for_each_field(topology.host, [&](std::string_view key, auto& value) {
    if (const yaml::Node* given = map.find(key)) {
      read(*given, value);
    } else if (!is_ideal) {
      topology.assumed.push_back({fmt::format("host.{}", key), text_of(value)});
    }
  });
  if (const yaml::Node* adapters = map.find("adapters")) add_adapters(topology, *adapters);
}

std::vector<Assumption> host_values(const HostModel& host) {
  std::vector<Assumption> values;
  for_each_field(host, [&](std::string_view key, auto value) {
    values.push_back({std::string{key}, text_of(value)});
  });
  return values;
}

}  // namespace tutti::topology
