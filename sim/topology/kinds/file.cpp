// A file that another tool wrote.
#include "sim/topology/formats/format.hpp"
#include "sim/topology/kinds/kind.hpp"

namespace tutti::topology {
namespace {

Draft build(const yaml::Node& keys) {
  const std::filesystem::path path = keys.at("path").path();
  const std::string text = read_description(path);
  return import_cluster({text, path, keys});
}

}  // namespace

Kind kinds::file() {
  return {"file", {"path", "routes", "group_adapters", "uplink_bandwidth"}, build};
}

}  // namespace tutti::topology
