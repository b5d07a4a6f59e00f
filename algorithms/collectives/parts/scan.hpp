#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// The scan of scan/recursive_doubling.cpp among the ranks from `first` up, and its traffic.
Task doubling_scan(Channel channel, Slice data, Rank first);
Cost doubling_scan_cost(const Shape& shape, Rank first);

}  // namespace tutti::parts
