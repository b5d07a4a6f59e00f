#include "scenarios/present/common/skip.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {

std::string reason_of(const Skip& skip) {
  if (skip.cause != Skip::Cause::too_many_messages) return skip.refusal;
  return fmt::format(
      "the case has more messages than the limit of {}. Rerun with {}",
      detail::with_commas(skip.limit),
      skip.needed ? fmt::format("--max-messages {}", *skip.needed) : "a higher --max-messages");
}

}  // namespace tutti::scenarios
