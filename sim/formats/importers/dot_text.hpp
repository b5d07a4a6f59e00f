#pragma once

#include <string>
#include <string_view>

namespace tutti::topology {

/// The DOT graph that starts `text`, in the forms that Boost's parser reads: it fails on `{ a b }`
/// without `subgraph`, and on bare names with accents. It also recurses, and multiplies out
/// `{a b} -- {c d}`, with no limit; past ours, this throws InputError.
std::string prepared_for_boost(std::string_view text);

}  // namespace tutti::topology
