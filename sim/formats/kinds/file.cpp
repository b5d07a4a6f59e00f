// A file that another tool wrote.
#include "sim/formats/importers/format.hpp"
#include "sim/formats/kinds/kind.hpp"

namespace tutti::topology {
namespace {

Draft build_from_file(const yaml::Node& keys) {
  const std::filesystem::path path = keys.at("path").path();
  const std::string text = read_description(path);
  return import_cluster({text, path, keys});
}

}  // namespace

Kind kinds::file() {
  std::vector<std::string_view> keys = importer_keys();
  keys.insert(keys.begin(), "path");
  return {"file", keys, build_from_file};
}

}  // namespace tutti::topology
