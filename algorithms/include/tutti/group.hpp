#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <tutti/geometry.hpp>
#include <tutti/hierarchy.hpp>
#include <typeinfo>
#include <vector>

namespace tutti {

namespace selection {
class Network;
}

/// An ordered set of a job's ranks, with their hierarchy. A group is the same for all its members,
/// so simulated ranks share one. One thread uses it at a time.
class Group {
 public:
  /// Makes the group of a whole job.
  explicit Group(Hierarchy hierarchy);
  /// Throws Error unless the geometry has a position for each rank.
  Group(Hierarchy hierarchy, Geometry geometry);
  /// For tutti's own components: also takes the model of the network that `auto` uses.
  Group(Hierarchy hierarchy, Geometry geometry, std::shared_ptr<const selection::Network> network);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  Rank size() const { return static_cast<Rank>(members_.size()); }
  const Hierarchy& hierarchy() const { return hierarchy_; }
  const Geometry& geometry() const;
  /// The group of the whole job.
  const Group& job() const { return *job_; }
  /// The job's model of the network, or null.
  const std::shared_ptr<const selection::Network>& network() const { return job_->network_; }

  /// The rank in the whole job of this group's rank `rank`.
  Rank job_rank(Rank rank) const { return members_[static_cast<std::size_t>(rank)]; }

  /// The reverse of job_rank; -1 for a rank that is not a member.
  Rank rank_of(Rank job_rank) const;

  /// The group of these ranks, in this order. It lives as long as this group does.
  const Group& subset(std::span<const Rank> ranks) const;

  /// Returns `Plan{*this}`, which is built on first use and then cached. Use it for data that an
  /// algorithm derives from the group alone.
  template <class Plan>
  const Plan& cached() const {
    const void* plan = find_plan(typeid(Plan));
    if (plan == nullptr) plan = keep_plan(typeid(Plan), std::make_shared<Plan>(*this));
    return *static_cast<const Plan*>(plan);
  }

 private:
  Group(std::vector<Rank> members, Hierarchy hierarchy);
  const void* find_plan(const std::type_info& type) const;
  const void* keep_plan(const std::type_info& type, std::shared_ptr<const void> plan) const;

  std::vector<Rank> members_;
  Hierarchy hierarchy_;
  const Group* job_ = this;
  std::shared_ptr<const selection::Network> network_;
  std::vector<std::pair<Rank, Rank>> by_job_rank_;  ///< job rank and rank, sorted

  // Made on first use, unless the geometry was given.
  mutable std::optional<Geometry> geometry_;
  mutable std::map<std::vector<Rank>, std::unique_ptr<Group>> subsets_;
  mutable std::vector<std::pair<const std::type_info*, std::shared_ptr<const void>>> plans_;
};

}  // namespace tutti
