#include "scenarios/studies/keys.hpp"

#include "algorithms/selection/tuning.hpp"
#include "scenarios/spec/plugins.hpp"
#include "scenarios/spec/recordings/recorded_job.hpp"
#include "scenarios/spec/recordings/replay_options.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/formats/digest.hpp"

namespace tutti::scenarios {

WorkKeys::WorkKeys(std::string_view kind, const StudyOptions& options) {
  const auto tuning = tuning_of(options);
  // Keys that stay in this process need no digest of the code, which would load SimGrid.
  const std::string code = options.cache || options.distributed ? digest_of_code() : "";
  common_ = key(std::string{kind}, code, options.exact, options.max_messages,
                tuning ? std::optional{std::pair{tuning->name(), tuning->digest()}} : std::nullopt);
}

const std::string& WorkKeys::digest_of(const PlacedJob& job) {
  const topology::Placement& placement = job.placement();
  std::string& digest = placements_[&placement];
  if (!digest.empty()) return digest;
  const topology::Topology& fabric = job.cluster().topology();
  const auto [cluster, is_new] = clusters_.try_emplace(&fabric);
  if (is_new) cluster->second = topology::digest_of(fabric);
  // The rest of a placement follows from these.
  std::vector<topology::HostId> hosts;
  for (const topology::RankLocation location : placement.locations) hosts.push_back(location.host);
  return digest = key(cluster->second, fabric.origin, hosts, placement.stragglers);
}

std::string WorkKeys::digest_of(const WorkloadJob& job) {
  const auto& [placed, workload, name, start] = job;
  const auto& [groups, steps, recorded] = workload;
  std::string digest = key(digest_of(placed), groups, steps, name, start);
  if (!recorded) return digest;
  const auto& [recording, compute_scale, algorithms] = *recorded;
  return key(digest, recording->digest, recording->definitions.groups,
             recording->definitions.communicators, compute_scale, algorithms);
}

}  // namespace tutti::scenarios
