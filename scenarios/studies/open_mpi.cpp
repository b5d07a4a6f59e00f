#include "scenarios/studies/open_mpi.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tutti/algorithm.hpp>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/checks.hpp"

namespace tutti::scenarios {
namespace {

using enum Collective;

constexpr auto twins = std::to_array<OpenMpiAlgorithm>({
    {allreduce, "recursive-doubling", "recursive_doubling", 3},
    {allreduce, "ring", "ring", 4, false},
    {allreduce, "segmented-ring:segment=256KiB", "segmented_ring", 5, false},
    {allreduce, "rabenseifner", "rabenseifner", 6},
    {reduce, "binomial", "binomial", 5, false},
    {reduce, "chain:segment=16KiB", "pipeline", 3, false},
    {reduce, "chain:segment=128KiB", "pipeline", 3, false},
    {reduce, "pipelined-tree:segment=16KiB", "in-order_binary", 6},
    {reduce, "pipelined-tree:segment=128KiB", "in-order_binary", 6},
    {reduce, "reduce-scatter-gather", "rabenseifner", 7},
    {broadcast, "binomial", "binomial", 6},
    {broadcast, "knomial:radix=4", "knomial", 7},
    {broadcast, "scatter-allgather", "scatter_allgather_ring", 9},
    {broadcast, "chain:segment=16KiB", "pipeline", 3},
    {broadcast, "chain:segment=128KiB", "pipeline", 3},
    {broadcast, "pipelined-tree:segment=16KiB", "binary_tree", 5},
    {broadcast, "pipelined-tree:segment=128KiB", "binary_tree", 5},
    {allgather, "bruck", "bruck", 2},
    {allgather, "recursive-doubling", "recursive_doubling", 3},
    {allgather, "ring", "ring", 4},
    {reduce_scatter, "recursive-halving", "recursive_halving", 2, false},
    {reduce_scatter, "ring", "ring", 3, false},
    {reduce_scatter, "ordered-halving", "butterfly", 4},
    {alltoall, "pairwise", "pairwise", 2},
    {alltoall, "bruck", "modified_bruck", 3},
});

// `chain` stands for every chain in the table.
bool is_named(const OpenMpiAlgorithm& twin, const std::string& text) {
  return twin.ours == text || twin.ours.starts_with(text + ":");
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

OpenMpiAlgorithm open_mpi_algorithm(Collective collective, const Step& step) {
  for (const OpenMpiAlgorithm& twin : twins) {
    if (twin.collective == collective && twin.ours == step.algorithm) return twin;
  }
  return {collective, "", "its own choice", 0};
}

std::size_t segment_of(const OpenMpiAlgorithm& twin) {
  const bool has_segments = twin.ours.find(":segment=") != std::string_view::npos;
  return has_segments ? Choice{twin.collective, twin.ours}.number("segment") : 0;
}

std::vector<std::string> open_mpi_candidates(const CollectiveStudy& study, bool keep_order) {
  const Collective collective = study.collective;
  std::vector<OpenMpiAlgorithm> offered;
  std::ranges::copy_if(twins, std::back_inserter(offered),
                       [&](const OpenMpiAlgorithm& twin) { return twin.collective == collective; });
  std::vector<std::string> known;
  for (const OpenMpiAlgorithm& twin : offered) known.emplace_back(twin.ours);
  const std::vector<std::string> asked = asks_for_all(study) ? known : algorithms_of(study);
  std::vector<std::string> names;
  for (const std::string& text : asked) {
    bool found = offered.empty();
    for (const OpenMpiAlgorithm& twin : offered) {
      if (!is_named(twin, text)) continue;
      found = true;
      if (twin.keeps_order || !keep_order) names.emplace_back(twin.ours);
    }
    if (!found) {
      throw InputError(fmt::format("--algorithms: Open MPI has no {} like '{}'; it has {}",
                                   name_of(collective), text, detail::listed(known)));
    }
  }
  return names;
}

}  // namespace tutti::scenarios
