#include "algorithms/runtime/domain_split.hpp"

#include <numeric>

namespace tutti::detail {

Split::Split(const Group& group) : group_(&group), smallest_(group.size()) {
  const Hierarchy& hierarchy = group.hierarchy();
  while (level_ < hierarchy.levels() && hierarchy.domains(level_) == group.size()) ++level_;
  if (level_ == hierarchy.levels()) return;

  for (Rank rank = 0; rank < group.size(); ++rank) {
    if (rank == 0 || domain_of(rank) != domain_of(rank - 1)) firsts_.push_back(rank);
  }
  firsts_.push_back(group.size());
  for (Rank domain = 0; domain < hierarchy.domains(level_); ++domain) {
    std::vector<Rank> ranks(first(domain + 1) - first(domain));
    std::iota(ranks.begin(), ranks.end(), first(domain));
    locals_.push_back(&group.subset(ranks));
    smallest_ = std::min(smallest_, locals_.back()->size());
    across_.resize(std::max(across_.size(), ranks.size()));
  }
}

const Group& Split::across(Rank index) const {
  if (across_[index] == nullptr) {
    std::vector<Rank> ranks;
    for (Rank domain = 0; domain < domains(); ++domain) {
      ranks.push_back(first(domain) + (index % local(domain).size()));
    }
    across_[index] = &group_->subset(ranks);
  }
  return *across_[index];
}

}  // namespace tutti::detail
