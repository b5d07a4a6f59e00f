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

/// The kinds and the placements take turns. Fabrics to import are written into `folder`.
Drawn draw_cluster(std::uint64_t seed, int index, const std::filesystem::path& folder);

}  // namespace tutti::benchmarks
