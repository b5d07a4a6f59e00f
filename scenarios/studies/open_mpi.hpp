// The algorithms of Open MPI's `tuned` component that tutti can predict.
#pragma once

#include <tutti/algorithm.hpp>

#include "scenarios/studies/tuning_ranges.hpp"

namespace tutti::scenarios {

/// Open MPI's number for a collective. Throws Error if its rules do not cover it.
int open_mpi_id(Collective collective);
/// For a range that leaves the choice to the library, the number is 0.
OpenMpiAlgorithm open_mpi_algorithm(Collective collective, const SizeRange& range);
/// In bytes; 0 for an algorithm without segments.
std::size_t segment_of(Collective collective, const SizeRange& range);

/// Those of the study's algorithms that Open MPI has, and that are right for every legal call. With
/// `unsafe` the others too, but with `keep_order` none that reorders operands. Throws InputError if
/// a named algorithm is not among them.
std::vector<std::string> open_mpi_candidates(const CollectiveStudy& study, bool unsafe,
                                             bool keep_order);

}  // namespace tutti::scenarios
