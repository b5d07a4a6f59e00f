#include "scenarios/scenario_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/spec/shipped.hpp"
#include "scenarios/spec/sweep.hpp"
#include "sim/formats/load.hpp"

namespace tutti::scenarios {
namespace {

using yaml::Node;

constexpr std::size_t max_studies = 1000;

// All of a scenario's clusters and placements are in memory at once.
constexpr std::size_t max_parts_in_all = std::size_t{12} << 20;
constexpr std::size_t max_ranks_in_all = std::size_t{32} << 20;

// Empty if the cluster has room for the job's ranks.
std::string lack_of_room(const Cluster& cluster, const Job& job) {
  try {
    const PlacedJob placed{cluster, {.ranks = job.ranks, .ranks_per_host = job.ranks_per_host}};
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

class ScenarioReader {
 public:
  ScenarioReader(const Node& document, std::filesystem::path folder, const Overrides& overrides)
      : document_(document), folder_(std::move(folder)), overrides_(overrides) {}

  Scenario read() {
    yaml::check_version(document_);
    document_.allow({"version", "name", "description", "cluster", "job", "sweep", "studies"});
    const Node& list = document_.at("studies");
    if (list.items().empty()) list.fail("it is empty");
    if (list.items().size() > max_studies) {
      list.fail(fmt::format("there are more than the limit of {}", max_studies));
    }
    std::vector<Study> studies;
    std::map<std::string, int> uses;
    for (const Node& item : list.items()) {
      Study& study = studies.emplace_back(read_study(item));
      if (const int use = ++uses[study.name]; use > 1) study.name += fmt::format(" {}", use);
    }
    return {.name = document_.text_or_nothing("name"),
            .description = document_.text_or_nothing("description"),
            .studies = std::move(studies),
            .from_file = true};
  }

 private:
  Study read_study(const Node& item) {
    if (item.is_scalar()) {
      item.fail("write a study as '- collective: allreduce' or '- bisection: {rounds: 100}'");
    }
    const StudyKind& kind = kind_in(item);
    Study study = kind.read(item);
    study.named_by_user = item.find("name") != nullptr;
    if (study.named_by_user) study.name = item.text_or_nothing("name");
    for (const SweepPoint& point : points_of(inherited(item, "sweep"))) {
      std::ranges::move(read_settings(kind, point.applied_to(item), point, study.unplaced),
                        std::back_inserter(study.settings));
    }
    if (study.settings.empty()) throw InputError(study.unplaced.front().why.error);
    label_settings(study.settings);
    if (kind.check != nullptr) kind.check(study, item);
    return study;
  }

  std::vector<Setting> read_settings(const StudyKind& kind, const Node& item,
                                     const SweepPoint& point,
                                     std::vector<UnplacedVariant>& unplaced) {
    refuse_clash(item, point);
    Node cluster = cluster_map(item, point);
    Node job;
    for (const Node* layer : {document_.find("job"), item.find("job"), &overrides_.job}) {
      if (layer == nullptr) continue;
      read_job(*layer);
      for (const Node& entry : layer->entries()) job.set(entry.key(), entry);
    }
    point.apply(cluster, job);

    const auto loaded = load(cluster);
    const Node* job_node = inherited(item, "job");
    const Node& culprit = !point.changes.empty() ? *point.changes.back().value
                          : job_node != nullptr  ? *job_node
                                                 : item;
    std::vector<Setting> settings;
    try {
      settings = kind.place({item, loaded->cluster, job, folder_, culprit});
    } catch (const InputError& error) {
      const std::string reason = lack_of_room(loaded->cluster, read_job(job).job);
      if (reason.empty()) throw;
      unplaced.push_back({point.variant, {reason, error.what()}});
    }
    for (Setting& setting : settings) {
      setting.variant = point.variant;
      setting.described = loaded;
      ranks_ += setting.placement().locations.size();
      for (std::size_t i = 1; i < setting.jobs.size(); ++i) ranks_ += setting.jobs[i].job.ranks();
    }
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
    return settings;
  }

  Node cluster_map(const Node& item, const SweepPoint& point) const {
    const std::string& given = overrides_.cluster.description;
    if (!given.empty()) return topology::cluster_map({Node::Kind::scalar, given, "--cluster"});
    if (std::ranges::count(point.changes, Change::Target::whole_cluster, &Change::target) > 0) {
      return {};
    }
    const Node* own = item.find("cluster");
    return topology::cluster_map(own != nullptr ? *own : document_.at("cluster"));
  }

  std::shared_ptr<const topology::DescribedCluster> load(const Node& map) {
    std::string text = map.to_string();
    if (const Node* path = map.find("path")) text += path->path().string();
    if (const auto known = clusters_.find(text); known != clusters_.end()) return known->second;
    const auto described = std::make_shared<const topology::DescribedCluster>(
        topology::load_cluster(map, overrides_.cluster.overrides));
    const Cluster& cluster = described->cluster;
    parts_ += cluster.hosts() + cluster.switches() + cluster.cables();
    return clusters_.emplace(text, described).first->second;
  }

  // Either the flag or the file would be ignored without a word.
  void refuse_clash(const Node& item, const SweepPoint& point) const {
    const bool replaced = !overrides_.cluster.description.empty();
    if (const Node* own = item.find("cluster"); own != nullptr && replaced) {
      own->fail("this study has a cluster of its own, so --cluster cannot replace it");
    }
    Node set;
    for (const std::string& assignment : overrides_.cluster.overrides) {
      set.set(detail::trim(assignment.substr(0, assignment.find('='))), {});
    }
    for (const auto& [target, key, value] : point.changes) {
      if (target == Change::Target::workload) continue;
      const Node& flags = target == Change::Target::job ? overrides_.job : set;
      if (target == Change::Target::whole_cluster ? replaced : has_path(flags, key)) {
        value->fail("the scenario sweeps this key, so the command line cannot set it");
      }
    }
  }

  static bool has_path(const Node& map, std::string_view path) {
    const Node* node = &map;
    for (const std::string_view key : detail::split(path, '.')) {
      if (node != nullptr) node = node->find(key);
    }
    return node != nullptr;
  }

  /// The study's value of a key, or else the scenario's.
  const Node* inherited(const Node& item, std::string_view key) const {
    return item.find(key) != nullptr ? item.find(key) : document_.find(key);
  }

  const Node& document_;
  std::filesystem::path folder_;
  const Overrides& overrides_;
  // Most studies share theirs.
  std::map<std::string, std::shared_ptr<const topology::DescribedCluster>> clusters_;
  std::size_t parts_ = 0;
  std::size_t ranks_ = 0;
};

}  // namespace

void Overrides::declare(Flags& flags) {
  cluster.declare(flags, false);
  JobOptions unread;
  Flags job_flags;
  unread.declare(job_flags);
  unread.declare_slow_ranks(job_flags);
  for (const Flag& flag : job_flags.all()) {
    flags.add({flag.name, flag.value, flag.help,
               [this, key = flag.key()](const Node& value) { job.set(key, value); }});
  }
}

Scenario load_scenario(const std::string& name, const Overrides& overrides) {
  const std::filesystem::path path{name};
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(path, ignored) && !is_directory(path, ignored);
  const bool shipped = !is_file && !path.has_parent_path() && !path.has_extension();
  const Node document =
      shipped ? yaml::parse(shipped_scenario(name), name + ".yaml") : yaml::load(path);
  return read_scenario(document, path.parent_path(), overrides);
}

Scenario read_scenario(const Node& document, const std::filesystem::path& folder,
                       const Overrides& overrides) {
  return ScenarioReader{document, folder, overrides}.read();
}

}  // namespace tutti::scenarios
