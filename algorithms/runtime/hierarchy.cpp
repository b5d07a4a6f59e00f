#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tutti/error.hpp>
#include <tutti/hierarchy.hpp>
#include <unordered_map>

namespace tutti {
namespace {

std::vector<std::vector<int>> one_host_each(Rank size) {
  std::vector<int> hosts(static_cast<std::size_t>(size));
  std::iota(hosts.begin(), hosts.end(), 0);
  return {hosts};
}

int renumber_by_first_use(std::vector<int>& labels) {
  std::unordered_map<int, int> numbers;
  for (int& label : labels) {
    label = numbers.try_emplace(label, static_cast<int>(numbers.size())).first->second;
  }
  return static_cast<int>(numbers.size());
}

void check_nested(const std::vector<int>& inner, const std::vector<int>& outer) {
  std::vector<int> parents(inner.size(), -1);
  for (std::size_t rank = 0; rank < inner.size(); ++rank) {
    int& parent = parents[static_cast<std::size_t>(inner[rank])];
    if (parent >= 0 && parent != outer[rank]) {
      throw InputError(fmt::format(
          "hierarchy: rank {} shares a level with another rank, but not the level above", rank));
    }
    parent = outer[rank];
  }
}

}  // namespace

Hierarchy::Hierarchy(Rank size) : domains_(one_host_each(size)), domain_counts_{size} {}

Hierarchy::Hierarchy(std::vector<std::vector<int>> labels) : domains_(std::move(labels)) {
  if (domains_.empty() || domains_.front().empty())
    throw InputError("hierarchy: there are no ranks");
  for (std::size_t level = 0; level < domains_.size(); ++level) {
    if (domains_[level].size() != domains_.front().size()) {
      throw InputError(fmt::format("hierarchy: level {} does not label every rank once", level));
    }
    domain_counts_.push_back(renumber_by_first_use(domains_[level]));
    if (level > 0) check_nested(domains_[level - 1], domains_[level]);
  }
}

Hierarchy Hierarchy::from_locations(std::span<const std::string> locations) {
  std::vector<std::string_view> prefixes(locations.begin(), locations.end());
  std::vector<std::vector<int>> labels;
  do {
    std::unordered_map<std::string_view, int> numbers;
    std::vector<int>& level = labels.emplace_back();
    for (std::string_view& prefix : prefixes) {
      level.push_back(numbers.try_emplace(prefix, static_cast<int>(numbers.size())).first->second);
      const std::size_t dot = prefix.rfind('.');
      prefix = prefix.substr(0, dot == std::string_view::npos ? 0 : dot);
    }
  } while (!std::ranges::all_of(prefixes, &std::string_view::empty));
  return Hierarchy{std::move(labels)};
}

Hierarchy Hierarchy::among(std::span<const Rank> ranks) const {
  std::vector<std::vector<int>> labels;
  for (int level = 0; level < levels(); ++level) {
    std::vector<int>& kept = labels.emplace_back();
    for (const Rank rank : ranks) kept.push_back(domain(level, rank));
  }
  return Hierarchy{std::move(labels)};
}

}  // namespace tutti
