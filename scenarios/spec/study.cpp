#include <fmt/core.h>

#include <tutti/predict.hpp>

#include "algorithms/selection/tuning.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/topology.hpp"

namespace tutti {

PlacedJob::PlacedJob(Cluster cluster, const Job& job)
    : cluster_(std::move(cluster)),
      placement_(std::make_shared<const topology::Placement>(topology::place(cluster_, job))),
      seed_(job.seed) {}

Rank PlacedJob::ranks() const { return placement_->ranks(); }

const std::string& PlacedJob::host_of(Rank rank) const {
  return cluster_.topology().names[placement_->locations.at(rank).host];
}

TuningFile::TuningFile(const std::filesystem::path& path)
    : entries_(selection::Tuning::load(path)) {}

std::vector<Bytes> size_range(Bytes first, Bytes last, std::uint64_t factor) {
  if (factor < 2) throw InputError("the factor between sizes must be at least 2");
  if (last < first) {
    throw InputError(
        fmt::format("the range from {} to {} runs backwards", to_string(first), to_string(last)));
  }
  std::vector<Bytes> sizes;
  for (std::uint64_t size = first.value; size < last.value;) {
    sizes.push_back({size});
    if (size > last.value / factor) break;
    size = std::max<std::uint64_t>(1, size * factor);
  }
  sizes.push_back(last);
  return sizes;
}

}  // namespace tutti
