// The calls on which an algorithm is checked.
#pragma once

#include <algorithm>
#include <tutti/verify.hpp>

#include "verify/hosts.hpp"

namespace tutti::verify {

inline constexpr Rank max_ranks = 2048;
inline constexpr std::size_t max_elements = std::size_t{1} << 34U;
inline constexpr std::size_t max_element_size = 4096;

/// By default, every rank count up to this is checked, and then these in a few cases each.
inline constexpr Rank small_ranks = 32;
inline constexpr std::array large_ranks{48, 64, 67, 100, 128, 135};

inline constexpr std::size_t usual_element_size = 4;
inline constexpr std::array<std::size_t, 5> element_sizes{usual_element_size, 1, 2, 8, 12};
/// The size of a type, as in `int8`, or a size, as in `12B`.
Bytes parse_element_size(std::string_view text);

template <class T>
std::vector<T> sorted_set(std::vector<T> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// One call. Zero and false are the simplest of each.
struct Case {
  Rank ranks = 1;
  std::size_t count = 0;  ///< of the vector or, for collectives with blocks, of one block
  Rank root = 0;
  Hosts hosts = Hosts::separate;
  bool out_of_place = false;
  bool per_rank_counts = false;  ///< blocks have from 0 to 2 × `count` elements
  bool ordered = false;          ///< the operator is not commutative
  std::size_t element_size = usual_element_size;

  /// Elements in the block of `owner`; for alltoall, in that which it sends to `receiver`.
  std::size_t block(Rank owner, Rank receiver = 0) const;

  friend bool operator==(const Case&, const Case&) = default;
};

/// `3 ranks, 4 elements, root 1, out of place`.
std::string describe(const Case& what, Collective collective, std::uint64_t seed);

/// How many combinations of counts, layouts, roots and forms of the call are run.
enum class Density : std::uint8_t {
  few,     ///< three counts
  sparse,  ///< each value once
  light,   ///< all combinations on the fewest ranks, and then ever fewer
  dense,   ///< the same, up to more ranks
};

/// The cases at one rank count, with the counts at which ranks and segments divide in special ways.
std::vector<Case> cases_for(const Choice& choice, Rank ranks, const Scope& scope, Density density);

/// A case for each count, in order. Roots, layouts, forms of the call and element sizes rotate over
/// them.
std::vector<Case> cases_with(const std::vector<std::size_t>& counts, const Choice& choice,
                             Rank ranks, const Scope& scope);

}  // namespace tutti::verify
