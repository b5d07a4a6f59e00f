// From a description to a Topology: the kind builds a draft, and the shared keys complete it.
#include "sim/formats/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "algorithms/base/files.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/digest.hpp"
#include "sim/formats/faults.hpp"
#include "sim/formats/host/keys.hpp"
#include "sim/formats/importers/format.hpp"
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

// `KIND:key=value,key=value`. A piece with no `=` continues a value, as in `fail=a--b,c--d`.
Node inline_map(const Node& description) {
  const std::string_view text = description.text();
  const std::size_t colon = std::min(text.find(':'), text.size());
  std::vector<std::string> settings{fmt::format("kind={}", text.substr(0, colon))};
  for (const std::string_view piece :
       detail::split(text.substr(std::min(colon + 1, text.size())), ',')) {
    if (piece.empty()) continue;
    if (settings.size() > 1 && piece.find('=') == std::string_view::npos) {
      settings.back() += fmt::format(",{}", piece);
    } else {
      settings.emplace_back(piece);
    }
  }
  // A preset comes before the keys that override it, wherever it is written.
  std::ranges::stable_partition(
      settings, [](const std::string& setting) { return setting.find('.') > setting.find('='); });
  Node map = description.with_text("");
  std::unordered_set<std::string> seen;
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos)
      description.fail(fmt::format("'{}' is not key=value", setting));
    const std::string_view key = detail::trim(setting.substr(0, equals));
    if (!seen.insert(yaml::plain_key(key)).second)
      description.fail(fmt::format("duplicate key '{}'", key));
    map.set(key, description.with_text(detail::trim(setting.substr(equals + 1))));
  }
  return map;
}

bool has_yaml_key(std::string_view text) {
  bool found = false;
  Source{text, ""}.for_each_line([&](std::string_view line) {
    const std::string start = detail::to_lower(line.substr(0, 16));
    found = line[0] == '{' ||
            std::ranges::any_of(std::array{"kind", "cluster", "version"}, [&](auto key) {
              return start.starts_with(key) &&
                     detail::trim(start.substr(std::string_view{key}.size())).starts_with(':');
            });
    return !found;
  });
  return found;
}

// A line of prose in a scenario can look like the start of a dump, as `graph of ...` does.
bool is_yaml(const std::filesystem::path& path, std::string_view text) {
  const std::string extension = detail::to_lower(path.extension().string());
  if (extension == ".yaml" || extension == ".yml")
    return has_yaml_key(text) || !is_importable(text);
  return !is_importable(text) && has_yaml_key(text);
}

// A cluster file, or a scenario, holds a `cluster`; or it is that map itself.
Node map_of(const Node& description, int depth) {
  if (!description.is_scalar()) return description;
  const std::filesystem::path path = description.path();
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    const std::string& text = description.text();
    if (text.find_first_of("./") >= text.find(':') || text.find('=') != std::string::npos) {
      return inline_map(description);
    }
  }
  Node map = description.with_text("");
  const std::string text = read_description(path);
  if (!is_yaml(path, text)) {
    map.set("kind", description.with_text("file"));
    map.set("path", description);
    return map;
  }
  if (depth > 8) description.fail("the cluster files refer to each other in a cycle");
  Node document = yaml::parse(text, path);
  yaml::check_version(document);
  if (const Node* cluster = document.find("cluster")) {
    if (document.find("studies") == nullptr) document.allow({"version", "name", "cluster", "job"});
    return map_of(*cluster, depth + 1);
  }
  document.erase("version");
  document.erase("name");
  return document;
}

// `host.gpus: 4` is `host: {gpus: 4}`. As with --set, it overrides a preset wherever that stands.
Node with_dotted_keys_nested(const Node& map) {
  const auto is_dotted = [](const Node& entry) {
    return entry.key().find('.') != std::string::npos;
  };
  if (!map.is_map() || std::ranges::none_of(map.entries(), is_dotted)) return map;
  Node nested = map.with_text("");
  for (const Node& entry : map.entries()) {
    if (!is_dotted(entry)) nested.set(entry.key(), entry);
  }
  for (const Node& entry : map.entries()) {
    if (!is_dotted(entry)) continue;
    if (nested.follow(entry.key()) != nullptr) entry.fail("this key is given twice");
    nested.set(entry.key(), entry);
  }
  return nested;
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

const std::vector<Kind>& all_kinds() {
  static const std::vector<Kind> all{
#define TUTTI_KIND(name) kinds::name(),
#include "sim/formats/kinds/list.inc"
#undef TUTTI_KIND
  };
  return all;
}

Node cluster_map(const Node& description) {
  Node keys = map_of(description, 0);
  if (const Node* host = keys.child("host")) keys.set("host", with_dotted_keys_nested(*host));
  return with_dotted_keys_nested(keys);
}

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
  read_host(topology, keys, topology.generated);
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
