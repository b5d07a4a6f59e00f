// The catalogue of algorithms, which drives selection, listings, docs and test grids.
#pragma once

#include <string>
#include <string_view>
#include <tutti/algorithm.hpp>
#include <vector>

namespace tutti {

/// Returns the built-in algorithms, then those that were added. The pointers stay valid.
std::vector<const Algorithm*> algorithms_for(Collective collective);

/// Throws InputError for an unknown name, and suggests the nearest spelling.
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
/// Returns the algorithm with the least estimated time on the job's network. All ranks get the same
/// answer.
Selection select_algorithm(const Shape& shape);

}  // namespace tutti
