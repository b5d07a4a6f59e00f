#include "scenarios/cli/support/cluster_help.hpp"

#include <fmt/core.h>

#include <span>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/table.hpp"
#include "sim/formats/host/presets.hpp"
#include "sim/formats/host/table.hpp"
#include "sim/formats/kinds/kind.hpp"

namespace tutti::scenarios {
namespace {

template <class Names>
std::string names_line(std::string_view label, const Names& names) {
  return wrapped(detail::joined(std::vector<std::string>(names.begin(), names.end())),
                 fmt::format("  {:<17}", fmt::format("{}:", label)));
}

}  // namespace

std::string cluster_kinds_help() {
  std::string text = "Kinds of cluster and their keys, for --cluster KIND:key=value,key=value:\n";
  for (const topology::Kind& kind : topology::all_kinds()) text += names_line(kind.name, kind.keys);
  // The first shared key is `kind` itself.
  return text + names_line("every kind", std::span{topology::shared_keys}.subspan(1)) +
         wrapped(
             "--cluster also takes a file: tutti's YAML, ibnetdiscover output, a Slurm topology, "
             "DOT or SimGrid XML.");
}

std::string cluster_keys_help() {
  std::vector<std::string_view> presets;
  for (const topology::HostPreset& preset : topology::host_presets())
    presets.push_back(preset.name);
  std::vector<std::string> keys{"base", "adapters"};  // these two are not fields of the model
  topology::HostModel host;
  for (const topology::HostKey& key : topology::host_keys(host)) {
    const std::size_t dot = key.name.find('.');
    detail::add_once(keys, dot == std::string::npos ? key.name : key.name.substr(0, dot) + ".*");
  }
  return cluster_kinds_help() + "\nHosts, as in host=dgx-h100,host.adapters=4:\n" +
         names_line("presets", presets) + names_line("keys", keys);
}

}  // namespace tutti::scenarios
