// To add a kind of cluster, define its Kind in a file of this folder and name it in list.inc.
#pragma once

#include <array>

#include "algorithms/base/yaml/node.hpp"
#include "sim/formats/kinds/impossible.hpp"
#include "sim/model/draft.hpp"

namespace tutti::topology {

struct Kind {
  std::string_view name;
  std::vector<std::string_view> keys;  ///< besides those that every kind takes
  /// Cables get `bandwidth` and `latency` afterwards, unless they have their own.
  Draft (*build)(const yaml::Node& keys);
};

namespace kinds {
#define TUTTI_KIND(name) Kind name();
#include "sim/formats/kinds/list.inc"
#undef TUTTI_KIND
}  // namespace kinds

const std::vector<Kind>& all_kinds();

/// The keys that every kind takes.
inline constexpr auto shared_keys = std::to_array<std::string_view>(
    {"kind", "bandwidth", "latency", "efficiency", "routing", "seed", "degrade", "fail", "host",
     "network", "sharp", "price"});

/// A required count from 1 up.
std::uint32_t count_of(const yaml::Node& keys, std::string_view key);
/// `8x8x4` or `[8, 8, 4]`.
std::vector<std::uint32_t> factors_of(const yaml::Node& node);
/// `2`, `1.5` or `2:1`; 1 without the key.
double oversubscription_of(const yaml::Node& keys);
inline constexpr std::uint32_t usual_radix = 64;

/// Returns `shape()`. An InputError from it becomes an ImpossibleCluster.
Draft build_shape(const yaml::Node& keys, const std::function<Draft()>& shape);

}  // namespace tutti::topology
