// To add an importer, define its Format in a file of this folder and name it in list.inc.
#pragma once

#include "sim/formats/importers/source.hpp"
#include "sim/model/draft.hpp"

namespace tutti::topology {

struct Format {
  std::string_view name;
  std::vector<std::string_view> keys;  ///< besides `path` and those that every kind takes
  /// Whether a file that has this trimmed line is of this format.
  bool (*recognises)(std::string_view line);
  Draft (*read)(const Source& source);
};

namespace formats {
#define TUTTI_FORMAT(name) Format name();
#include "sim/formats/importers/list.inc"
#undef TUTTI_FORMAT
}  // namespace formats

/// The keys that some importer takes.
std::vector<std::string_view> importer_keys();
/// Whether an importer recognises the text.
bool is_importable(std::string_view text);
/// Tells the format from the content. Throws InputError.
Draft import_cluster(const Source& source);

}  // namespace tutti::topology
