// The flags that mean the same in every command. Members hold the defaults; change one before
// `declare` to give a command another.
#pragma once

#include <tutti/cluster.hpp>
#include <tutti/collective.hpp>
#include <tutti/element.hpp>

#include "algorithms/bisection/bisection.hpp"
#include "scenarios/options/flags.hpp"
#include "scenarios/output/results.hpp"

namespace tutti::scenarios {

/// --cluster, --set
struct ClusterOptions {
  std::string description;
  std::vector<std::string> overrides;

  void declare(Flags& flags, bool required = true);
  Cluster load() const { return Cluster{description, overrides}; }
};

/// --ranks, --ranks-per-host, --placement, --seed, --late
struct JobOptions {
  Job job;
  std::vector<std::string> placements{"block"};

  void declare(Flags& flags, bool late_ranks = true);
  /// One for each placement.
  std::vector<Job> jobs() const;
};

/// --sizes, --factor
struct SizeOptions {
  std::string text = "8B..64MiB";
  std::uint64_t factor = 4;
  bool allows_nothing = true;  ///< a size of 0

  void declare(Flags& flags);
  /// Ascending, and each once.
  std::vector<Bytes> list() const;
};

/// --algorithms
struct AlgorithmOptions {
  std::string text = "all";

  void declare(Flags& flags);
  /// Each is `auto` or a text for Choice; `all` is expanded. Throws InputError.
  std::vector<std::string> list(Collective collective) const;
};

/// --type, --op, --root
struct CallOptions {
  Type type = Type::float32;
  Op op = Op::sum;
  Rank root = 0;

  void declare(Flags& flags);
  /// Throws InputError if the type and the operator do not go together.
  Element element(Collective collective) const;
  /// The root; throws InputError if a job of `ranks` has no such rank.
  Rank root_among(Rank ranks) const;
};

/// --pattern, --rounds, --reps, --buckets, --print-pairs, --sizes, --factor
struct BisectionOptions {
  std::vector<bisection::Pattern> patterns{bisection::Pattern{}};
  std::size_t rounds = 100;
  std::size_t reps = 1;
  std::size_t buckets = 10;
  bool print_pairs = false;
  SizeOptions sizes{.text = "1MiB", .allows_nothing = false};

  void declare(Flags& flags);
};

void declare_format(Flags& flags, Format& format);
/// --seed, for commands without JobOptions.
void declare_seed(Flags& flags, std::uint64_t& seed);
/// --jobs; 0 stands for one a core.
void declare_jobs(Flags& flags, unsigned& jobs);

}  // namespace tutti::scenarios
