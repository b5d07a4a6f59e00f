// The flags that mean the same in every command. Members hold the defaults; change one before
// `declare` to give a command another.
#pragma once

#include <tutti/bisection.hpp>
#include <tutti/predict.hpp>

#include "scenarios/spec/flags.hpp"
#include "sim/formats/load.hpp"

namespace tutti::scenarios {

/// --cluster, --set
struct ClusterOptions {
  std::string description;
  std::vector<std::string> overrides;

  void declare(Flags& flags, bool required = true);
  topology::DescribedCluster load() const { return topology::load_cluster(description, overrides); }
};

/// --ranks, --ranks-per-host, --hosts, --placement, --seed, --late, --slow
struct JobOptions {
  Job job{.ranks_per_host = 0};
  std::vector<std::string> placements{"block"};

  void declare(Flags& flags, bool late_ranks = true);
  /// --slow, for studies that have compute
  void declare_slow_ranks(Flags& flags);
};

/// From the keys of a scenario's `job`. Throws InputError.
JobOptions read_job(const yaml::Node& map);
std::vector<std::string> job_keys();

/// --sizes, --factor
struct SizeOptions {
  struct Range {
    Bytes first;
    Bytes last;
  };

  std::vector<Range> ranges{{{8}, {64 << 20}}};
  std::uint64_t factor = 4;
  bool allows_zero = true;

  void declare(Flags& flags);
  /// Ascending, and each once. Throws InputError.
  std::vector<Bytes> list() const;
};

/// --algorithms, --type, --op, --root, and the sizes
struct CollectiveOptions {
  CollectiveStudy partial{};  ///< all but its sizes
  SizeOptions sizes{};

  void declare(Flags& flags);
  CollectiveStudy study() const;
};

/// --pattern, --rounds, --reps, --buckets, --print-pairs, and the sizes
struct BisectionOptions {
  BisectionStudy partial{};  ///< all but its sizes
  SizeOptions sizes{.ranges = {{{1 << 20}, {1 << 20}}}, .allows_zero = false};

  void declare(Flags& flags);
  /// --method
  void declare_methods(Flags& flags);
  BisectionStudy study() const;
};

/// As `--method` takes it.
std::string_view name_of(BisectionMethod method);
using tutti::name_of;

void declare_algorithms(Flags& flags, std::vector<std::string>& algorithms);
/// --seed, for commands without JobOptions.
void declare_seed(Flags& flags, std::uint64_t& seed);
/// --jobs; 0 stands for one per core.
void declare_jobs(Flags& flags, unsigned& jobs);
/// --jobs, --exact, --max-messages, --cache
void declare_work(Flags& flags, StudyOptions& options);
/// --distributed. Declare it after the plug-ins, which the ranks compare.
void declare_distributed(Flags& flags, std::optional<BasicCommunicator>& world);
/// Joins the job of this process's launcher. Throws InputError if the ranks have different code.
BasicCommunicator join_ranks();
/// Whether another rank prints the results and writes the files.
inline bool is_helper(const std::optional<BasicCommunicator>& world) {
  return world && world->rank() != 0;
}
/// --tuning
void declare_tuning(Flags& flags, StudyOptions& options);

}  // namespace tutti::scenarios
