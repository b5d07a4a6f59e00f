// Channel::reduce_in_switch and Channel::multicast, as the messages of switch_leg.hpp.
#include <fmt/core.h>

#include <map>
#include <set>
#include <tutti/error.hpp>

#include "algorithms/runtime/operation.hpp"
#include "algorithms/runtime/switch_leg.hpp"

namespace tutti {
namespace {

using detail::SwitchLeg;

// The tree that joins the ranks of a group to each root.
class SwitchTrees {
 public:
  explicit SwitchTrees(const Group& group) : group_(&group) {}

  std::uint16_t leg(Rank root, Rank member, bool multicasts) const {
    std::vector<SwitchLeg>& legs = by_root_[root];
    if (legs.empty()) legs = legs_to(root);
    SwitchLeg leg = legs[member];
    leg.multicasts = multicasts;
    return leg.code();
  }

 private:
  // The trunk in the network is the farthest rank, so that it covers every link above the root.
  std::vector<SwitchLeg> legs_to(Rank root) const {
    const Hierarchy& hierarchy = group_->hierarchy();
    const std::vector<Geometry::Position>& positions = group_->geometry().positions;
    std::set<std::pair<int, int>> reached;  // levels and their domains
    const auto joining_level = [&](Rank rank) {
      int level = 0;
      while (level < hierarchy.levels() &&
             !reached.contains({level, hierarchy.domain(level, rank)}))
        ++level;
      return level;
    };
    const auto reach = [&](Rank rank) {
      for (int level = 0; level < hierarchy.levels(); ++level)
        reached.emplace(level, hierarchy.domain(level, rank));
    };

    std::vector<Rank> near;
    std::vector<Rank> far;
    for (Rank step = 1; step < group_->size(); ++step) {
      const Rank rank = (root + step) % group_->size();
      (positions[rank].gpu_domain == positions[root].gpu_domain ? near : far).push_back(rank);
    }
    std::vector<SwitchLeg> legs(group_->size());
    if (!near.empty()) legs[near.front()].is_trunk = true;
    if (far.empty()) return legs;
    reach(root);
    const Rank trunk = std::ranges::max(far, {}, joining_level);
    legs[trunk].is_trunk = true;
    reach(trunk);
    for (const Rank rank : far) {
      legs[rank].level = joining_level(rank);
      reach(rank);
    }
    return legs;
  }

  const Group* group_;
  mutable std::map<Rank, std::vector<SwitchLeg>> by_root_;  // made on first use
};

void check_blocks(const detail::Call& call, Rank ranks, Slice data, Blocks blocks,
                  Channel::Site site) {
  if (blocks.size() >= 1 && blocks.size() <= ranks && blocks.total() == data.count) return;
  throw Error(fmt::format(
      "{}: a switch operation takes from 1 to {} blocks that fill its {} elements, but got {} "
      "blocks of {} in all",
      place_of(call.origin, site), ranks, data.count, blocks.size(), blocks.total()));
}

// Each rank starts with its neighbour, so that real links are loaded evenly.
Task reduce_blocks_in_switch(Channel channel, Slice data, Blocks blocks, auto on_leg,
                             Channel::Site site) {
  const Rank rank = channel.rank();
  const Rank ranks = channel.size();
  std::vector<Request> sends;
  for (Rank step = 1; step < ranks; ++step) {
    if (const Rank root = (rank + ranks - step) % ranks; root < blocks.size())
      sends.push_back(on_leg(root, rank).send(root, blocks.of(data, root), site));
  }
  for (Rank step = 1; rank < blocks.size() && step < ranks; ++step) {
    co_await channel.recv_combine((rank + step) % ranks, blocks.of(data, rank), Order::local_first,
                                  site);
  }
  for (const Request& send : sends) co_await send;
}

Task multicast_blocks(Channel channel, Slice data, Blocks blocks, auto on_leg, Channel::Site site) {
  const Rank rank = channel.rank();
  const Rank ranks = channel.size();
  std::vector<Request> requests;
  for (Rank step = 1; step < ranks; ++step) {
    if (const Rank root = (rank + ranks - step) % ranks; root < blocks.size())
      requests.push_back(channel.recv(root, blocks.of(data, root), site));
    if (const Rank to = (rank + step) % ranks; rank < blocks.size())
      requests.push_back(on_leg(rank, to).send(to, blocks.of(data, rank), site));
  }
  for (const Request& request : requests) co_await request;
}

}  // namespace

auto Channel::switch_legs(bool multicasts) const {
  return [channel = *this, trees = &group_->cached<SwitchTrees>(), multicasts](Rank root,
                                                                               Rank member) {
    Channel on_leg = channel;
    on_leg.adapter_ = trees->leg(root, member, multicasts);
    return on_leg;
  };
}

Task Channel::reduce_in_switch(Slice data, Blocks blocks, Site site) const {
  check_blocks(*call_, size_, data, blocks, site);
  return reduce_blocks_in_switch(*this, data, blocks, switch_legs(/*multicasts=*/false), site);
}

Task Channel::multicast(Slice data, Blocks blocks, Site site) const {
  check_blocks(*call_, size_, data, blocks, site);
  return multicast_blocks(*this, data, blocks, switch_legs(/*multicasts=*/true), site);
}

}  // namespace tutti
