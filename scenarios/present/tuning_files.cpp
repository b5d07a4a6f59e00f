#include "scenarios/present/tuning_files.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "algorithms/selection/tuning.hpp"
#include "scenarios/studies/open_mpi.hpp"

namespace tutti::scenarios {
namespace {

std::string tutti_file(const TuneResult& result, const std::string& origin) {
  std::string entries;
  for (const RangeTable& table : result.tables) {
    for (const SizeRange& range : table.ranges) {
      std::string algorithm = range.algorithm.empty() ? "auto" : range.algorithm;
      std::erase(algorithm, ' ');
      entries += fmt::format("{:<15} {:<9} {}\n", name_of(table.collective),
                             detail::exactly(range.from), algorithm);
    }
  }
  std::string text = fmt::format("{}\n{}", selection::Tuning::first_line, origin);
  for (const Rank hosts : result.hosts)
    text += fmt::format("\nranks {} hosts {}\n{}", result.ranks, hosts, entries);
  return text;
}

std::string rules_for(Rank ranks, Collective collective, std::vector<SizeRange> ranges) {
  // Open MPI counts an allgather or alltoall in place as 0 bytes, whatever its size.
  if (ranges.front().from.value == 0 && !ranges.front().algorithm.empty()) {
    ranges.front().from = {1};
    ranges.insert(ranges.begin(), SizeRange{});
  }
  std::string text =
      fmt::format("{} {}  # from this many ranks, this many rules\n", ranks, ranges.size());
  for (const SizeRange& range : ranges) {
    const OpenMpiAlgorithm theirs = open_mpi_algorithm(collective, range);
    text += fmt::format("  {} {} {} {}  # {}\n", range.from.value, theirs.number, theirs.fan_out,
                        segment_of(collective, range), theirs.name);
  }
  return text;
}

// The rules of Open MPI's `tuned` component. Open MPI silently ignores a bad file.
std::string open_mpi_file(const std::vector<RangeTable>& tables, Rank ranks,
                          const std::string& origin) {
  std::string text = fmt::format(
      "{}# For Open MPI 4 and 5. Version 6 takes the rank counts as upper bounds, and misreads "
      "it.\n"
      "# A rule is: from this many bytes, algorithm, fan-out, segment size.\n{}  # collectives\n",
      origin, tables.size());
  for (const RangeTable& table : tables) {
    // Open MPI applies a rule to other rank counts too, so default rules on both sides limit it.
    text += fmt::format("\n{} 3  # {}, and its rank counts\n", open_mpi_id(table.collective),
                        name_of(table.collective));
    text += rules_for(1, table.collective, {SizeRange{}});
    text += rules_for(ranks, table.collective, table.ranges);
    text += rules_for(ranks + 1, table.collective, {SizeRange{}});
  }
  return text;
}

}  // namespace

std::string tuning_file(TuneTarget target, const TuneResult& result, const std::string& origin) {
  return target == TuneTarget::tutti ? tutti_file(result, origin)
                                     : open_mpi_file(result.tables, result.ranks, origin);
}

std::string tuning_usage(TuneTarget target, const std::string& path, Rank ranks) {
  if (target == TuneTarget::tutti) return "export TUTTI_TUNING=" + path;
  // From Open MPI 5 on, the component `han` would outrank the rules, and so would `hcoll`.
  return fmt::format(
      "mpirun -np {} --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename "
      "{} --mca coll_han_priority 0 --mca coll_hcoll_enable 0",
      ranks, path);
}

}  // namespace tutti::scenarios
