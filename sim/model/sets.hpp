#pragma once

#include <boost/property_map/property_map.hpp>

// Boost's graph headers, if they are included first, hide the `get` that the sets need.
namespace boost::detail {
using ::get;  // NOLINT(misc-unused-using-decls)
}

#include <boost/pending/disjoint_sets.hpp>

namespace tutti::topology {

/// Union-find over 0 to n - 1, each at first in a set of its own.
using DisjointSets = boost::disjoint_sets_with_storage<>;

}  // namespace tutti::topology
