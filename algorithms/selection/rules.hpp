// The rules behind `auto`. They read nothing but the shape, so all ranks choose alike.
#pragma once

#include <string_view>
#include <tutti/algorithm.hpp>

namespace tutti::selection {

struct Rule {
  const Choice* choice;
  std::string_view reason;
};

Rule best_rule(const Shape& shape);

/// The same without hierarchical algorithms, whose phases it picks.
Rule flat_rule(const Shape& shape);

}  // namespace tutti::selection
