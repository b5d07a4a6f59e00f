// The calls on which an algorithm is checked.
#pragma once

#include <tutti/verify.hpp>

namespace tutti::verify {

inline constexpr Rank max_ranks = 2048;
inline constexpr std::size_t max_elements = std::size_t{1} << 32U;
inline constexpr Bytes element_size{4};

/// How ranks share hosts and switches, simplest first.
enum class Hosts : std::uint8_t { separate, shared, pairs, uneven, cyclic, random };
inline constexpr std::array<std::string_view, 6> hosts_names{"separate", "shared", "pairs",
                                                             "uneven",   "cyclic", "random"};
Hosts parse_hosts(std::string_view name);
Hierarchy hierarchy_of(Hosts hosts, Rank ranks, std::uint64_t seed);
/// Each layout also has its own adapters, GPU domains and torus.
Geometry geometry_of(Hosts hosts, const Hierarchy& hierarchy, std::uint64_t seed);

/// One call. Zero and false are the simplest of each.
struct Case {
  Rank ranks = 1;
  std::size_t count = 0;  ///< of the vector or, for collectives with blocks, of one block
  Rank root = 0;
  Hosts hosts = Hosts::separate;
  bool out_of_place = false;
  bool per_rank_counts = false;  ///< blocks have from 0 to 2 × `count` elements
  bool ordered = false;          ///< the operator is not commutative

  /// Elements in the block of `owner`; for alltoall, in that which it sends to `receiver`.
  std::size_t block(Rank owner, Rank receiver = 0) const;

  friend bool operator==(const Case&, const Case&) = default;
};

/// `3 ranks, 4 elements, root 1, out of place`.
std::string describe(const Case& what, Collective collective, std::uint64_t seed);

/// The cases at one rank count. `sparse` asks for few, because each takes many schedules.
std::vector<Case> cases_for(const Choice& choice, Rank ranks, const Scope& scope, bool sparse);

/// The choice itself and, if it sets no parameter, other settings of its algorithm.
std::vector<Choice> variants_of(const Choice& choice);

}  // namespace tutti::verify
