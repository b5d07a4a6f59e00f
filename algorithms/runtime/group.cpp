#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tutti/error.hpp>
#include <tutti/group.hpp>

namespace tutti {

struct Group::Caches {
  const Group* job = nullptr;  // null in the group of a whole job
  std::optional<Geometry> geometry;
  std::shared_ptr<const selection::Network> network;
  std::vector<std::pair<Rank, Rank>> by_job_rank;
  std::map<std::vector<Rank>, std::unique_ptr<const Group>> subsets;
  std::vector<std::pair<const std::type_info*, std::shared_ptr<const void>>> plans;
};

Group::Group(Hierarchy hierarchy) : Group(std::vector<Rank>{}, std::move(hierarchy)) {}

Group::Group(Hierarchy hierarchy, Geometry geometry) : Group(std::move(hierarchy)) {
  if (std::ssize(geometry.positions) != size()) throw Error("a geometry must place every rank");
  caches_->geometry = std::move(geometry);
}

Group::Group(Hierarchy hierarchy, Geometry geometry,
             std::shared_ptr<const selection::Network> network)
    : Group(std::move(hierarchy), std::move(geometry)) {
  caches_->network = std::move(network);
}

Group::Group(std::vector<Rank> members, Hierarchy hierarchy)
    : members_(std::move(members)),
      hierarchy_(std::move(hierarchy)),
      caches_(std::make_unique<Caches>()) {
  if (members_.empty()) {
    members_.resize(static_cast<std::size_t>(hierarchy_.size()));
    std::iota(members_.begin(), members_.end(), 0);
  }
  auto& index = caches_->by_job_rank;
  for (Rank rank = 0; rank < size(); ++rank) index.emplace_back(job_rank(rank), rank);
  std::ranges::sort(index);
  if (std::ranges::adjacent_find(index, {}, &std::pair<Rank, Rank>::first) != index.end()) {
    throw Error("a group cannot hold a rank twice");
  }
}

Group::~Group() = default;

const Group& Group::job() const { return caches_->job != nullptr ? *caches_->job : *this; }

const std::shared_ptr<const selection::Network>& Group::network() const {
  return job().caches_->network;
}

const Geometry& Group::geometry() const {
  if (caches_->geometry) return *caches_->geometry;
  if (caches_->job == nullptr) return caches_->geometry.emplace(Geometry::of(hierarchy_));
  const Geometry& whole = caches_->job->geometry();
  Geometry& own = caches_->geometry.emplace(Geometry{{}, whole.torus, whole.gpu_mesh});
  for (const Rank member : members_) own.positions.push_back(whole.positions[member]);
  return own;
}

Rank Group::rank_of(Rank job_rank) const {
  const auto& index = caches_->by_job_rank;
  const auto found = std::ranges::lower_bound(index, std::pair{job_rank, 0});
  return found != index.end() && found->first == job_rank ? found->second : -1;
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
  std::unique_ptr<const Group>& kept = caches_->subsets[members];
  if (kept) return *kept;
  kept.reset(new Group(std::move(members), hierarchy_.among(ranks)));
  kept->caches_->job = &job();
  return *kept;
}

const void* Group::find_plan(const std::type_info& type) const {
  // Unequal types are slow to compare, and an address nearly always settles it.
  for (const auto& [kept_type, plan] : caches_->plans) {
    if (kept_type == &type) return plan.get();
  }
  for (const auto& [kept_type, plan] : caches_->plans) {
    if (*kept_type == type) return plan.get();
  }
  return nullptr;
}

const void* Group::keep_plan(const std::type_info& type, std::shared_ptr<const void> plan) const {
  return caches_->plans.emplace_back(&type, std::move(plan)).second.get();
}

}  // namespace tutti
