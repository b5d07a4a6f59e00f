// What the runtime asks of the Selector (selection/). Every rank gets the same answers.
#pragma once

#include <tutti/registry.hpp>

namespace tutti::selection {
class Tuning;
}

namespace tutti::detail {

/// What `auto` runs. A tuning file's entry comes before the model.
Selection select(const Shape& shape, const selection::Tuning* tuning);

/// The same where the elements are a container's partitions, whose sizes no rank knows. A call
/// asks for that by the name `auto_for_partitions`, which no algorithm can have.
Selection select_for_partitions(Shape shape);
inline constexpr std::string_view auto_for_partitions = "auto (partitions)";

}  // namespace tutti::detail
