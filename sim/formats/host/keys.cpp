#include "sim/formats/host/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "algorithms/base/text.hpp"
#include "sim/formats/host/presets.hpp"
#include "sim/model/draft.hpp"
#include "sim/model/terminals.hpp"

namespace tutti::topology {
namespace {

constexpr std::uint32_t max_adapters = 64;
constexpr std::uint32_t max_gpus_per_host = 1024;
constexpr std::size_t max_knots = 64;

template <class Host, class Visit>
void for_each_field(Host& host, const Visit& visit) {
  visit("overhead", host.overhead);
  visit("reduce_rate", host.reduce_rate);
  visit("copy_rate", host.copy_rate);
  visit("eager_limit", host.eager_limit);
  visit("memory_bandwidth", host.memory_bandwidth);
  visit("memory_latency", host.memory_latency);
  if (host.gpus.count == 0) return;
  visit("gpu_bandwidth", host.gpus.bandwidth);
  visit("gpu_latency", host.gpus.latency);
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

// One value, a map from sizes to values, or `8B:250ns,64KiB:2us`.
template <class Quantity>
void read(const yaml::Node& node, BySize<Quantity>& curve) {
  if (node.is_scalar() && node.text().find(':') == std::string::npos) {
    Quantity value;
    read(node, value);
    curve = value;
    return;
  }
  std::map<Bytes, Quantity> values;
  const auto add = [&](std::string_view size, const yaml::Node& value) {
    const auto [knot, is_new] = values.try_emplace(value.blame([&] { return parse_bytes(size); }));
    if (!is_new) value.fail(fmt::format("the size {} is there twice", size));
    if (values.size() > max_knots)
      node.fail(fmt::format("it has more sizes than the limit of {}", max_knots));
    if (is_unlimited(value)) value.fail("a value that depends on the size cannot be unlimited");
    read(value, knot->second);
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
  if (values.empty()) node.fail("it is empty");
  std::vector<typename BySize<Quantity>::Knot> knots;
  for (const auto& [size, value] : values) knots.push_back({size, value});
  curve = BySize<Quantity>{std::move(knots)};
}

std::string text_of(Seconds time) { return to_string(time); }
std::string text_of(Bandwidth rate) { return rate == free_rate ? "unlimited" : to_string(rate); }
std::string text_of(Bytes size) { return size == no_limit ? "unlimited" : to_string(size); }

template <class Quantity>
std::string text_of(const BySize<Quantity>& curve) {
  const auto& first = curve.knots().front();
  const auto& last = curve.knots().back();
  if (curve.is_constant()) return text_of(first.value);
  return fmt::format("from {} at {} to {} at {}", text_of(first.value), text_of(first.size),
                     text_of(last.value), text_of(last.size));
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

// The key `host` is a preset's name, or a map with that name as its `base`.
class HostKeys {
 public:
  explicit HostKeys(const yaml::Node* keys) {
    if (keys != nullptr && !keys->is_scalar()) map_ = *keys;
    map_.allow({"overhead", "reduce_rate", "copy_rate", "eager_limit", "memory_bandwidth",
                "memory_latency", "memory_overhead", "call_overhead", "adapters", "stripe", "gpus",
                "gpu_bandwidth", "gpu_latency", "gpu_fabric", "gpu_domain", "nccl", "base"});
    std::vector<std::string_view> names;
    for (const HostPreset& each : host_presets()) names.push_back(each.name);
    const yaml::Node* base = keys != nullptr && keys->is_scalar() ? keys : find("base");
    preset_ = &host_presets()[base != nullptr ? base->choice("host", names) : 0];
  }

  const yaml::Node* find(std::string_view key) const { return map_.find(key); }
  const HostPreset& preset() const { return *preset_; }
  std::uint32_t count(std::string_view key, std::uint32_t least, std::uint32_t most,
                      std::uint32_t otherwise) const {
    return find(key) != nullptr ? static_cast<std::uint32_t>(find(key)->count(least, most))
                                : otherwise;
  }
  std::uint32_t gpus() const {
    return count("gpus", 1, max_gpus_per_host, preset_->model.gpus.count);
  }
  std::uint32_t adapters() const {
    return count("adapters", 1, max_adapters, std::clamp(gpus(), 1U, max_adapters));
  }

  /// Whether the preset's value is a guess, and not a fact of the machine that it names.
  bool is_assumed(std::string_view key) const {
    if (preset_->model.gpus.count > 0) return key == "overhead";
    return preset_->name == "typical";
  }

 private:
  yaml::Node map_;
  const HostPreset* preset_;
};

void read_gpus(const HostKeys& keys, GpuModel& gpus) {
  static constexpr auto fabrics = std::to_array<std::string_view>({"switch", "mesh"});
  gpus.count = keys.gpus();
  for (const std::string_view key :
       {"gpu_bandwidth", "gpu_latency", "gpu_fabric", "gpu_domain", "nccl"}) {
    if (gpus.count == 0 && keys.find(key) != nullptr)
      keys.find(key)->fail(
          "the hosts have no GPUs; set host.gpus, or a preset such as host=dgx-h100");
  }
  gpus.domain = keys.count("gpu_domain", 1, max_hosts, gpus.domain);
  if (const yaml::Node* fabric = keys.find("gpu_fabric"))
    gpus.mesh = fabric->choice("GPU fabric", fabrics) == 1;
  gpus.reduces_in_switch = gpus.reduces_in_switch && !gpus.mesh;
}

void read_nccl_costs(const yaml::Node& keys, NcclCosts& costs) {
  keys.allow({"base", "gpu_hop", "network_hop", "efficiency"});
  for (const auto& [key, time] : {std::pair{"base", &costs.base},
                                  {"gpu_hop", &costs.gpu_hop},
                                  {"network_hop", &costs.network_hop}}) {
    if (const yaml::Node* given = keys.find(key)) read(*given, *time);
  }
  if (const yaml::Node* given = keys.find("efficiency")) {
    costs.efficiency = given->number();
    if (!(costs.efficiency >= 1e-9 && costs.efficiency <= 1))
      given->fail("it is above 0 and at most 1");
  }
}

void read_nccl(const yaml::Node& keys, NcclModel& nccl) {
  keys.allow({"ring", "tree", "peer"});
  if (const yaml::Node* peer = keys.find("peer")) read(*peer, nccl.peer);
  for (std::size_t algorithm = 0; algorithm < nccl_algorithms.size(); ++algorithm) {
    const yaml::Node* protocols = keys.find(nccl_algorithms[algorithm]);
    if (protocols == nullptr) continue;
    protocols->allow(nccl_protocols);
    for (std::size_t protocol = 0; protocol < nccl_protocols.size(); ++protocol) {
      if (const yaml::Node* costs = protocols->find(nccl_protocols[protocol]))
        read_nccl_costs(*costs, nccl.costs[algorithm][protocol]);
    }
  }
}

std::size_t most_adapters(const Topology& topology) {
  std::size_t most = 1;
  for (HostId host = 0; host < topology.hosts; ++host)
    most = std::max<std::size_t>(most, rails_of(topology, host));
  return most;
}

}  // namespace

std::uint32_t rails_wanted(const yaml::Node* keys) { return HostKeys{keys}.adapters(); }

void read_host(Topology& topology, const yaml::Node* host_key, bool generated) {
  const HostKeys keys{host_key};
  HostModel& host = topology.host;
  host =
      keys.preset().name == "typical" && keys.gpus() > 0 ? typical_gpu_host() : keys.preset().model;
  read_gpus(keys, host.gpus);
  if (topology.loopback) {
    host.memory_bandwidth = topology.loopback->goodput;
    host.memory_latency = topology.loopback->latency;
  }
  for_each_field(host, [&](std::string_view key, auto& value) {
    if (const yaml::Node* given = keys.find(key)) {
      read(*given, value);
    } else if (keys.is_assumed(key) && !(topology.loopback && key.starts_with("memory_"))) {
      topology.assumed.push_back({fmt::format("host.{}", key), text_of(value)});
    }
  });
  if (const yaml::Node* given = keys.find("memory_overhead"))
    read(*given, host.memory_overhead.emplace());
  if (const yaml::Node* given = keys.find("call_overhead")) read(*given, host.call_overhead);
  if (const yaml::Node* nccl = keys.find("nccl")) read_nccl(*nccl, host.nccl);

  if (const yaml::Node* adapters = keys.find("adapters")) {
    add_adapters(topology, *adapters, keys.adapters());
  } else if (generated && keys.preset().model.gpus.count > 0 &&
             most_adapters(topology) < keys.adapters()) {
    add_adapters(topology, *host_key, keys.adapters());
  }
  if (const yaml::Node* stripe = keys.find("stripe")) {
    host.stripe = keys.count("stripe", 1, max_adapters, 1);
    if (host.stripe > most_adapters(topology))
      stripe->fail(fmt::format("no host has {} adapters; raise host.adapters", host.stripe));
  }
  if (host.gpus.reduces_in_switch) {
    topology.notes.emplace_back(
        "These GPUs can reduce inside switches (NVLS, SHARP). That is not modelled, so a real "
        "allreduce may be faster.");
  }
}

std::vector<Assumption> host_values(const HostModel& host) {
  std::vector<Assumption> values;
  for_each_field(host, [&](std::string_view key, const auto& value) {
    values.push_back({std::string{key}, text_of(value)});
  });
  if (host.memory_overhead) values.push_back({"memory_overhead", text_of(*host.memory_overhead)});
  if (host.call_overhead.knots().back().value.value > 0)
    values.push_back({"call_overhead", text_of(host.call_overhead)});
  if (host.stripe > 1) values.push_back({"stripe", std::to_string(host.stripe)});
  return values;
}

}  // namespace tutti::topology
