#include "scenarios/scenario_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/scenario_variants.hpp"
#include "scenarios/spec/plugins.hpp"
#include "scenarios/spec/shipped.hpp"
#include "scenarios/spec/sweep.hpp"
#include "sim/formats/load.hpp"

namespace tutti::scenarios {
namespace {

using yaml::Node;

constexpr std::size_t max_studies = 1000;
constexpr std::size_t max_draws = 10'000;

class ScenarioReader {
 public:
  ScenarioReader(const Node& document, std::filesystem::path folder, const Overrides& overrides)
      : document_(document),
        overrides_(overrides),
        placer_(std::move(folder), overrides.cluster.overrides) {}

  Scenario read() {
    yaml::check_version(document_);
    document_.allow({"version", "name", "description", "cluster", "job", "sweep", "draws",
                     "plugins", "schedules", "studies"});
    load_plugins_of(document_);
    const Node& list = document_.at("studies");
    if (list.items().empty()) list.fail("the list is empty");
    if (list.items().size() > max_studies) {
      list.fail(fmt::format("there are more studies than the limit of {}", max_studies));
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
    // Draws mean the same for every kind.
    Node own_keys = item;
    own_keys.erase("draws");
    Study study = kind.read(own_keys);
    study.named_by_user = item.find("name") != nullptr;
    if (study.named_by_user) study.name = item.text_or_nothing("name");
    if (const Node* draws = inherited(item, "draws")) study.draws = draws->count(1, max_draws);
    for (const SweepPoint& point : points_of(inherited(item, "sweep")))
      placer_.add(study, kind, keys_of(own_keys, point));
    const auto is_cut_apart = [](const UnplacedVariant& each) { return !each.cut_apart.empty(); };
    if (study.settings.empty()) {
      if (study.draws > 0 && std::ranges::any_of(study.unplaced, is_cut_apart)) return study;
      throw InputError(study.unplaced.front().why.error);
    }
    label_settings(study.settings);
    if (kind.check != nullptr) kind.check(study, item);
    return study;
  }

  VariantKeys keys_of(const Node& item, const SweepPoint& point) const {
    refuse_clash(item, point);
    const Node* job_node = inherited(item, "job");
    const Node& culprit = !point.changes.empty() ? *point.changes.back().value
                          : job_node != nullptr  ? *job_node
                                                 : item;
    VariantKeys keys{point.variant, point.applied_to(item), cluster_map(item, point), {}, culprit};
    for (const Node* layer : {document_.find("job"), item.find("job"), &overrides_.job}) {
      if (layer == nullptr) continue;
      read_job(*layer);
      for (const Node& entry : layer->entries()) keys.job.set(entry.key(), entry);
    }
    point.apply(keys.cluster, keys.job);
    keys.only_names_cables =
        !point.changes.empty() && std::ranges::all_of(point.changes, [](const Change& change) {
          return change.key == "fail" || change.key.starts_with("degrade");
        });
    return keys;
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
      if (target == Change::Target::workload || target == Change::Target::algorithms) continue;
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
  const Overrides& overrides_;
  VariantPlacer placer_;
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
