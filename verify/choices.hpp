// Facts about a choice and the choices that are nested in it.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::verify {

/// What follows the colon, if anything.
std::string settings_of(const Choice& choice);

/// The choice, and all that it names for its phases.
std::vector<const Choice*> choices_in(const Choice& choice);

/// The smallest value of a parameter of kind `bytes` in any of those; 0 if there is none.
std::size_t smallest_size_in(const Choice& choice);

/// The algorithm's traits, less those that a named phase lacks.
Traits traits_of(const Choice& choice);

}  // namespace tutti::verify
