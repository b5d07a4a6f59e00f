#include "scenarios/spec/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <tutti/registry.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/spec/training/keys.hpp"
#include "sim/formats/load.hpp"

namespace tutti::scenarios {
namespace {

using Target = Change::Target;

// `tp` for `training.tp`, and `groups.tp` for `workload.groups.tp`.
std::string path_in_study(const std::string& key) {
  const std::string first = key.substr(0, key.find('.'));
  if (first == "workload" || first == "training" || first == "jobs") return key;
  if (first == "groups" || first == "steps") return "workload." + key;
  return std::ranges::count(training_keys(), key) > 0 ? "training." + key : "";
}

bool is_replay_key(std::string_view key) {
  return key == "replay" || key == "compute_scale" || key == "algorithm";
}

bool is_none(const yaml::Node& value) {
  return value.is_scalar() && detail::to_lower(value.text()) == "none";
}

bool is_parameter(const std::string& key) {
  return std::ranges::any_of(all_collectives, [&](Collective collective) {
    return std::ranges::any_of(algorithms_for(collective), [&](const Algorithm* algorithm) {
      return std::ranges::count(algorithm->parameters, key, &Parameter::name) > 0;
    });
  });
}

Change change_for(const yaml::Node& entry) {
  const std::string key = yaml::plain_key(entry.key());
  if (key == "cluster") return {Target::whole_cluster, key, &entry};
  if (key.starts_with("cluster.")) return {Target::cluster, key.substr(key.find('.') + 1), &entry};
  if (key.starts_with("job.")) return {Target::job, key.substr(key.find('.') + 1), &entry};
  if (key == "algorithms" || key.starts_with("algorithm."))
    return {Target::algorithms, key, &entry};

  const std::vector<std::string> of_job = job_keys();
  // A bare `hosts` is the cluster's number of hosts.
  if (key != "hosts" && std::ranges::count(of_job, key) > 0) return {Target::job, key, &entry};
  if (topology::is_cluster_key(key)) return {Target::cluster, key, &entry};
  if (!path_in_study(key).empty() || is_replay_key(key)) return {Target::workload, key, &entry};
  std::vector<std::string_view> known = topology::cluster_keys();
  std::ranges::copy(training_keys(), std::back_inserter(known));
  known.insert(known.end(), of_job.begin(), of_job.end());
  known.emplace_back("algorithms");
  if (is_parameter(key))
    entry.fail(fmt::format("for the parameter of an algorithm, write algorithm.{}", key));
  entry.fail(detail::unknown_name("cluster or job key", key, known));
}

// A value as it stands in a variant's name: lists as `a,b` and maps as `a=1,b=2`.
std::string label_of(const yaml::Node& value) {
  if (value.is_scalar()) return value.text();
  std::vector<std::string> parts;
  for (const yaml::Node& part : value.is_map() ? value.entries() : value.items()) {
    parts.push_back(value.is_map() ? part.key() + "=" + label_of(part) : label_of(part));
  }
  return detail::joined(parts, ",");
}

SweptValue value_of(const Change& change) {
  const std::string text = label_of(*change.value);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size()) return {change.key, number};
  return {change.key, text};
}

std::string label_of(const std::vector<Change>& changes) {
  std::string name;
  for (const Change& change : changes) {
    if (!name.empty()) name += ' ';
    if (change.target != Target::whole_cluster) name += change.key + "=";
    name += label_of(*change.value);
  }
  return name.empty() ? "as it is" : name;
}

void check_sweep_size(const yaml::Node& sweep, std::size_t count) {
  if (count == 0) sweep.fail("the sweep is empty");
  if (count > max_variants) {
    sweep.fail(fmt::format("there are more variants than the limit of {}", max_variants));
  }
}

std::vector<SweepPoint> combinations(const yaml::Node& sweep) {
  check_sweep_size(sweep, sweep.entries().size());
  std::vector<SweepPoint> points(1);
  for (const yaml::Node& entry : sweep.entries()) {
    Change change = change_for(entry);
    check_sweep_size(entry, points.size() * entry.items().size());
    std::vector<SweepPoint> longer;
    for (const SweepPoint& point : points) {
      for (const yaml::Node& value : entry.items()) {
        change.value = &value;
        longer.emplace_back(point).changes.push_back(change);
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::vector<SweepPoint> listed_points(const yaml::Node& sweep) {
  check_sweep_size(sweep, sweep.items().size());
  std::vector<SweepPoint> points;
  for (const yaml::Node& item : sweep.items()) {
    SweepPoint& point = points.emplace_back();
    for (const yaml::Node& entry : item.entries()) {
      if (&entry == item.find("name")) {
        point.variant = {.name = entry.text(), .named_by_user = true};
      } else {
        point.changes.push_back(change_for(entry));
      }
    }
  }
  return points;
}

}  // namespace

void SweepPoint::apply(yaml::Node& cluster, yaml::Node& job) const {
  for (const Change& change : changes) {
    if (change.target == Target::whole_cluster) cluster = topology::cluster_map(*change.value);
  }
  for (const auto& [target, key, value] : changes) {
    if (target == Target::job) job.set(key, *value);
    if (target != Target::cluster) continue;
    if (is_none(*value)) {
      cluster.erase(key);
    } else {
      cluster.set(key, *value);
    }
  }
}

yaml::Node SweepPoint::applied_to(yaml::Node study) const {
  for (const Change& change : changes) {
    const yaml::Node& value = *change.value;
    if (change.target == Target::algorithms) {
      if (study.find("collective") == nullptr)
        value.fail("this key applies only to a study with 'collective'");
      study.set(change.key == "algorithms" ? "swept_algorithms" : change.key, value);
    }
    if (change.target != Target::workload) continue;
    if (is_replay_key(change.key) && study.find("replay") != nullptr) {
      study.put(change.key, value);
      continue;
    }
    const std::string path = path_in_study(change.key);
    if (path.empty()) {
      value.fail(fmt::format("this key applies only to a study with 'replay'{}",
                             change.key == "algorithm" ? "; a collective has 'algorithms'" : ""));
    }
    const std::string owner = path.substr(0, path.find('.'));
    if (study.find(owner) == nullptr)
      value.fail(fmt::format("this key applies only to a study with '{}'", owner));
    // For two keys of training, `none` is a value.
    const bool removes =
        is_none(value) && !path.ends_with("sharding") && !path.ends_with("recompute");
    value.blame([&] { study.replace(path, removes ? nullptr : &value); });
  }
  return study;
}

std::vector<SweepPoint> points_of(const yaml::Node* sweep) {
  if (sweep == nullptr) return std::vector<SweepPoint>(1);
  std::vector<SweepPoint> points = sweep->is_list() ? listed_points(*sweep) : combinations(*sweep);
  std::set<std::string> names;
  for (auto& [variant, changes] : points) {
    if (!variant.named_by_user) variant.name = label_of(changes);
    for (const Change& change : changes) variant.values.push_back(value_of(change));
    if (!names.insert(variant.name).second) {
      sweep->fail(fmt::format("the variant '{}' appears twice", variant.name));
    }
  }
  return points;
}

}  // namespace tutti::scenarios
