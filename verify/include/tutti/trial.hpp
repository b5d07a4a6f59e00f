// One collective call with real data on a simulated cluster. <tutti/generators.hpp> generates
// random ones.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <tutti/algorithm.hpp>
#include <tutti/cluster.hpp>
#include <tutti/element.hpp>
#include <vector>

namespace tutti::verify {

/// The cluster, the job, and the ranks that make the call.
struct Setting {
  std::string cluster;  ///< its keys, in YAML
  Job job{};
  /// The ranks of the job that make the call, in their order in the call. A subset gives unevenly
  /// filled hosts.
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

/// Makes the call with each choice that supports it, and compares the result with a serial
/// reference: exactly, or within the rounding bound for sums and products of floats. Returns what
/// is wrong, or an empty string.
std::string run_trial(std::span<const Choice> choices, const Trial& trial);

/// Returns the trial if `choice` supports it. Otherwise returns the same call on one switch, with
/// the nearest supported number of ranks from 2 to 135 or among the algorithm's samples. Returns
/// std::nullopt if there is none.
std::optional<Trial> served_trial(const Choice& choice, Trial trial);

/// Returns the trials that `choice` supports among some on a few ranks, with up to about 3 million
/// elements in the whole vector.
std::vector<Trial> long_trials(const Choice& choice);

}  // namespace tutti::verify
