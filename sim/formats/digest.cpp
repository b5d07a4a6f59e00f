#include "sim/formats/digest.hpp"

#include "algorithms/base/text.hpp"
#include "sim/formats/host/table.hpp"
#include "sim/model/hash_chain.hpp"

namespace tutti::topology {
namespace {

void mix_text(HashChain& digest, std::string_view text) { digest.add(detail::stable_hash(text)); }

void mix_node(HashChain& digest, const yaml::Node& node) {
  mix_text(digest, yaml::plain_key(node.key()));
  mix_text(digest, node.text_or_empty());
  if (node.is_scalar()) return;
  for (const yaml::Node& child : node.is_list() ? node.items() : node.entries())
    mix_node(digest, child);
  mix_text(digest, node.is_list() ? "]" : "}");
}

}  // namespace

std::uint64_t digest_of(const Topology& topology) {
  HashChain digest{detail::stable_hash(routing_name(topology.routing))};
  const auto add = [&](auto... values) { (digest.add(static_cast<double>(values)), ...); };
  for (const std::string& name : topology.names) mix_text(digest, name);
  for (std::size_t i = 0; i < topology.all_cables(); ++i) {
    const Cable& cable = topology.cable(i);
    add(cable.a, cable.b, cable.bandwidth.value, cable.latency.value, cable.sharing, cable.failed);
  }
  add(topology.efficiency, topology.router->flow_of({}, {}), topology.loopback.has_value(),
      topology.loopback && topology.loopback->shared, topology.sharp);
  for (const double number : numbers_of(topology.host)) add(number);
  return digest.value;
}

std::uint64_t origin_of(const yaml::Node& keys, std::uint64_t files) {
  HashChain digest{files};
  for (const yaml::Node& entry : keys.entries()) {
    // Prices change no time, and a file counts by its content.
    const std::string key = yaml::plain_key(entry.key());
    if (key != "price" && key != "path" && key != "routes") mix_node(digest, entry);
  }
  return digest.value;
}

}  // namespace tutti::topology
