#include "scenarios/studies/open_mpi.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/checks.hpp"

namespace tutti::scenarios {
namespace {

using enum Collective;

// Each of our algorithms that Open MPI has, with each of its settings.
std::vector<Choice> shared_with_open_mpi(Collective collective) {
  std::vector<const Algorithm*> algorithms = algorithms_for(collective);
  std::ranges::stable_partition(algorithms,
                                [](const Algorithm* each) { return each->hints.wins_ties; });
  std::vector<Choice> choices;
  for (const Algorithm* algorithm : algorithms) {
    const OpenMpiAlgorithm& theirs = algorithm->open_mpi;
    if (theirs.number == 0) continue;
    if (theirs.settings.empty()) choices.emplace_back(*algorithm);
    for (const std::string& settings : theirs.settings) choices.emplace_back(*algorithm, settings);
  }
  return choices;
}

}  // namespace

int open_mpi_id(Collective collective) {
  switch (collective) {
    case allgather: return 0;
    case allreduce: return 2;
    case alltoall: return 3;
    case broadcast: return 7;
    case reduce: return 11;
    case reduce_scatter: return 12;
    default: throw Error(fmt::format("Open MPI's rules do not cover {}", name_of(collective)));
  }
}

OpenMpiAlgorithm open_mpi_algorithm(Collective collective, const SizeRange& range) {
  if (range.algorithm.empty()) return {.name = "its own choice"};
  return Choice{collective, range.algorithm}.algorithm().open_mpi;
}

std::size_t segment_of(Collective collective, const SizeRange& range) {
  const bool has_segments = range.algorithm.find(":segment=") != std::string::npos;
  return has_segments ? Choice{collective, range.algorithm}.number("segment") : 0;
}

std::vector<std::string> open_mpi_candidates(const CollectiveStudy& study, bool unsafe,
                                             bool keep_order) {
  using enum OpenMpiAlgorithm::Hazard;
  const std::vector<Choice> offered = shared_with_open_mpi(study.collective);
  std::vector<std::string> known;
  for (const Choice& choice : offered) known.push_back(choice.text());
  std::vector<std::string> names;
  for (const std::string& text : asks_for_all(study) ? known : algorithms_of(study)) {
    bool found = offered.empty();
    for (const Choice& choice : offered) {
      if (text != choice.text() && text != choice.algorithm().name) continue;
      found = true;
      const OpenMpiAlgorithm& theirs = choice.algorithm().open_mpi;
      if (theirs.hazard == non_commutative_operators && keep_order) continue;
      if (theirs.hazard == none || unsafe) {
        names.push_back(choice.text());
      } else if (!asks_for_all(study)) {
        throw InputError(
            fmt::format("--algorithms: Open MPI's {} {} gives wrong results for {}; add --unsafe "
                        "if your program has none",
                        name_of(study.collective), theirs.name,
                        theirs.hazard == mixed_datatypes ? "calls with differing datatypes"
                                                         : "non-commutative operators"));
      }
    }
    if (!found) {
      throw InputError(fmt::format("--algorithms: Open MPI has no {} like '{}'; it has {}",
                                   name_of(study.collective), text, detail::listed(known)));
    }
  }
  return names;
}

}  // namespace tutti::scenarios
