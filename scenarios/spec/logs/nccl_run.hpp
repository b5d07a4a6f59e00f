// One run of nccl-tests or rccl-tests, as its log or its JSON gives it.
#pragma once

#include <map>

#include "scenarios/spec/logs/measured.hpp"

namespace tutti::scenarios {

struct NcclTiming {
  double microseconds = 0;  ///< NaN where it is `N/A`, as are the others
  double algbw = 0;
  double busbw = 0;
  double error = 0;  ///< the count of wrong elements or, in old versions, the largest deviation
};

struct NcclRow {
  std::string place;
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  Type type = Type::float32;
  std::string op{};  ///< empty or `none` if nothing is reduced
  double root = -1;
  std::vector<NcclTiming> timings{};  ///< out of place and in place, or only in place
};

struct NcclRun {
  /// Throws InputError if the run is split into groups, or has this rank already.
  void add_rank(std::uint64_t rank, std::uint64_t group, std::string_view host);

  std::string program{};  ///< empty if the log does not say
  std::map<Rank, std::string> hosts{};
  bool has_ellipsis = false;  ///< someone may have shortened the list of ranks
  std::vector<NcclRow> rows{};
};

/// The type with elements of the size that nccl-tests means by this name.
std::optional<Type> nccl_type(std::string_view name);

/// Throws the InputError for a run that timed only the launch of each call.
[[noreturn]] void refuse_launch_times();

/// Adds the run's rows, or leaves the run out with a note if they contradict its collective or its
/// rank count. Throws InputError with a row's place.
void add_nccl_run(const NcclRun& run, const LogFacts& facts, Measurements& into);

}  // namespace tutti::scenarios
