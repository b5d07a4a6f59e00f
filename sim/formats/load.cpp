// From a cluster's keys to a Topology: the kind builds a draft, and the shared keys complete it.
#include "sim/formats/load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/files.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/digest.hpp"
#include "sim/formats/faults.hpp"
#include "sim/formats/host/keys.hpp"
#include "sim/formats/kinds/kind.hpp"
#include "sim/model/gpu_fabric.hpp"

namespace tutti::topology {
namespace {

using yaml::Node;

constexpr Seconds typical_latency{500e-9};

std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names;
  for (const Kind& kind : all_kinds()) names.push_back(kind.name);
  return names;
}

const Kind& kind_of(const Node& keys) {
  if (const Node* kind = keys.find("kind")) return all_kinds()[kind->choice("kind", kind_names())];
  if (keys.find("path") != nullptr)
    return all_kinds()[detail::index_of_name("kind", "file", kind_names())];
  keys.allow(cluster_keys());
  keys.fail("the key 'kind' is missing; write, for example, kind: leaf-spine");
}

// On a file, `bandwidth` and `latency` replace every cable's; elsewhere they fill the gaps.
void complete_cables(Topology& topology, const Node& keys, bool replace) {
  const Node* bandwidth_key = keys.find("bandwidth");
  const Node* latency_key = keys.find("latency");
  const Bandwidth bandwidth =
      bandwidth_key != nullptr ? bandwidth_key->as(parse_bandwidth) : Bandwidth{};
  const Seconds latency = latency_key != nullptr ? latency_key->as(parse_seconds) : typical_latency;
  const Node* uplink_key = keys.find("uplink_bandwidth");
  const Bandwidth uplink = uplink_key != nullptr ? uplink_key->as(parse_bandwidth) : Bandwidth{};
  bool assumed_latency = false;
  for (Cable& cable : topology.cables) {
    if (topology.is_stand_in(cable)) continue;
    const bool takes_rate = replace || cable.bandwidth.value == 0;
    if (uplink_key != nullptr && takes_rate && !topology.is_host(std::min(cable.a, cable.b))) {
      cable.bandwidth = uplink;
    } else if (bandwidth_key != nullptr && takes_rate) {
      cable.bandwidth = bandwidth;
    } else if (cable.bandwidth.value == 0) {
      keys.fail(fmt::format(
          "the key 'bandwidth' is missing, and the cable {}--{} has no speed of its own; add, for "
          "example, --set bandwidth=100Gbps",
          topology.names[cable.a], topology.names[cable.b]));
    }
    if (cable.latency.value < 0 || (replace && latency_key != nullptr)) {
      cable.latency = latency;
      assumed_latency = latency_key == nullptr;
    }
  }
  if (assumed_latency) topology.assumed.push_back({"latency", to_string(latency)});
  if (const Node* efficiency = keys.find("efficiency")) {
    topology.efficiency = efficiency->number();
    if (topology.efficiency < 1e-9 || topology.efficiency > 1) {
      efficiency->fail("give the ratio of goodput to line rate: above 0 and at most 1");
    }
  }
}

Prices read_prices(const Node& map) {
  constexpr double max_price = 1e15;
  map.allow({"switch", "cable", "adapter"});
  const auto price_of = [&](std::string_view part) {
    const Node* key = map.find(part);
    const double price = key != nullptr ? key->number() : 0;
    if (price < 0 || price > max_price)
      key->fail(fmt::format("give a price from 0 to the limit of {:g}", max_price));
    return price;
  };
  return {price_of("switch"), price_of("cable"), price_of("adapter")};
}

const Routing& routing_of(const Draft& draft, const Node& keys) {
  const Node* key = keys.find("routing");
  if (key == nullptr) return draft.routings.front();
  const auto policy = static_cast<RoutingPolicy>(key->choice("routing", routing_names));
  std::vector<std::string> offered;
  for (const Routing& routing : draft.routings) {
    if (routing.policy == policy) return routing;
    offered.push_back(routing_name(routing.policy));
  }
  key->fail(fmt::format("{} does not fit this cluster, which supports {}{}", routing_name(policy),
                        detail::joined(offered),
                        policy == RoutingPolicy::tables
                            ? "; tables need an InfiniBand dump and the key 'routes'"
                            : ""));
}

}  // namespace

std::uint64_t seed_of(const Node& keys) {
  const Node* seed = keys.find("seed");
  return seed != nullptr ? seed->count() : 1;
}

std::vector<std::string_view> cluster_keys() {
  std::vector<std::string_view> keys(shared_keys.begin(), shared_keys.end());
  for (const Kind& kind : all_kinds()) {
    for (const std::string_view key : kind.keys) detail::add_once(keys, key);
  }
  return keys;
}

bool is_cluster_key(std::string_view key) {
  return std::ranges::count(cluster_keys(), yaml::plain_key(key.substr(0, key.find('.')))) > 0;
}

DescribedCluster load_cluster(const Node& description, const std::vector<std::string>& overrides) {
  Node keys = cluster_map(description);
  for (const std::string& setting : overrides) keys.assign(setting, "--set");
  const Kind& kind = kind_of(keys);
  std::vector<std::string_view> known = kind.keys;
  known.insert(known.end(), shared_keys.begin(), shared_keys.end());
  keys.allow(known);

  const detail::InputDigest files;
  Draft draft = kind.build(keys);
  if (draft.hosts() == 0) keys.fail("the cluster has no hosts");
  draft.finish();
  const Routing& routing = routing_of(draft, keys);
  Topology& topology = draft.topology;
  if (topology.kind.empty()) topology.kind = kind.name;
  topology.routing = routing.policy;
  complete_cables(topology, keys, kind.name == "file");
  topology.index_ports();
  topology.generated = kind.name != "file" && kind.name != "graph";
  topology.origin = origin_of(keys, files.value());
  if (const Node* prices = keys.find("price")) topology.prices = read_prices(*prices);
  read_host(topology, keys);
  derive_levels(topology);
  keys.blame([&] { add_gpu_cables(topology); });
  if (draft.cut) topology.known_cut = draft.cut(topology);
  apply_faults(topology, keys, seed_of(keys));
  derive_parts(topology);
  topology.router = std::make_shared<Router>(topology, routing, seed_of(keys));
  return {Cluster{std::make_shared<const Topology>(std::move(topology))}, std::move(keys)};
}

DescribedCluster load_cluster(std::string_view description,
                              const std::vector<std::string>& overrides) {
  return load_cluster(Node{Node::Kind::scalar, std::string{description}, "--cluster"}, overrides);
}

}  // namespace tutti::topology

tutti::Cluster::Cluster(std::string_view description, const std::vector<std::string>& overrides)
    : Cluster(topology::load_cluster(description, overrides).cluster) {}
