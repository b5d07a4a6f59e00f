#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tutti/error.hpp>
#include <tutti/group.hpp>

namespace tutti {

Group::Group(Hierarchy hierarchy) : Group(std::vector<Rank>{}, std::move(hierarchy)) {}

Group::Group(Hierarchy hierarchy, Geometry geometry) : Group(std::move(hierarchy)) {
  if (std::ssize(geometry.positions) != size()) throw Error("a geometry must place every rank");
  geometry_ = std::move(geometry);
}

Group::Group(Hierarchy hierarchy, Geometry geometry,
             std::shared_ptr<const selection::Network> network)
    : Group(std::move(hierarchy), std::move(geometry)) {
  network_ = std::move(network);
}

Group::Group(std::vector<Rank> members, Hierarchy hierarchy)
    : members_(std::move(members)), hierarchy_(std::move(hierarchy)) {
  if (members_.empty()) {
    members_.resize(static_cast<std::size_t>(hierarchy_.size()));
    std::iota(members_.begin(), members_.end(), 0);
  }
  for (Rank rank = 0; rank < size(); ++rank) by_job_rank_.emplace_back(job_rank(rank), rank);
  std::ranges::sort(by_job_rank_);
  if (std::ranges::adjacent_find(by_job_rank_, {}, &std::pair<Rank, Rank>::first) !=
      by_job_rank_.end()) {
    throw Error("a group cannot hold a rank twice");
  }
}

const Geometry& Group::geometry() const {
  if (geometry_) return *geometry_;
  if (job_ == this) return geometry_.emplace(Geometry::of(hierarchy_));
  const Geometry& whole = job_->geometry();
  Geometry& own =
      geometry_.emplace(Geometry{{}, whole.torus, whole.gpu_mesh, whole.reducing_switches});
  for (const Rank member : members_) own.positions.push_back(whole.positions[member]);
  return own;
}

Rank Group::rank_of(Rank job_rank) const {
  const auto found = std::ranges::lower_bound(by_job_rank_, std::pair{job_rank, 0});
  return found != by_job_rank_.end() && found->first == job_rank ? found->second : -1;
}

const Group& Group::subset(std::span<const Rank> ranks) const {
  std::vector<Rank> members;
  for (const Rank rank : ranks) {
    if (rank < 0 || rank >= size()) {
      throw Error(fmt::format("a group of {} has no rank {}", size(), rank));
    }
    members.push_back(job_rank(rank));
  }
  if (members == members_) return *this;
  std::unique_ptr<Group>& kept = subsets_[members];
  if (kept) return *kept;
  kept.reset(new Group(std::move(members), hierarchy_.among(ranks)));
  kept->job_ = job_;
  return *kept;
}

const void* Group::find_plan(const std::type_info& type) const {
  // Unequal types are slow to compare, and an address nearly always settles it.
  for (const auto& [kept_type, plan] : plans_) {
    if (kept_type == &type) return plan.get();
  }
  for (const auto& [kept_type, plan] : plans_) {
    if (*kept_type == type) return plan.get();
  }
  return nullptr;
}

const void* Group::keep_plan(const std::type_info& type, std::shared_ptr<const void> plan) const {
  return plans_.emplace_back(&type, std::move(plan)).second.get();
}

}  // namespace tutti
