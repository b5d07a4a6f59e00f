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

/// What the Selector asks of the registry.
std::size_t registered_algorithms();
bool is_built_in(const Algorithm& algorithm);
/// Whether it is built in, and a user's algorithm of its name replaces it.
bool yields_name(const Algorithm& algorithm);

}  // namespace tutti::detail
