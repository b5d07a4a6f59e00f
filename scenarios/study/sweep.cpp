#include "scenarios/study/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"
#include "scenarios/options/options.hpp"
#include "scenarios/study/keys.hpp"
#include "sim/topology/load.hpp"

namespace tutti::scenarios {
namespace {

using Target = Change::Target;

std::vector<std::string> job_keys() {
  JobOptions job;
  Flags flags;
  job.declare(flags);
  std::vector<std::string> keys;
  for (const Flag& flag : flags.all()) keys.push_back(key_of(flag));
  return keys;
}

Change change_for(const yaml::Node& entry) {
  std::string key = detail::to_lower(entry.key());
  std::ranges::replace(key, '-', '_');
  if (key == "cluster") return {Target::whole_cluster, key, &entry};
  if (key.starts_with("cluster.")) return {Target::cluster, key.substr(key.find('.') + 1), &entry};
  if (key.starts_with("job.")) return {Target::job, key.substr(key.find('.') + 1), &entry};

  const std::vector<std::string> of_job = job_keys();
  if (std::ranges::count(of_job, key) > 0) return {Target::job, key, &entry};
  if (topology::is_cluster_key(key)) return {Target::cluster, key, &entry};
  std::vector<std::string_view> known = topology::cluster_keys();
  known.insert(known.end(), of_job.begin(), of_job.end());
  entry.fail(detail::unknown_name("cluster or job key", key, known));
}

std::string name_of(const std::vector<Change>& changes) {
  std::string name;
  for (const Change& change : changes) {
    if (!name.empty()) name += ' ';
    if (change.target != Target::whole_cluster) name += change.key + "=";
    name += as_typed(*change.value);
  }
  return name.empty() ? "as it is" : name;
}

void check_count(const yaml::Node& sweep, std::size_t count) {
  if (count == 0) sweep.fail("it is empty");
  if (count > most_variants) {
    sweep.fail(fmt::format("there are more variants than the limit of {}", most_variants));
  }
}

std::vector<Variant> combinations(const yaml::Node& sweep) {
  check_count(sweep, sweep.entries().size());
  std::vector<Variant> variants(1);
  for (const yaml::Node& entry : sweep.entries()) {
    Change change = change_for(entry);
    check_count(entry, variants.size() * entry.items().size());
    std::vector<Variant> longer;
    for (const Variant& variant : variants) {
      for (const yaml::Node& value : entry.items()) {
        change.value = &value;
        longer.emplace_back(variant).changes.push_back(change);
      }
    }
    variants = std::move(longer);
  }
  return variants;
}

std::vector<Variant> listed_variants(const yaml::Node& sweep) {
  check_count(sweep, sweep.items().size());
  std::vector<Variant> variants;
  for (const yaml::Node& item : sweep.items()) {
    Variant& variant = variants.emplace_back();
    for (const yaml::Node& entry : item.entries()) {
      if (&entry == item.find("name")) {
        variant.name = entry.text();
      } else {
        variant.changes.push_back(change_for(entry));
      }
    }
  }
  return variants;
}

}  // namespace

void Variant::apply(yaml::Node& cluster, yaml::Node& job) const {
  for (const Change& change : changes) {
    if (change.target == Target::whole_cluster) cluster = topology::cluster_map(*change.value);
  }
  for (const auto& [target, key, value] : changes) {
    if (target == Target::job) job.set(key, *value);
    if (target != Target::cluster) continue;
    if (value->is_scalar() && detail::to_lower(value->text()) == "none") {
      cluster.erase(key);
    } else {
      cluster.set(key, *value);
    }
  }
}

Row Variant::fields() const {
  Row fields;
  for (const Change& change : changes) {
    const std::string text = as_typed(*change.value);
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_number = error == std::errc{} && end == text.data() + text.size();
    fields.push_back({change.key, is_number ? Value{number} : Value{text}});
  }
  return fields;
}

std::vector<Variant> variants_of(const yaml::Node* sweep) {
  if (sweep == nullptr) return std::vector<Variant>(1);
  std::vector<Variant> variants = sweep->is_list() ? listed_variants(*sweep) : combinations(*sweep);
  for (Variant& variant : variants) {
    if (variant.name.empty()) variant.name = name_of(variant.changes);
    if (&*std::ranges::find(variants, variant.name, &Variant::name) != &variant) {
      sweep->fail(fmt::format("the variant '{}' is there twice", variant.name));
    }
  }
  return variants;
}

}  // namespace tutti::scenarios
