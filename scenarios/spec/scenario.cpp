#include "scenarios/spec/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/formats/job.hpp"
#include "sim/model/placement.hpp"

namespace tutti::scenarios {

std::vector<Setting> settings_for(const Cluster& cluster, const JobOptions& job,
                                  const std::filesystem::path& folder) {
  std::vector<Setting> settings;
  for (const std::string& name : job.placements) {
    std::error_code ignored;
    const bool is_file =
        (name.find_first_of("./") != std::string::npos && !topology::is_hostlist(name)) ||
        is_regular_file(folder / name, ignored);
    Job each = job.job;
    each.placement = is_file ? (folder / name).string() : name;
    settings.push_back({PlacedJob{cluster, each}, name, each});
  }
  return settings;
}

Rank Setting::ranks_per_host() const {
  return static_cast<Rank>(
      std::ranges::max(placement().locations, {}, &topology::RankLocation::slot).slot + 1);
}

const Impossibility* Setting::impossibility() const {
  for (const JobSpec& job : jobs) {
    if (job.impossible) return &*job.impossible;
  }
  return nullptr;
}

const Cluster& Scenario::cluster() const {
  const Study& first = studies.front();
  if (!first.settings.empty()) return first.settings.front().cluster();
  return std::ranges::find_if(first.unplaced,
                              [](const UnplacedVariant& each) { return each.described != nullptr; })
      ->described->cluster;
}

void label_settings(std::vector<Setting>& settings) {
  const bool one_placement = std::ranges::all_of(settings, [&](const Setting& setting) {
    return setting.placement_name == settings.front().placement_name;
  });
  const bool variants_differ = std::ranges::adjacent_find(settings, {}, [](const Setting& setting) {
                                 return setting.variant.name;
                               }) == settings.end();
  for (Setting& setting : settings) {
    if (setting.variant.name.empty()) {
      setting.label = setting.placement_name;
    } else if (one_placement || variants_differ) {
      setting.label = setting.variant.name;
    } else {
      setting.label = fmt::format("{}, {}", setting.variant.name, setting.placement_name);
    }
  }
}

Study study_of(const CollectiveStudy& subject, const Cluster& cluster, const JobOptions& job) {
  Study study{std::string{name_of(subject.collective)}, subject, settings_for(cluster, job)};
  label_settings(study.settings);
  return study;
}

Study study_of(const BisectionStudy& subject, const Cluster& cluster, const JobOptions& job) {
  Study study{"bisection", subject, settings_for(cluster, job)};
  label_settings(study.settings);
  return study;
}

}  // namespace tutti::scenarios
