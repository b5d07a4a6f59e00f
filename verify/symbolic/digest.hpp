// Tells whether a rank does the same in two runs.
#pragma once

#include "algorithms/runtime/operation.hpp"

namespace tutti::verify {

/// The digest of a sequence, with one more value.
inline std::uint64_t with_value(std::uint64_t digest, std::uint64_t value) {
  return (digest + value + 1) * 0x9e3779b97f4a7c15;
}

/// The digest of a strand's operations, with one more. That of a rank is the sum over its strands,
/// because they may take turns in any order.
inline std::uint64_t with_operation(std::uint64_t digest, const detail::Operation& operation) {
  const auto add = [&](auto value) {
    digest = with_value(digest, static_cast<std::uint64_t>(value));
  };
  add(operation.kind);
  add(operation.order);
  add(operation.peer);
  add(operation.tag);
  add(operation.word);
  const auto add_slice = [&](Slice slice) {
    if (slice.count == 0) return;
    add(slice.buffer->count);
    add(slice.offset);
    add(slice.count);
  };
  for_each_slice(operation, add_slice);
  add_slice(operation.left);
  add_slice(operation.right);
  return digest ^ (digest >> 29U);
}

}  // namespace tutti::verify
