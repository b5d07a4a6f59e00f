// What the linear gathers and scatters share: one message between the root and each other rank.
#pragma once

#include <tutti/parts/cost.hpp>

namespace tutti::parts {

/// With `on_own_rail`, a block keeps to the rail of the rank that is not the root.
Task straight_to_root(Channel channel, Arguments arguments, bool on_own_rail);
Task straight_from_root(Channel channel, Arguments arguments, bool on_own_rail);

Cost linear_cost(const Shape& shape, const Choice& choice);
std::optional<Estimate> estimate_linear(const Estimator& on, const Choice& choice);
std::optional<Estimate> estimate_linear_on_rails(const Estimator& on, const Choice& choice);

}  // namespace tutti::parts
