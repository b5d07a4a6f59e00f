// Unlike clusters and jobs, drawn from a seed.
#pragma once

#include <filesystem>
#include <tutti/cluster.hpp>

namespace tutti::benchmarks {

struct Drawn {
  std::string description;
  std::vector<std::string> overrides;
  Job job;
};

/// The kinds and the placements take turns, and every other cluster has faults. Fabrics to import
/// are written into `folder`.
Drawn draw_cluster(std::uint64_t seed, int index, const std::filesystem::path& folder);

/// A tree or rails of about so many ranks, with faults if `damaged`.
Drawn draw_large_cluster(std::uint64_t seed, Rank ranks, bool damaged);

}  // namespace tutti::benchmarks
