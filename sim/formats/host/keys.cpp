#include "sim/formats/host/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "sim/formats/host/nccl_presets.hpp"
#include "sim/formats/host/presets.hpp"
#include "sim/formats/host/table.hpp"
#include "sim/model/draft.hpp"
#include "sim/model/terminals.hpp"

namespace tutti::topology {
namespace {

constexpr std::size_t max_knots = 64;

bool is_unlimited(const yaml::Node& node) {
  const std::string text = detail::to_lower(node.text());
  return text == "unlimited" || text == "inf";
}

void read(const yaml::Node& node, Seconds* time) { *time = node.as(parse_seconds); }
void read(const yaml::Node& node, Bandwidth* rate) {
  *rate = is_unlimited(node) ? free_rate : node.as(parse_bandwidth);
}
void read(const yaml::Node& node, Bytes* size) {
  *size = is_unlimited(node) ? no_limit : node.as(parse_bytes);
}
void read(const yaml::Node& node, double* fraction) {
  *fraction = node.number();
  if (*fraction < 1e-9 || *fraction > 1) node.fail("give a fraction above 0 and at most 1");
}
void read(const yaml::Node& node, bool* truth) { *truth = node.flag(); }
void read(const yaml::Node& node, HostKey::Count count) {
  *count.value = static_cast<std::uint32_t>(node.count(1, count.most));
}
void read(const yaml::Node& node, HostKey::Flops rate) {
  *rate.value = node.as(detail::parse_flops);
  if (*rate.value < 1e6) node.fail("give the peak of one GPU, such as 989TFLOPS");
}
void read(const yaml::Node& node, const HostKey::Either& either) {
  *either.value = node.choice("value", either.words) == 1;
}

// One value, a map from sizes to values, or `8B:250ns,64KiB:2us`.
template <class Quantity>
void read(const yaml::Node& node, BySize<Quantity>* curve) {
  if (node.is_scalar() && node.text().find(':') == std::string::npos) {
    Quantity value;
    read(node, &value);
    *curve = value;
    return;
  }
  std::map<Bytes, Quantity> values;
  const auto add = [&](std::string_view size, const yaml::Node& value) {
    const auto [knot, is_new] = values.try_emplace(value.blame([&] { return parse_bytes(size); }));
    if (!is_new) value.fail(fmt::format("the size {} appears twice", size));
    if (values.size() > max_knots)
      node.fail(fmt::format("the value has more sizes than the limit of {}", max_knots));
    if (is_unlimited(value)) value.fail("a value that depends on the size cannot be unlimited");
    read(value, &knot->second);
  };
  if (node.is_map()) {
    for (const yaml::Node& entry : node.entries()) add(entry.key(), entry);
  } else {
    for (const std::string_view piece : detail::split(node.text(), ',')) {
      const std::vector<std::string_view> parts = detail::split(piece, ':');
      if (parts.size() != 2)
        node.fail(fmt::format("'{}' is not SIZE:VALUE, as in 64KiB:2us", piece));
      add(parts[0], node.with_text(parts[1]));
    }
  }
  if (values.empty()) node.fail("the map of sizes is empty");
  std::vector<typename BySize<Quantity>::Knot> knots;
  for (const auto& [size, value] : values) knots.push_back({size, value});
  *curve = BySize<Quantity>{std::move(knots)};
}

void read(const yaml::Node& node, std::optional<BySize<Seconds>>* curve) {
  read(node, &curve->emplace());
}

// Throws if a map has a key that starts none of the names, such as `nccl.ring.ll.base`.
void check_names(const yaml::Node& map, const std::vector<std::string_view>& names) {
  std::vector<std::string_view> firsts;
  for (const std::string_view name : names)
    detail::add_once(firsts, name.substr(0, name.find('.')));
  map.allow(firsts);
  for (const yaml::Node& entry : map.entries()) {
    const std::string start = yaml::plain_key(entry.key()) + '.';
    std::vector<std::string_view> inner;
    for (const std::string_view name : names) {
      if (name.starts_with(start)) inner.push_back(name.substr(start.size()));
    }
    if (!inner.empty()) check_names(entry, inner);
  }
}

// A host's cables are repeated in turn until it has enough.
void add_adapters(Topology& topology, const yaml::Node& key, std::size_t wanted) {
  const std::size_t before = topology.cables.size();
  key.blame([&] { check_size(0, 0, static_cast<double>(before + topology.hosts * (wanted - 1))); });
  for (std::size_t adapter = 0; adapter < wanted; ++adapter) {
    for (HostId host = 0; host < topology.hosts; ++host) {
      const std::span<const LinkId> ports = topology.ports(host);
      if (ports.size() > wanted) {
        key.fail(fmt::format("{} already has {} adapters", topology.names[host], ports.size()));
      }
      if (adapter < ports.size() || ports.empty()) continue;
      if (topology.forwards(host) || topology.routing == RoutingPolicy::tables ||
          !topology.cable_names.empty()) {
        key.fail(
            "adapters cannot be added to hosts that are cabled to each other or have fixed routes");
      }
      topology.cables.push_back(topology.cables[ports[adapter % ports.size()] / 2]);
    }
  }
  topology.index_ports();
}

// The key `host` is a preset's name, or a map with that name as its `base`.
struct HostDescription {
  explicit HostDescription(const yaml::Node* keys) {
    if (keys != nullptr && !keys->is_scalar()) map = *keys;
    const std::vector<HostKey> table = host_keys(model);
    std::vector<std::string_view> names{"base", "adapters"};
    for (const HostKey& key : table) names.emplace_back(key.name);
    check_names(map, names);

    std::vector<std::string_view> presets;
    for (const HostPreset& each : host_presets()) presets.push_back(each.name);
    const yaml::Node* base = keys != nullptr && keys->is_scalar() ? keys : map.find("base");
    preset = &host_presets()[base != nullptr ? base->choice("host", presets) : 0];
    const yaml::Node* gpus = map.find("gpus");
    model = preset->name == "typical" && gpus != nullptr ? typical_gpu_host() : preset->model;
    if (gpus != nullptr) read(*gpus, HostKey::Count{&model.gpus.count, max_gpus_per_host});
    if (const yaml::Node* given = map.find("gpu_fabric"))
      read(*given, std::get<HostKey::Either>(
                       std::ranges::find(table, "gpu_fabric", &HostKey::name)->field));
    if (const yaml::Node* given = map.find("gpu_memory_bandwidth")) {
      read(*given, &model.gpus.memory_bandwidth);
      derive_memory_rates(model);
    }
    adapters = std::clamp(model.gpus.count, 1U, max_adapters);
    if (const yaml::Node* given = map.find("adapters"))
      read(*given, HostKey::Count{&adapters, max_adapters});
  }

  /// Whether the preset's value is a guess, and not a fact of the machine that it names.
  bool is_assumed(std::string_view key) const {
    return preset->model.gpus.count > 0 ? key == "overhead" : preset->name == "typical";
  }

  yaml::Node map;
  const HostPreset* preset = nullptr;
  HostModel model;  ///< the preset's, with the keys that other defaults follow
  std::uint32_t adapters = 1;
};

std::size_t most_adapters(const Topology& topology) {
  std::size_t most = 1;
  for (HostId host = 0; host < topology.hosts; ++host)
    most = std::max<std::size_t>(most, rails_of(topology, host));
  return most;
}

// The cluster's own latency and efficiency replace those that are typical of its network.
void read_network(Topology& topology, const yaml::Node& keys) {
  std::vector<std::string_view> names;
  for (const NetworkPreset& each : network_presets) names.push_back(each.name);
  const yaml::Node* network = keys.find("network");
  const std::size_t index = network != nullptr ? network->choice("network", names) : 0;
  if (const yaml::Node* sharp = keys.find("sharp")) read(*sharp, &topology.sharp);
  if (topology.host.gpus.count == 0) {
    if (network != nullptr)
      topology.notes.emplace_back(
          "The key 'network' affects only nccl, and these hosts have no GPUs.");
    return;
  }
  apply_nccl_presets(topology.host, network_presets[index]);
  if (keys.find("latency") != nullptr) topology.host.nccl.network.latency = {};
  if (keys.find("efficiency") != nullptr) topology.host.nccl.network.efficiency = 1;
}

}  // namespace

std::uint32_t rails_wanted(const yaml::Node* keys) { return HostDescription{keys}.adapters; }

void read_host(Topology& topology, const yaml::Node& cluster_keys) {
  const yaml::Node* host_key = cluster_keys.find("host");
  const HostDescription described{host_key};
  HostModel& host = topology.host = described.model;
  read_network(topology, cluster_keys);
  if (topology.loopback) {
    host.memory_bandwidth = topology.loopback->goodput;
    host.memory_latency = topology.loopback->latency;
  }
  for (const HostKey& key : host_keys(host)) {
    const bool applies = host.gpus.count > 0 || !key.needs_gpus();
    if (const yaml::Node* given = described.map.follow(key.name)) {
      if (!applies)
        given->fail("the hosts have no GPUs; set host.gpus, or a preset such as host=dgx-h100");
      std::visit([&](auto field) { read(*given, field); }, key.field);
    } else if (applies && key.printed == HostKey::Printed::always &&
               described.is_assumed(key.name) &&
               !(topology.loopback && key.name.starts_with("memory_"))) {
      topology.assumed.push_back({"host." + key.name, text_of(key)});
    }
  }

  if (const yaml::Node* adapters = described.map.find("adapters")) {
    add_adapters(topology, *adapters, described.adapters);
  } else if (topology.generated && described.preset->model.gpus.count > 0 &&
             most_adapters(topology) < described.adapters) {
    add_adapters(topology, *host_key, described.adapters);
  }
  if (const yaml::Node* stripe = described.map.find("stripe");
      stripe != nullptr && host.stripe > most_adapters(topology))
    stripe->fail(fmt::format("no host has {} adapters; raise host.adapters", host.stripe));
  if (const yaml::Node* nvls = described.map.find("nvls");
      nvls != nullptr && host.gpus.reduces_in_switch && host.gpus.mesh)
    nvls->fail("a mesh of GPUs has no switch to reduce in; set host.gpu_fabric=switch");
  host.gpus.reduces_in_switch = host.gpus.reduces_in_switch && !host.gpus.mesh;
  if (topology.sharp && host.gpus.count > 0 && !host.gpus.reduces_in_switch) {
    topology.notes.emplace_back(
        "Without host.nvls, only in-switch uses sharp. NCCL's CollNet is not modelled.");
  }
}

std::vector<Assumption> host_values(HostModel host) {
  HostModel ideal;
  const std::vector<HostKey> defaults = host_keys(ideal);
  std::vector<Assumption> values;
  std::size_t index = 0;
  for (const HostKey& key : host_keys(host)) {
    const bool is_set = text_of(key) != text_of(defaults[index++]);
    if (key.needs_gpus() && host.gpus.count == 0) continue;
    if (key.printed == HostKey::Printed::always ||
        (key.printed == HostKey::Printed::if_set && is_set))
      values.push_back({key.name, text_of(key)});
  }
  return values;
}

}  // namespace tutti::topology
