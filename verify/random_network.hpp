#pragma once

#include <memory>

#include "algorithms/selection/network.hpp"

namespace tutti::verify {

/// A connected random graph among the hosts, with unequal rates, for the algorithms that fit
/// themselves to a network.
std::shared_ptr<const selection::Network> random_network(const Hierarchy& hierarchy,
                                                         std::uint64_t seed);

}  // namespace tutti::verify
