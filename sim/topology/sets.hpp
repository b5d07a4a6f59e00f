#pragma once

#include <boost/pending/disjoint_sets.hpp>

namespace tutti::topology {

/// Union-find over 0 to n - 1, each at first in a set of its own.
using DisjointSets = boost::disjoint_sets_with_storage<>;

}  // namespace tutti::topology
