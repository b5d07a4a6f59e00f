// A cluster in words and fields.
#pragma once

#include <tutti/cluster.hpp>

#include "scenarios/present/format/results.hpp"
#include "sim/model/cut.hpp"

namespace tutti::scenarios {

/// Its parts: `leaf-spine: 32 hosts`, `8 switches`, `48 cables of 100 Gb/s (12.5 GB/s) and 1 µs`,
/// `dmodk routing`.
std::vector<std::string> summary_of(const Cluster& cluster);

/// The `cluster` of JSON results.
Row fields_of(const Cluster& cluster);

/// What `tutti cluster` says: counts, bisection and assumptions, with a row for each class of
/// cable.
Results facts_of(const Cluster& cluster, const topology::Cut& cut);

}  // namespace tutti::scenarios
