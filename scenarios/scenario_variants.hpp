// From one variant of a study in a file to its settings: it is placed on its cluster, once for each
// draw.
#pragma once

#include <map>

#include "scenarios/kinds/study_kind.hpp"

namespace tutti::scenarios {

/// A variant, with the keys of the scenario, the study, the sweep and the flags merged.
struct VariantKeys {
  const Variant& variant;
  yaml::Node item;
  yaml::Node cluster;
  yaml::Node job;
  const yaml::Node& culprit;  ///< the place to name if the job does not fit
  /// Whether the variant only names cables, so that an unknown name is a mistake in the file.
  bool only_names_cables = false;
};

/// One for all studies of a scenario, since they share clusters and limits.
class VariantPlacer {
 public:
  /// `overrides` are as for --set.
  VariantPlacer(std::filesystem::path folder, std::vector<std::string> overrides)
      : folder_(std::move(folder)), overrides_(std::move(overrides)) {}

  /// Adds to the study's settings and further draws. A variant whose values do not go together is
  /// added to `unplaced`. Throws InputError for a value that cannot be read, and past a limit.
  void add(Study& study, const StudyKind& kind, const VariantKeys& keys);

 private:
  using Described = std::shared_ptr<const topology::DescribedCluster>;

  void add_draws(Study& study, const StudyKind& kind, const VariantKeys& keys,
                 const Described& first);
  Described load(const yaml::Node& map, std::optional<std::uint64_t> seed = {});
  void check_limits(const yaml::Node& culprit) const;

  std::filesystem::path folder_;
  std::vector<std::string> overrides_;
  std::map<std::string, Described> clusters_;
  std::size_t parts_ = 0;
  std::size_t ranks_ = 0;
};

}  // namespace tutti::scenarios
