#include "sim/formats/kinds/kind.hpp"
#include "sim/model/shapes/shapes.hpp"

namespace tutti::topology {
namespace {

Draft build_torus(const yaml::Node& keys) {
  const std::vector<std::uint32_t> sizes = factors_of(keys.at("dims"));
  return build_shape(keys, [&] { return shapes::torus(sizes); });
}

}  // namespace

Kind kinds::torus() { return {"torus", {"dims", "uplink_bandwidth"}, build_torus}; }

}  // namespace tutti::topology
