#include "scenarios/spec/workload/rank_grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/yaml/node.hpp"

namespace tutti::scenarios {
namespace {

bool has_dimension(RankGrid::Mask mask, std::size_t index) { return ((mask >> index) & 1U) != 0; }

}  // namespace

RankGrid::RankGrid(std::vector<Workload::Group> groups, Rank ranks)
    : dimensions_(std::move(groups)), ranks_(ranks) {
  if (dimensions_.size() > max_dimensions)
    throw InputError(fmt::format("there are more dimensions than the limit of {}", max_dimensions));
  double product = 1;
  std::vector<std::string> names;
  std::vector<std::string> factors;
  for (const auto& [name, size] : dimensions_) {
    if (name.empty() || size < 1) throw InputError("a group needs a name and at least one rank");
    if (std::ranges::count(names, yaml::plain_key(name)) > 0)
      throw InputError(fmt::format("'{}' appears twice", name));
    names.push_back(yaml::plain_key(name));
    factors.push_back(fmt::format("{} {}", name, size));
    product *= size;
  }
  if (dimensions_.empty()) {
    dimensions_.push_back({"", ranks});
  } else if (product != ranks) {
    throw InputError(fmt::format("{} makes {:.0f} ranks, but the job has {}{}",
                                 detail::joined(factors, " × "), product, ranks,
                                 product < ranks ? "; set the job's ranks, or add a group" : ""));
  }
}

RankGrid::Mask RankGrid::mask_of(const Workload::Dimensions& names) const {
  if (names.empty()) return (1U << dimensions_.size()) - 1;
  if (dimensions_.front().name.empty())
    throw InputError(fmt::format("unknown group '{}'; the workload has no groups", names.front()));
  std::vector<std::string_view> known;
  for (const Workload::Group& each : dimensions_) known.emplace_back(each.name);
  Mask mask = 0;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, yaml::plain_key(name), yaml::plain_key);
    if (found == known.end()) throw InputError(detail::unknown_name("group", name, known));
    mask |= 1U << static_cast<unsigned>(found - known.begin());
  }
  return mask;
}

Rank RankGrid::group_size(Mask mask) const {
  Rank size = 1;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    if (has_dimension(mask, i)) size *= dimensions_[i].size;
  }
  return size;
}

Rank RankGrid::position(Rank rank, Mask mask) const {
  Rank position = 0;
  Rank stride = 1;
  for (std::size_t i = 0; i < dimensions_.size(); rank /= dimensions_[i++].size) {
    if (!has_dimension(mask, i)) continue;
    position += stride * (rank % dimensions_[i].size);
    stride *= dimensions_[i].size;
  }
  return position;
}

std::vector<Rank> RankGrid::members(Mask mask, Rank group) const {
  std::vector<Rank> all(group_size(mask));
  for (Rank position = 0; position < std::ssize(all); ++position) {
    Rank inside = position;
    Rank outside = group;
    Rank stride = 1;
    for (std::size_t i = 0; i < dimensions_.size(); stride *= dimensions_[i++].size) {
      Rank& digits = has_dimension(mask, i) ? inside : outside;
      all[position] += stride * (digits % dimensions_[i].size);
      digits /= dimensions_[i].size;
    }
  }
  return all;
}

}  // namespace tutti::scenarios
