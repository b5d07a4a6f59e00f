#include "scenarios/scenario_variants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/formats/kinds/impossible.hpp"
#include "sim/model/placement.hpp"

namespace tutti::scenarios {
namespace {

// All of a scenario's clusters and placements are in memory at once.
constexpr std::size_t max_parts_in_all = std::size_t{12} << 20;
constexpr std::size_t max_ranks_in_all = std::size_t{32} << 20;

// Empty if the cluster has the job's hosts, and room for its ranks.
std::string lack_of_room(const Cluster& cluster, const Job& job) {
  try {
    const PlacedJob placed{cluster, job};
    return "";
  } catch (const topology::Disconnected&) {
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

bool depends_on_seed(const topology::DescribedCluster& described) {
  using enum topology::RoutingPolicy;
  const topology::RoutingPolicy routing = described.cluster.topology().routing;
  return routing == ecmp || routing == adaptive || described.keys.find("fail") != nullptr;
}

// Leaves out the placements whose hosts cannot reach each other, and says why.
std::vector<Setting> connected_settings(const StudyKind& kind, const StudyVariant& variant,
                                        std::map<std::string, Impossibility>& cut_apart) {
  const std::vector<std::string> placements = read_job(variant.job).placements;
  try {
    return kind.place(variant);
  } catch (const topology::Disconnected& error) {
    if (placements.size() == 1) {
      cut_apart.try_emplace(placements.front(), Impossibility{error.cause(), error.what()});
      return {};
    }
  }
  std::vector<Setting> settings;
  for (const std::string& name : placements) {
    yaml::Node job = variant.job;
    job.set("placement", variant.job.at("placement").with_text(name));
    const StudyVariant alone{variant.item, variant.cluster, job, variant.folder, variant.culprit};
    std::ranges::move(connected_settings(kind, alone, cut_apart), std::back_inserter(settings));
  }
  return settings;
}

// Such as a root that this variant's job lacks. A workload keeps its own reasons, for its rows.
std::optional<Impossibility> misfit_of(const Study& study, const StudyKind& kind,
                                       const Setting& setting, const yaml::Node& item) {
  if (kind.check == nullptr || !setting.jobs.empty()) return std::nullopt;
  try {
    kind.check({study.name, study.subject, {setting}}, item);
    return std::nullopt;
  } catch (const InputError& error) {
    return Impossibility{error.what(), error.what()};
  }
}

}  // namespace

void VariantPlacer::add(Study& study, const StudyKind& kind, const VariantKeys& keys) {
  Described loaded;
  try {
    loaded = load(keys.cluster);
  } catch (const topology::ImpossibleCluster& impossible) {
    if (keys.only_names_cables) throw;
    return study.unplaced.push_back({keys.variant, {impossible.reason, impossible.what()}});
  }
  try {
    add_draws(study, kind, keys, loaded);
  } catch (const InputError& error) {
    const std::string reason = lack_of_room(loaded->cluster, read_job(keys.job).job);
    if (reason.empty()) throw;
    study.unplaced.push_back({keys.variant, {reason, error.what()}, loaded});
  }
  check_limits(keys.culprit);
}

void VariantPlacer::add_draws(Study& study, const StudyKind& kind, const VariantKeys& keys,
                              const Described& first) {
  const JobOptions asked = read_job(keys.job);
  std::set<std::string> placed;
  std::map<std::string, Impossibility> cut_apart;
  yaml::Node job = keys.job;
  for (std::size_t draw = 0; draw < std::max<std::size_t>(study.draws, 1); ++draw) {
    const Described loaded = draw > 0 && depends_on_seed(*first)
                                 ? load(keys.cluster, topology::seed_of(first->keys) + draw)
                                 : first;
    if (draw > 0) job.set("seed", yaml::scalar(std::to_string(asked.job.seed + draw)));
    const StudyVariant variant{keys.item, loaded->cluster, job, folder_, keys.culprit};
    for (Setting& setting : connected_settings(kind, variant, cut_apart)) {
      if (const auto misfit = misfit_of(study, kind, setting, keys.item))
        return study.unplaced.push_back({keys.variant, *misfit, first});
      if (study.draws > 0 && !setting.jobs.empty() && setting.jobs.front().search)
        keys.item.fail(
            "a layout search cannot have draws; run it once, and replace each 'auto' with the "
            "value that it finds");
      setting.variant = keys.variant;
      setting.described = loaded;
      setting.draw = draw + 1;
      ranks_ += setting.placement().locations.size();
      for (std::size_t i = 1; i < setting.jobs.size(); ++i) ranks_ += setting.jobs[i].job.ranks();
      const bool is_first = placed.insert(setting.placement_name).second;
      (is_first ? study.settings : study.further_draws).push_back(std::move(setting));
    }
    check_limits(keys.culprit);
  }
  // Jobs that share a cluster may have placements of their own, under other names.
  if (placed.size() >= asked.placements.size()) return;
  for (const auto& [name, why] : cut_apart) {
    if (!placed.contains(name)) study.unplaced.push_back({keys.variant, why, first, name});
  }
}

VariantPlacer::Described VariantPlacer::load(const yaml::Node& map,
                                             std::optional<std::uint64_t> seed) {
  std::string text = map.to_string();
  if (const yaml::Node* path = map.find("path")) text += path->path().string();
  std::vector<std::string> overrides = overrides_;
  if (seed) text += overrides.emplace_back(fmt::format("seed={}", *seed));
  if (const auto known = clusters_.find(text); known != clusters_.end()) return known->second;
  const auto described =
      std::make_shared<const topology::DescribedCluster>(topology::load_cluster(map, overrides));
  const Cluster& cluster = described->cluster;
  parts_ += cluster.hosts() + cluster.switches() + cluster.cables();
  return clusters_.emplace(text, described).first->second;
}

void VariantPlacer::check_limits(const yaml::Node& culprit) const {
  if (ranks_ > max_ranks_in_all) {
    culprit.fail(fmt::format("the scenario's jobs together have more ranks than the limit of {}",
                             max_ranks_in_all));
  }
  if (parts_ > max_parts_in_all) {
    culprit.fail(
        fmt::format("the scenario's clusters together have more hosts, switches and cables than "
                    "the limit of {}",
                    max_parts_in_all));
  }
}

}  // namespace tutti::scenarios
