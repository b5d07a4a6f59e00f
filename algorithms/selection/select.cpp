#include <tutti/registry.hpp>

#include "algorithms/selection/rules.hpp"

namespace tutti {

Selection select_algorithm(const Shape& shape) {
  const selection::Rule rule = selection::best_rule(shape);
  return {*rule.choice, std::string{rule.reason}};
}

}  // namespace tutti
