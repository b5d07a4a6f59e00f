#include <fmt/core.h>

#include <tutti/error.hpp>
#include <tutti/registry.hpp>

namespace tutti {

Selection select_algorithm(const Shape& shape) {
  for (const Algorithm* algorithm : algorithms_for(shape.collective)) {
    Choice choice{*algorithm};
    if (choice.refusal(shape).empty()) return {std::move(choice), "it is the first that can serve"};
  }
  throw InputError(fmt::format("no algorithm can serve this {}", name_of(shape.collective)));
}

}  // namespace tutti
