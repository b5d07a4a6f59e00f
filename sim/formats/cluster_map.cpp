// From the ways of giving a cluster (on one line, in YAML, or as another tool's file) to its keys.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/format.hpp"
#include "sim/formats/load.hpp"

namespace tutti::topology {
namespace {

using yaml::Node;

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

}  // namespace

Node cluster_map(const Node& description) {
  Node keys = map_of(description, 0);
  if (const Node* host = keys.child("host")) keys.set("host", with_dotted_keys_nested(*host));
  return with_dotted_keys_nested(keys);
}

}  // namespace tutti::topology
