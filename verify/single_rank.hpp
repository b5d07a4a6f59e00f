// One rank run by itself. Control flow does not depend on data, so every operation can end at once.
#pragma once

#include <functional>

#include "algorithms/runtime/operation.hpp"
#include "verify/cases.hpp"

namespace tutti::verify {

/// Ends a run early. `posted` may throw it.
struct CannotGoOn {};

struct ReceivedWord {
  Rank from = 0;
  unsigned lane = 0;
  Word word = 0;
};

struct SingleRankRun {
  const Choice* choice = nullptr;
  const Group* world = nullptr;
  Case what{};
  Rank rank = 0;
  std::size_t max_operations = 0;
  std::span<const ReceivedWord> words{};  ///< in the order of arrival
  detail::Sampling* sampling = nullptr;
  std::function<void(const detail::Operation&)> posted{};
};

/// The digest of its operations. Nothing if it throws, looks at timing, wants a word that it is not
/// given, or does not end.
std::optional<std::uint64_t> run_alone(const SingleRankRun& run);

}  // namespace tutti::verify
