#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::verify {

/// The choice itself and, if it sets no parameter, other settings of its algorithm.
std::vector<Choice> variants_of(const Choice& choice);

/// Whether the algorithm's author lists these settings among its samples.
bool is_sample(const Choice& choice);

}  // namespace tutti::verify
