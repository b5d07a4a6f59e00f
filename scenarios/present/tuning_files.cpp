#include "scenarios/present/tuning_files.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "algorithms/selection/tuning.hpp"
#include "scenarios/studies/open_mpi.hpp"

namespace tutti::scenarios {
namespace {

std::string tutti_file(const TuneResult& result, const std::string& origin) {
  std::string entries;
  for (const Schedule& schedule : result.schedules) {
    for (const Step& step : schedule.steps) {
      std::string algorithm = step.algorithm.empty() ? "auto" : step.algorithm;
      std::erase(algorithm, ' ');
      entries += fmt::format("{:<15} {:<9} {}\n", name_of(schedule.collective),
                             detail::exactly(step.from), algorithm);
    }
  }
  std::string text = fmt::format("{}\n{}", selection::Tuning::first_line, origin);
  for (const Rank hosts : result.hosts)
    text += fmt::format("\nranks {} hosts {}\n{}", result.ranks, hosts, entries);
  return text;
}

std::string rules_for(Rank ranks, Collective collective, const std::vector<Step>& steps) {
  std::string text =
      fmt::format("{} {}  # from this many ranks, this many rules\n", ranks, steps.size());
  for (const Step& step : steps) {
    const OpenMpiAlgorithm twin = open_mpi_algorithm(collective, step);
    text += fmt::format("  {} {} 0 {}  # {}\n", step.from.value, twin.number, segment_of(twin),
                        twin.theirs);
  }
  return text;
}

// The rules of Open MPI's `tuned` component. It ignores a bad file without a word.
std::string open_mpi_file(const std::vector<Schedule>& schedules, Rank ranks,
                          const std::string& origin) {
  std::string text = fmt::format(
      "{}# A rule is: from this many bytes, algorithm, fan-out, segment size.\n{}  # collectives\n",
      origin, schedules.size());
  for (const Schedule& schedule : schedules) {
    // Open MPI stretches a rule over other rank counts, so guards on both sides end it.
    text += fmt::format("\n{} 3  # {}, and its rank counts\n", open_mpi_id(schedule.collective),
                        name_of(schedule.collective));
    text += rules_for(1, schedule.collective, {Step{}});
    text += rules_for(ranks, schedule.collective, schedule.steps);
    text += rules_for(ranks + 1, schedule.collective, {Step{}});
  }
  return text;
}

}  // namespace

std::string tuning_file(TuneTarget target, const TuneResult& result, const std::string& origin) {
  return target == TuneTarget::tutti ? tutti_file(result, origin)
                                     : open_mpi_file(result.schedules, result.ranks, origin);
}

std::string tuning_usage(TuneTarget target, const std::string& path, Rank ranks) {
  if (target == TuneTarget::tutti) return "export TUTTI_TUNING=" + path;
  // From Open MPI 5 on, the component `han` would outrank the rules.
  return fmt::format(
      "mpirun -np {} --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename "
      "{} --mca coll_han_priority 0",
      ranks, path);
}

}  // namespace tutti::scenarios
