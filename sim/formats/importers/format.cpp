#include "sim/formats/importers/format.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"

namespace tutti::topology {
namespace {

const std::vector<Format>& all_formats() {
  static const std::vector<Format> all{
#define TUTTI_FORMAT(name) formats::name(),
#include "sim/formats/importers/list.inc"
#undef TUTTI_FORMAT
  };
  return all;
}

const Format* format_of(std::string_view text) {
  const Format* found = nullptr;
  Source{text, ""}.for_each_line([&](std::string_view line) {
    for (const Format& format : all_formats()) {
      if (found == nullptr && format.recognises(line)) found = &format;
    }
    return found == nullptr;
  });
  return found;
}

}  // namespace

std::vector<std::string_view> importer_keys() {
  std::vector<std::string_view> keys;
  for (const Format& format : all_formats()) {
    for (const std::string_view key : format.keys) detail::add_once(keys, key);
  }
  return keys;
}

bool is_importable(std::string_view text) { return format_of(text) != nullptr; }

Draft import_cluster(const Source& source) {
  const Format* format = format_of(source.text);
  if (format == nullptr) {
    std::string names;
    for (const Format& known : all_formats()) names += fmt::format(", {}", known.name);
    source.fail(0, "this is not a cluster description; tutti reads its own YAML" + names);
  }
  for (const std::string_view key : importer_keys()) {
    const yaml::Node* given = source.keys.find(key);
    if (given != nullptr && std::ranges::find(format->keys, key) == format->keys.end()) {
      given->fail(fmt::format("this key does not apply to {}", format->name));
    }
  }
  Draft draft = format->read(source);
  if (draft.hosts() == 0)
    source.fail(0, fmt::format("the file was read as {}, and has no hosts", format->name));
  draft.topology.kind = fmt::format("{} ({})", source.path.filename().string(), format->name);
  return draft;
}

}  // namespace tutti::topology
