// Lets cereal write what studies take and give: for the keys of the cache, and for results that
// come from workers. Structured bindings make a new member a compile error here, and not a stale
// result.
#pragma once

#include <cereal/types/variant.hpp>
#include <tutti/algorithm.hpp>
#include <tutti/bisection.hpp>
#include <tutti/workload.hpp>

#include "algorithms/base/workers.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TUTTI_FIELDS(Struct, ...)                   \
  template <class Archive>                          \
  void serialize(Archive& archive, Struct& whole) { \
    auto& [__VA_ARGS__] = whole;                    \
    archive(__VA_ARGS__);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace tutti {

TUTTI_FIELDS(Straggler, rank, delay, slowdown)
TUTTI_FIELDS(Cost, messages, bytes, copies)

TUTTI_FIELDS(Workload::Group, name, size)
TUTTI_FIELDS(Workload::Step, action, name)
TUTTI_FIELDS(Workload::Compute, time)
TUTTI_FIELDS(Workload::Call, collective, size, group, algorithm, async, type, op, root, skew,
             matrix)
TUTTI_FIELDS(Workload::Transfer, to, from, size, group, async, periodic)
TUTTI_FIELDS(Workload::Wait, name)
TUTTI_FIELDS(Workload::Repeat, counts, steps, group)

TUTTI_FIELDS(CollectiveStudy, collective, algorithms, sizes, type, op, root)
TUTTI_FIELDS(AlgorithmResult, name, chosen, reason, prediction, skip, protocol)
TUTTI_FIELDS(SizeResult, requested, size, lower_bound, algorithms)

TUTTI_FIELDS(TrafficPattern, kind, stride)
TUTTI_FIELDS(BisectionStudy, patterns, methods, sizes, rounds, reps, buckets, keep_flows)
TUTTI_FIELDS(BisectionCut, bandwidth, exact, full)
TUTTI_FIELDS(BisectionSummary::Receiver, name, ebb)
TUTTI_FIELDS(BisectionSummary, volume, rounds, ebb, confidence95, ebb_fraction, mean_fraction,
             ebb_per_host, histogram, by_rank, by_host)
TUTTI_FIELDS(HotLink, name, load, mean_flows, max_flows)
TUTTI_FIELDS(FlowResult, round, from, to, seconds, bandwidth, fraction)

}  // namespace tutti

#undef TUTTI_FIELDS
