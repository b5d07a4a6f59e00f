#pragma once

#include <span>
#include <string>
#include <tutti/slice.hpp>
#include <vector>

namespace tutti {

/// Which ranks share a host (level 0), a leaf switch (level 1), a pod (level 2), and so on.
/// The ranks that share one are a domain. Domains nest, and are numbered by their lowest rank.
class Hierarchy {
 public:
  /// Puts every rank on its own host.
  explicit Hierarchy(Rank size = 1);

  /// `labels[level][rank]` is equal for ranks that share that level. Throws InputError unless
  /// there is a level, all have one length, and each domain lies within one of the next level.
  explicit Hierarchy(std::vector<std::vector<int>> labels);

  /// Builds the hierarchy from one location per rank, outermost part first: `pod1.leaf3.node17`.
  static Hierarchy from_locations(std::span<const std::string> locations);

  Rank size() const { return static_cast<Rank>(domains_.front().size()); }
  int levels() const { return static_cast<int>(domains_.size()); }
  int domains(int level) const { return domain_counts_[static_cast<std::size_t>(level)]; }
  int domain(int level, Rank rank) const {
    return domains_[static_cast<std::size_t>(level)][static_cast<std::size_t>(rank)];
  }

  /// The hierarchy among `ranks` alone, renumbered in that order.
  Hierarchy among(std::span<const Rank> ranks) const;

 private:
  std::vector<std::vector<int>> domains_;
  std::vector<int> domain_counts_;
};

}  // namespace tutti
