#include "algorithms/core/operation.hpp"

#include <fmt/core.h>

namespace tutti::detail {

std::string describe(const Signature& signature) {
  if (signature.protocol) return fmt::format("an exchange (call {})", signature.sequence + 1);
  std::string text{name_of(signature.collective)};
  if (signature.collective != Collective::barrier) {
    text += fmt::format(" of {} {}", signature.count, name_of(signature.type));
  }
  if (reduces(signature.collective)) text += fmt::format(" with {}", name_of(signature.op));
  if (has_root(signature.collective)) text += fmt::format(", root {}", signature.root);
  return fmt::format("{} (call {})", text, signature.sequence + 1);
}

std::string describe_mismatch(Rank one, const Signature& ones, Rank other,
                              const Signature& others) {
  const std::string first = describe(ones);
  const std::string second = describe(others);
  if (first != second) {
    return fmt::format("ranks disagree: rank {} calls {}, but rank {} calls {}", one, first, other,
                       second);
  }
  return fmt::format(
      "ranks disagree: rank {} and rank {} call {} with different algorithms, element sizes or "
      "per-rank counts",
      one, other, first);
}

}  // namespace tutti::detail
