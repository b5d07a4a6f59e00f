// Slurm's topology.yaml, from 25.05 on: a list of named topologies.
#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/slurm.hpp"

namespace tutti::topology {
namespace {

bool opens_topology(std::string_view line) {
  std::string start = detail::to_lower(line.substr(0, 32));
  std::erase_if(start, [](char c) { return c == ' ' || c == '{' || c == '"'; });
  return start.starts_with("-topology:") || start.starts_with("[topology:");
}

const yaml::Node& chosen_topology(const yaml::Node& document, const yaml::Node* asked) {
  const std::span<const yaml::Node> all = document.items();
  std::vector<std::string_view> names;
  for (const yaml::Node& each : all) names.emplace_back(each.at("topology").text());
  if (asked != nullptr) return all[asked->choice("topology", names)];
  for (const yaml::Node& each : all) {
    if (const yaml::Node* flag = each.find("cluster_default"); flag != nullptr && flag->flag())
      return each;
  }
  if (all.size() == 1) return all.front();
  document.fail(fmt::format(
      "no topology in the file is the cluster_default; choose one, as with --set topology={}",
      names.at(0)));
}

std::string hostlist_at(const yaml::Node& map, std::string_view key) {
  std::vector<std::string> lists;
  const yaml::Node* value = map.find(key);
  if (value == nullptr || (value->is_scalar() && value->text_or_empty().empty())) return "";
  for (const yaml::Node& item : value->items()) lists.push_back(item.text());
  return detail::joined(lists, ",");
}

Draft read_slurm_yaml(const Source& source) {
  const yaml::Node document = yaml::parse(source.text, source.path);
  const yaml::Node& chosen = chosen_topology(document, source.keys.find("topology"));
  const std::string& name = chosen.at("topology").text();
  for (const char* other : {"flat", "ring", "torus3d"}) {
    if (const yaml::Node* kind = chosen.find(other)) {
      kind->fail(
          fmt::format("the topology '{}' has no switches or blocks to read; --set topology=NAME "
                      "chooses another",
                      name));
    }
  }
  const bool of_blocks = chosen.find("block") != nullptr;
  chosen.allow({"topology", "cluster_default", of_blocks ? "block" : "tree"});
  const yaml::Node& list =
      of_blocks ? chosen.at("block").at("blocks") : chosen.at("tree").at("switches");
  const std::string_view name_key = of_blocks ? "block" : "switch";

  Draft draft = slurm::draft_of(source, [&](const auto& use) {
    for (const yaml::Node& item : list.items()) {
      item.allow({name_key, "nodes", "children"});
      const slurm::Entry entry{item.at(name_key).text(), of_blocks, hostlist_at(item, "nodes"),
                               hostlist_at(item, "children")};
      item.blame([&] { use(entry); });
    }
  });
  if (document.items().size() > 1) {
    draft.topology.notes.push_back(fmt::format(
        "The file has {} topologies, and '{}' is used; --set topology=NAME chooses another.",
        document.items().size(), name));
  }
  return draft;
}

}  // namespace

Format formats::slurm_yaml() {
  return {"Slurm topology.yaml", {"uplink_bandwidth", "topology"}, opens_topology, read_slurm_yaml};
}

}  // namespace tutti::topology
