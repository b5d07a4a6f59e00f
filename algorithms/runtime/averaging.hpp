// How a reducing collective computes `average`: its algorithm runs on a copy of wider sums.
#pragma once

#include <tutti/algorithm.hpp>
#include <tutti/element.hpp>

namespace tutti::detail {

/// The channel's element is sum_element_of(`element`), and the slices of `arguments` hold
/// `element`. They are as for run_in_place or, without `in_place`, for run_out_of_place.
Task run_average(Channel channel, Arguments arguments, Element element, bool in_place);

}  // namespace tutti::detail
