// What a user asks, from a scenario file or from flags.
#pragma once

#include <filesystem>
#include <variant>

#include "scenarios/options/options.hpp"
#include "sim/topology/network.hpp"

namespace tutti::scenarios {

/// One job on one cluster. A study has one for each variant of its sweep and each placement.
struct Setting {
  Cluster cluster;
  topology::Placement placement;
  std::string placement_name;
  std::uint64_t seed = 1;
  std::string variant{};  ///< `spines=2`; empty without a sweep
  Row swept{};            ///< the keys that the variant sets
  std::string label{};    ///< what tells it from the study's other settings; see label_settings
};

struct CollectiveStudy {
  Collective collective = Collective::allreduce;
  AlgorithmOptions algorithms;
  SizeOptions sizes;
  CallOptions call;

  /// All but the collective.
  void declare(Flags& flags);
};

enum class Method : std::uint8_t { simulate, static_load };
std::string_view name_of(Method method);

struct BisectionStudy {
  BisectionOptions options;
  std::vector<Method> methods{Method::simulate};

  void declare(Flags& flags);
};

struct Study {
  std::string name;
  std::variant<CollectiveStudy, BisectionStudy> subject;
  std::vector<Setting> settings;
};

struct Scenario {
  std::string name;
  std::string description;
  Cluster cluster;  ///< of the first study and variant
  std::vector<Study> studies;
  bool from_file = false;  ///< rows then name their study
};

/// One for each placement. A hostfile is looked for in `folder`. Throws InputError.
std::vector<Setting> settings_for(const Cluster& cluster, const JobOptions& job,
                                  const std::filesystem::path& folder = {});
void label_settings(std::vector<Setting>& settings);

/// Its label, as it can stand in a sentence: `cyclic placement`, `spines=2`, `“one fails”`.
std::string name_in_sentence(const Setting& setting);

/// The scenario that the flags of `predict` or `bisection` stand for.
Scenario scenario_of(Study study, const ClusterOptions& cluster, const JobOptions& job);

/// `128 ranks on 32 hosts`, or nothing if the settings differ in that.
std::string job_summary(const std::vector<Setting>& settings);

/// `ranks`, `placement`, and in a sweep `variant` and `sweep`.
Row fields_of(const Setting& setting);

}  // namespace tutti::scenarios
