// One collective call with real data on a simulated cluster. <tutti/generators.hpp> makes them up.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <tutti/algorithm.hpp>
#include <tutti/cluster.hpp>
#include <tutti/element.hpp>
#include <vector>

namespace tutti::verify {

/// Who takes part, and where they are.
struct Setting {
  std::string cluster;  ///< its keys, in YAML
  Job job{};
  /// The ranks of the job that make the call, in their order in it. Hosts are thus filled unevenly.
  std::vector<Rank> members{};

  Cluster load() const;
  Rank ranks() const { return static_cast<Rank>(members.size()); }
};

struct Trial {
  Setting setting;
  std::size_t count = 0;  ///< elements of the vector or, for collectives with blocks, of one block
  Rank root = 0;
  Type type = Type::int32;
  Op op = Op::sum;  ///< `custom`, on uint64, is an operator that is not commutative
  bool out_of_place = false;
  bool per_rank_counts = false;
};

std::string to_string(const Setting& setting);
std::string to_string(const Trial& trial);

/// Makes the call with each choice that can serve it, and compares with a serial reference:
/// exactly, or within the rounding bound for sums and products of floats. Says what is wrong, if
/// anything.
std::string run_trial(std::span<const Choice> choices, const Trial& trial);

/// The trial if `choice` serves it. Otherwise the same call on one switch with the nearest number
/// of ranks that it does serve, if there is one from 2 to 135 or among its samples.
std::optional<Trial> served_trial(const Choice& choice, Trial trial);

/// Trials on a few ranks, with up to about 3 million elements in the whole vector. Only those that
/// `choice` serves.
std::vector<Trial> long_trials(const Choice& choice);

}  // namespace tutti::verify
