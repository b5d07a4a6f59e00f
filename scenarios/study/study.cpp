#include "scenarios/study/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"
#include "scenarios/output/words.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto method_names = std::to_array<std::string_view>({"simulate", "static"});

std::string job_summary(const Setting& setting) {
  return fmt::format("{} on {}", counted(setting.placement.seats.size(), "rank"),
                     counted(setting.placement.hierarchy.domains(0), "host"));
}

}  // namespace

std::string_view name_of(Method method) { return method_names[static_cast<std::size_t>(method)]; }

void CollectiveStudy::declare(Flags& flags) {
  algorithms.declare(flags);
  sizes.declare(flags);
  call.declare(flags);
}

void BisectionStudy::declare(Flags& flags) {
  flags.add("--method", "LIST", "simulate (default), or static: count the flows on each link",
            [this](const std::string& text) {
              methods.clear();
              for (const std::string_view name : detail::split(text, ',')) {
                methods.push_back(
                    static_cast<Method>(detail::index_of_name("method", name, method_names)));
              }
            });
  options.declare(flags);
}

std::vector<Setting> settings_for(const Cluster& cluster, const JobOptions& job,
                                  const std::filesystem::path& folder) {
  std::vector<Setting> settings;
  for (Job each : job.jobs()) {
    const std::string name = each.placement;
    std::error_code ignored;
    if (name.find_first_of("./") != std::string::npos || is_regular_file(folder / name, ignored)) {
      each.placement = folder / name;
    }
    settings.push_back({cluster, topology::place(cluster, each), name, each.seed});
  }
  return settings;
}

void label_settings(std::vector<Setting>& settings) {
  const bool one_placement = std::ranges::all_of(settings, [&](const Setting& setting) {
    return setting.placement_name == settings.front().placement_name;
  });
  const bool variants_differ =
      std::ranges::adjacent_find(settings, {}, &Setting::variant) == settings.end();
  for (Setting& setting : settings) {
    if (setting.variant.empty()) {
      setting.label = setting.placement_name;
    } else if (one_placement || variants_differ) {
      setting.label = setting.variant;
    } else {
      setting.label = fmt::format("{}, {}", setting.variant, setting.placement_name);
    }
  }
}

std::string name_in_sentence(const Setting& setting) {
  if (setting.variant.empty()) return setting.label + " placement";
  return setting.label.find('=') == std::string::npos ? "“" + setting.label + "”" : setting.label;
}

Scenario scenario_of(Study study, const ClusterOptions& cluster, const JobOptions& job) {
  Scenario scenario{.name = "", .description = "", .cluster = cluster.load(), .studies = {}};
  study.settings = settings_for(scenario.cluster, job);
  label_settings(study.settings);
  scenario.studies.push_back(std::move(study));
  return scenario;
}

std::string job_summary(const std::vector<Setting>& settings) {
  const std::string first = job_summary(settings.front());
  const auto is_alike = [&](const Setting& setting) { return job_summary(setting) == first; };
  return std::ranges::all_of(settings, is_alike) ? first : "";
}

Row fields_of(const Setting& setting) {
  Row fields{{"ranks", setting.placement.ranks()}, {"placement", setting.placement_name}};
  if (!setting.variant.empty())
    append(fields, {{"variant", setting.variant}, {"sweep", setting.swept}});
  return fields;
}

}  // namespace tutti::scenarios
