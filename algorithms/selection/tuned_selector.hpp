// What `auto` runs in a job: a tuning file's entry if there is one, and else the model's choice.
#pragma once

#include "algorithms/runtime/selector.hpp"
#include "algorithms/selection/tuning.hpp"

namespace tutti::selection {

/// `tuning` may be null.
Selection select(const Shape& shape, const Tuning* tuning);

/// A Selector for a job's communicators that chooses as `select` does.
std::shared_ptr<const detail::Selector> selector_with(std::shared_ptr<const Tuning> tuning);

}  // namespace tutti::selection
