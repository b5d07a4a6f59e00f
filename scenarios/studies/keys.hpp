// The key of a piece of work covers all that its result depends on. Pieces with equal keys run once
// in a batch, and not at all if the cache has their result.
#pragma once

#include <map>

#include "scenarios/cache/digest.hpp"
#include "scenarios/studies/fields.hpp"

namespace tutti::scenarios {

class WorkKeys {
 public:
  /// Each key covers the kind of work, the build, the plug-ins, and the options that change
  /// results.
  WorkKeys(std::string_view kind, const StudyOptions& options);

  /// Of the cluster, the hosts of the ranks, and the stragglers. The job must outlive this object.
  const std::string& digest_of(const PlacedJob& job);

  /// The same with all that the job does.
  std::string digest_of(const WorkloadJob& job);

  template <class... Inputs>
  std::string key(const Inputs&... inputs) const {
    return strong_digest((common_ + ... + detail::serialise(inputs)));
  }

 private:
  std::string common_;
  std::map<const topology::Topology*, std::uint64_t> clusters_;
  std::map<const topology::Placement*, std::string> placements_;
};

}  // namespace tutti::scenarios
