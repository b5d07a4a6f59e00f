// Channels, as NCCL has them. Each carries a share of the vector, visits the ranks of every GPU
// domain in an order of its own, and enters it by another adapter. Without GPUs a domain is a host.
//
//   channel 0   0 1 2 3         on a mesh   0 1 3 2     Together these use
//   channel 1   1 2 3 0                     1 2 0 3     each link once.
//   channel 2   2 3 0 1                     2 3 1 0
//   channel 3   3 0 1 2                     3 0 2 1
//
// Source of the orders on a mesh: Walecki's construction, in Lucas, "Récréations mathématiques",
// 1883.
#pragma once

#include <map>
#include <tutti/algorithm.hpp>
#include <tutti/parts/ring.hpp>
#include <utility>
#include <vector>

namespace tutti::parts {

inline constexpr int max_channels = 64;

Parameter channels_parameter();

/// The channels of a group.
class Channels {
 public:
  explicit Channels(const Group& group);
  static const Channels& of(const Group& group) { return group.cached<Channels>(); }

  Rank domains() const { return static_cast<Rank>(members_.size()); }
  Rank domain_of(Rank rank) const { return domain_of_[rank]; }
  Rank size_of(Rank domain) const { return static_cast<Rank>(members_[domain].size()); }
  /// In topology order.
  std::span<const Rank> members(Rank domain) const { return members_[domain]; }
  Rank largest() const { return largest_; }

  /// The number of channels for a value of the `channels` parameter, where 0 is `auto`.
  int count(const Choice& choice) const { return count(choice.number("channels")); }
  int count(std::size_t asked) const;
  /// Whether `choice` asks for at least the default number, which cannot be faster.
  bool gains_nothing(const Choice& choice) const {
    return std::cmp_greater_equal(choice.number("channels"), count(0));
  }

  /// A channel's ranks in one domain, from where it enters. In the mirror image of that order, all
  /// links are used in the other direction.
  Rank visit(int channel, Rank domain, Rank step, bool mirrored = false) const;

  /// The adapter of the rank that channel `channel` of `count` visits at `step`. No two channels
  /// get the same one while there are enough.
  int adapter(int channel, int count, Rank domain, Rank step) const;

  /// A channel's ring as `rank` sees it. If it alternates, it goes backwards through every other
  /// domain, and so enters each on the rail on which it left the one before.
  Ring ring(int channel, bool alternates, Rank rank) const;

 private:
  struct Tour {
    std::vector<Rank> ranks;
    std::vector<Rank> positions;  // by rank
  };

  /// The fewest channels, from `least` up, that load the links of a mesh evenly.
  int balanced(int least) const;
  int offset(int channel, Rank size, Rank step) const;

  const Geometry* geometry_;
  std::vector<std::vector<Rank>> members_;  // by domain, in topology order
  std::vector<Rank> domain_of_;
  Rank largest_ = 0;
  int host_adapters_;                                   // of the host that has the fewest
  int domain_adapters_;                                 // of the domain that has the fewest
  mutable std::map<std::pair<int, bool>, Tour> tours_;  // made on first use
};

}  // namespace tutti::parts
