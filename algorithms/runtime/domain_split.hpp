#pragma once

#include <tutti/channel.hpp>
#include <vector>

namespace tutti::detail {

/// A group in topology order, cut into the domains of the lowest level at which any ranks share
/// one: its hosts or, with one rank per host, its leaf switches, and so on.
///
///                domain 0   domain 1   domain 2
///   local        0 1 2      3          4 5
///   across(0)    0          3          4
///   across(1)      1        3            5
class Split {
 public:
  explicit Split(const Group& group);

  /// False if no level divides the group into several domains and joins any ranks.
  bool divides() const { return domains() > 1; }
  int level() const { return level_; }
  Rank domains() const { return static_cast<Rank>(locals_.size()); }
  Rank domain_of(Rank rank) const { return group_->hierarchy().domain(level_, rank); }
  /// A domain holds ranks [first(domain), first(domain + 1)).
  Rank first(Rank domain) const { return firsts_[domain]; }
  Rank index_of(Rank rank) const { return rank - first(domain_of(rank)); }
  Rank smallest() const { return smallest_; }
  Rank largest() const { return static_cast<Rank>(across_.size()); }

  const Group& local(Rank domain) const { return *locals_[domain]; }
  /// The rank at `index` in each domain, round-robin in those that are too small.
  const Group& across(Rank index) const;

 private:
  const Group* group_;
  int level_ = 0;
  Rank smallest_;
  std::vector<Rank> firsts_;
  std::vector<const Group*> locals_;
  mutable std::vector<const Group*> across_;  // made on first use
};

}  // namespace tutti::detail
