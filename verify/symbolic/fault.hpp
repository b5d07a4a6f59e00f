#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tutti/slice.hpp>
#include <vector>

namespace tutti::verify {

/// An operation's place in the trace.
using EntryId = std::uint32_t;
inline constexpr EntryId no_entry = ~EntryId{0};

/// Thrown at the first thing that is wrong. It is not a std::exception, so that algorithms let it
/// pass.
struct Fault {
  std::string kind;  ///< docs/verification.md lists them
  std::string what;
  std::vector<EntryId> entries{};  ///< the operations involved
  /// Where a result is wrong: its rank and element, and a rank whose contribution that lacks.
  Rank rank = 0;
  std::optional<std::size_t> element{};
  std::optional<Rank> lacks{};
};

}  // namespace tutti::verify
