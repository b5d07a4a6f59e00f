// From a tree of Nodes to text.
#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "algorithms/base/yaml/node.hpp"

namespace tutti::yaml {
namespace {

std::span<const Node> children_of(const Node& node) {
  return node.is_list() ? node.items() : node.entries();
}

bool holds_list_of_maps(const Node& node) {
  return !node.is_scalar() && std::ranges::any_of(children_of(node), [&](const Node& child) {
    return (node.is_list() && child.is_map()) || holds_list_of_maps(child);
  });
}

// Inside a list, a record has one line, unless it holds further records.
void emit(YAML::Emitter& out, const Node& node, bool in_list) {
  if (node.is_scalar()) {
    out << node.text_or_empty();
    return;
  }
  if (children_of(node).empty() || (in_list && !holds_list_of_maps(node))) out << YAML::Flow;
  out << (node.is_list() ? YAML::BeginSeq : YAML::BeginMap);
  for (const Node& child : children_of(node)) {
    if (node.is_map()) out << YAML::Key << child.key() << YAML::Value;
    emit(out, child, in_list || node.is_list());
  }
  out << (node.is_list() ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

std::string Node::to_string() const {
  YAML::Emitter out;
  out.SetSeqFormat(YAML::Flow);
  out.SetMapFormat(YAML::Flow);
  emit(out, *this, /*in_list=*/false);
  return out.c_str();
}

std::string to_document(std::string_view key, Node value) {
  Node document;
  document.put("version", scalar("1"));
  document.put(key, std::move(value));
  YAML::Emitter out;
  emit(out, document, /*in_list=*/false);
  return std::string{out.c_str()} + '\n';
}

}  // namespace tutti::yaml
