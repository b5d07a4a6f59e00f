#include "scenarios/study/scenario_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/support/text.hpp"
#include "scenarios/bisection/estimate.hpp"
#include "scenarios/study/keys.hpp"
#include "scenarios/study/shipped.hpp"
#include "scenarios/study/sweep.hpp"
#include "sim/topology/load.hpp"

namespace tutti::scenarios {
namespace {

using yaml::Node;

constexpr std::size_t most_studies = 1000;

template <class Action>
auto blaming(const Node& node, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

std::string text_or_nothing(const Node& map, std::string_view key) {
  const Node* value = map.find(key);
  return value == nullptr ? "" : std::string{detail::trim(value->text())};
}

// All of a scenario's clusters and placements are in memory at once.
constexpr std::size_t most_parts_in_all = std::size_t{12} << 20;
constexpr std::size_t most_ranks_in_all = std::size_t{32} << 20;

class ScenarioReader {
 public:
  ScenarioReader(const Node& document, std::filesystem::path folder, const Overrides& overrides)
      : document_(document), folder_(std::move(folder)), overrides_(overrides) {}

  Scenario read() {
    yaml::check_version(document_);
    document_.allow({"version", "name", "description", "cluster", "job", "sweep", "studies"});
    const Node& list = document_.at("studies");
    if (list.items().empty()) list.fail("it is empty");
    if (list.items().size() > most_studies) {
      list.fail(fmt::format("there are more than the limit of {}", most_studies));
    }
    std::vector<Study> studies;
    std::map<std::string, int> uses;
    for (const Node& item : list.items()) {
      Study& study = studies.emplace_back(read_study(item));
      if (const int use = ++uses[study.name]; use > 1) study.name += fmt::format(" {}", use);
    }
    return {.name = text_or_nothing(document_, "name"),
            .description = text_or_nothing(document_, "description"),
            .cluster = studies.front().settings.front().cluster,
            .studies = std::move(studies),
            .from_file = true};
  }

 private:
  Study read_study(const Node& item) {
    if (item.is_scalar()) {
      item.fail("write a study as '- collective: allreduce' or '- bisection: {rounds: 100}'");
    }
    Study study = item.find("bisection") != nullptr ? read_bisection(item) : read_collective(item);
    if (item.find("name") != nullptr) study.name = text_or_nothing(item, "name");
    for (const Variant& variant : variants_of(inherited(item, "sweep"))) {
      std::ranges::move(read_settings(item, variant), std::back_inserter(study.settings));
    }
    label_settings(study.settings);
    check_fit(study, item);
    return study;
  }

  static Study read_bisection(const Node& item) {
    item.allow({"name", "bisection", "cluster", "job", "sweep"});
    BisectionStudy study;
    Flags flags;
    study.declare(flags);
    read_keys(flags, item.at("bisection"));
    return {"bisection", study, {}};
  }

  static Study read_collective(const Node& item) {
    CollectiveStudy study;
    Flags flags;
    study.declare(flags);
    read_keys(flags, item, {"name", "collective", "bisection", "cluster", "job", "sweep"});
    study.collective = item.at("collective").as(parse_collective);
    blaming(nearest(item, "algorithms"), [&] { study.algorithms.list(study.collective); });
    blaming(nearest(item, "op"), [&] { study.call.element(study.collective); });
    return {std::string{name_of(study.collective)}, study, {}};
  }

  static void check_fit(const Study& study, const Node& item) {
    if (const auto* bisection = std::get_if<BisectionStudy>(&study.subject)) {
      return blaming(item.at("bisection"), [&] { check_bisection(*bisection, study.settings); });
    }
    const CallOptions& call = std::get<CollectiveStudy>(study.subject).call;
    for (const Setting& setting : study.settings) {
      blaming(nearest(item, "root"), [&] { call.root_among(setting.placement.ranks()); });
    }
  }

  std::vector<Setting> read_settings(const Node& item, const Variant& variant) {
    refuse_clash(item, variant);
    Node cluster = cluster_map(item, variant);
    Node job;
    for (const Node* layer : {document_.find("job"), item.find("job"), &overrides_.job}) {
      if (layer == nullptr) continue;
      read_job(*layer);
      for (const Node& entry : layer->entries()) job.set(entry.key(), entry);
    }
    variant.apply(cluster, job);

    const Cluster& loaded = load(cluster);
    const JobOptions options = read_job(job);
    const Node* job_node = inherited(item, "job");
    const Node& culprit = !variant.changes.empty() ? *variant.changes.back().value
                          : job_node != nullptr    ? *job_node
                                                   : item;
    std::vector<Setting> settings =
        blaming(culprit, [&] { return settings_for(loaded, options, folder_); });
    for (Setting& setting : settings) {
      setting.variant = variant.name;
      setting.swept = variant.fields();
      ranks_ += setting.placement.seats.size();
    }
    if (ranks_ > most_ranks_in_all) {
      culprit.fail(fmt::format("the scenario's jobs together have more ranks than the limit of {}",
                               most_ranks_in_all));
    }
    if (parts_ > most_parts_in_all) {
      culprit.fail(
          fmt::format("the scenario's clusters together have more hosts, switches and cables than "
                      "the limit of {}",
                      most_parts_in_all));
    }
    return settings;
  }

  static JobOptions read_job(const Node& map) {
    JobOptions job;
    Flags flags;
    job.declare(flags);
    read_keys(flags, map);
    return job;
  }

  Node cluster_map(const Node& item, const Variant& variant) const {
    const std::string& given = overrides_.cluster.description;
    if (!given.empty()) return topology::cluster_map({Node::Kind::scalar, given, "--cluster"});
    if (std::ranges::count(variant.changes, Change::Target::whole_cluster, &Change::target) > 0) {
      return {};
    }
    const Node* own = item.find("cluster");
    return topology::cluster_map(own != nullptr ? *own : document_.at("cluster"));
  }

  const Cluster& load(const Node& map) {
    std::string text = map.to_string();
    if (const Node* path = map.find("path")) text += path->path().string();
    if (const auto known = clusters_.find(text); known != clusters_.end()) return known->second;
    const Cluster cluster = topology::load_cluster(map, overrides_.cluster.overrides);
    parts_ += cluster.hosts() + cluster.switches() + cluster.cables();
    return clusters_.emplace(text, cluster).first->second;
  }

  // Either the flag or the file would be ignored without a word.
  void refuse_clash(const Node& item, const Variant& variant) const {
    const bool replaced = !overrides_.cluster.description.empty();
    if (const Node* own = item.find("cluster"); own != nullptr && replaced) {
      own->fail("this study has a cluster of its own, so --cluster cannot replace it");
    }
    Node set;
    for (const std::string& assignment : overrides_.cluster.overrides) {
      set.set(detail::trim(assignment.substr(0, assignment.find('='))), {});
    }
    for (const auto& [target, key, value] : variant.changes) {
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

  static const Node& nearest(const Node& item, std::string_view key) {
    return item.find(key) != nullptr ? item.at(key) : item;
  }

  const Node& document_;
  std::filesystem::path folder_;
  const Overrides& overrides_;
  std::map<std::string, Cluster> clusters_;  // studies mostly share theirs
  std::size_t parts_ = 0;
  std::size_t ranks_ = 0;
};

}  // namespace

void Overrides::declare(Flags& flags) {
  cluster.declare(flags, false);
  JobOptions unread;
  Flags job_flags;
  unread.declare(job_flags);
  for (const Flag& flag : job_flags.all()) {
    flags.add(flag.name, flag.value, flag.help,
              [this, key = key_of(flag), name = flag.name](const std::string& text) {
                job.set(key, {Node::Kind::scalar, text, name});
              });
  }
}

Scenario load_scenario(const std::string& name, const Overrides& overrides) {
  const std::filesystem::path path{name};
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(path, ignored) && !is_directory(path, ignored);
  const bool shipped = !is_file && !path.has_parent_path() && !path.has_extension();
  const Node document =
      shipped ? yaml::parse(shipped_scenario(name), name + ".yaml") : yaml::load(path);
  return ScenarioReader{document, path.parent_path(), overrides}.read();
}

}  // namespace tutti::scenarios
