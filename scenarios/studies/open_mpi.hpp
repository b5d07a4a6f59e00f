// The algorithms of Open MPI's `tuned` component that tutti can predict.
#pragma once

#include "scenarios/studies/tuning_ranges.hpp"

namespace tutti::scenarios {

/// An algorithm that both libraries have.
struct OpenMpiAlgorithm {
  Collective collective;
  std::string_view ours;
  std::string_view theirs;
  int number;
  bool keeps_order = true;  ///< Open MPI's does, or falls back on one that does
};

/// Open MPI's number for a collective. Throws Error if its rules do not cover it.
int open_mpi_id(Collective collective);
/// For a step that leaves the choice to the library, the number is 0.
OpenMpiAlgorithm open_mpi_algorithm(Collective collective, const Step& step);
/// In bytes; 0 for an algorithm without segments.
std::size_t segment_of(const OpenMpiAlgorithm& twin);

/// Those of the study's algorithms that Open MPI has. Throws InputError if a named one is not.
std::vector<std::string> open_mpi_candidates(const CollectiveStudy& study, bool keep_order);

}  // namespace tutti::scenarios
