// What a user asks, from a scenario file or from flags.
#pragma once

#include <any>
#include <filesystem>
#include <tutti/replay.hpp>
#include <tutti/training.hpp>
#include <variant>

#include "scenarios/spec/options.hpp"
#include "scenarios/spec/training/candidates.hpp"
#include "sim/formats/load.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {

/// A key that a sweep sets.
struct SweptValue {
  std::string key;
  std::variant<std::int64_t, std::string> value;
};

/// One point of a sweep.
struct Variant {
  std::string name;  ///< the user's, or else like `spines=2`; empty without a sweep
  bool named_by_user = false;
  std::vector<SweptValue> values{};
};

/// Why a variant of a sweep cannot run.
struct Impossibility {
  std::string reason;
  std::string error;  ///< the same with its place
};

/// A job of a workload, with what the file said of it.
struct JobSpec : WorkloadJob {
  yaml::Node keys;  ///< those of a scenario's `job`
  Job request;      ///< what they stand for
  std::optional<TrainingStep> training{};
  // With either of these there is no workload.
  std::shared_ptr<const LayoutSpace> search{};
  std::optional<Impossibility> impossible{};
  // Of a replay.
  std::shared_ptr<const Recording> recording{};
  std::optional<Seconds> recorded{};
  std::vector<std::string> notes{};
};

/// Its jobs are in the settings, since a sweep may change them.
struct WorkloadStudy {
  bool has_neighbours = false;
};

/// One job on one cluster. A study has one for each variant of its sweep and each placement.
struct Setting : PlacedJob {
  std::string placement_name;
  Job request{};  ///< from which it was placed
  Variant variant{};
  std::string label{};  ///< unique within the study; see label_settings
  std::shared_ptr<const topology::DescribedCluster> described{};  ///< only in a scenario file
  std::vector<JobSpec> jobs{};  ///< of a WorkloadStudy; the first is this one
  /// Of a CollectiveStudy whose sweep changes them; otherwise empty.
  std::vector<std::string> algorithms{};
  std::size_t draw = 1;  ///< the seeds of the cluster and the job are higher by `draw - 1`

  /// On the host that has most.
  Rank ranks_per_host() const;
  /// Of the first job that has one, or null.
  const Impossibility* impossibility() const;
  std::vector<WorkloadJob> workloads() const { return {jobs.begin(), jobs.end()}; }
};

/// A variant that has no setting: its cluster cannot be built, or its job does not fit there.
struct UnplacedVariant {
  Variant variant;
  Impossibility why;
  std::shared_ptr<const topology::DescribedCluster> described{};  ///< if the cluster can be built
  std::string cut_apart{};  ///< the placement, if its hosts cannot reach each other in any draw
};

struct Study {
  std::string name;
  std::any subject;  ///< a CollectiveStudy, or the type of another kind in scenarios/kinds/
  std::vector<Setting> settings{};
  bool named_by_user = false;
  std::vector<UnplacedVariant> unplaced{};
  /// 0 without the key. With it, each of `settings` is the first of its draws that is connected,
  /// and there are no settings at all if none is.
  std::size_t draws = 0;
  std::vector<Setting> further_draws{};

  std::vector<PlacedJob> jobs() const { return {settings.begin(), settings.end()}; }
};

struct Scenario {
  std::string name{};
  std::string description{};
  std::vector<Study> studies{};
  bool from_file = false;  ///< rows then name their study

  /// Of the first study and variant.
  const Cluster& cluster() const;
};

/// One for each placement. A hostfile is looked for in `folder`. Throws InputError.
std::vector<Setting> settings_for(const Cluster& cluster, const JobOptions& job,
                                  const std::filesystem::path& folder = {});
void label_settings(std::vector<Setting>& settings);

/// A study under its usual name, with a setting for each placement. Throws InputError.
Study study_of(const CollectiveStudy& subject, const Cluster& cluster, const JobOptions& job);
Study study_of(const BisectionStudy& subject, const Cluster& cluster, const JobOptions& job);

}  // namespace tutti::scenarios
