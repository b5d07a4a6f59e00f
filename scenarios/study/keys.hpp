// Flags as the keys of a YAML map: `ranks_per_host: 4` is `--ranks-per-host 4`.
#pragma once

#include "scenarios/options/flags.hpp"
#include "sim/topology/yaml.hpp"

namespace tutti::scenarios {

std::string key_of(const Flag& flag);

/// Reads each flag whose key `map` has. Throws for keys that are neither a flag's nor in `others`.
void read_keys(const Flags& flags, const yaml::Node& map,
               std::vector<std::string_view> others = {});

/// A value as it would follow a flag: lists as `a,b` and maps as `a=1,b=2`.
std::string as_typed(const yaml::Node& value);

}  // namespace tutti::scenarios
