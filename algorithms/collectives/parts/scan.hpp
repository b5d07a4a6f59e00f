#pragma once

#include <tutti/estimate.hpp>

namespace tutti::parts {

/// The scan of scan/recursive_doubling.cpp among the ranks from `first` up, its traffic and its
/// time.
Task doubling_scan(Channel channel, Slice data, Rank first);
Cost doubling_scan_cost(const Shape& shape, Rank first);
Estimate doubling_scan_estimate(const Estimator& on, Rank first);

}  // namespace tutti::parts
