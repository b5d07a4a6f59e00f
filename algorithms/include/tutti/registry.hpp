// The catalogue of algorithms, which drives selection, listings, docs and test grids.
#pragma once

#include <string>
#include <string_view>
#include <tutti/algorithm.hpp>
#include <vector>

namespace tutti {

/// Built-in algorithms first, then those that were added. The pointers stay valid.
std::vector<const Algorithm*> algorithms_for(Collective collective);

/// Throws InputError with the nearest spelling.
const Algorithm& find_algorithm(Collective collective, std::string_view name);

/// Adds an algorithm; call it before any thread uses tutti. Throws InputError if the name is taken.
void register_algorithm(Algorithm algorithm);

namespace detail {
bool is_built_in(const Algorithm& algorithm);
}

/// What `auto` runs, and why.
struct Selection {
  Choice choice;
  std::string reason;
};
/// The algorithm with the least estimated time on the model of the group's job. Every rank gets the
/// same.
Selection select_algorithm(const Shape& shape);

}  // namespace tutti
