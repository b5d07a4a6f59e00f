#include <tutti/parts/ring.hpp>

#include "algorithms/runtime/topology_order.hpp"

namespace tutti::parts {

Parameter order_parameter() {
  return {.name = "order",
          .kind = Parameter::Kind::word,
          .default_value = "rank",
          .help = "neighbours by rank, or by host and switch",
          .words = {"rank", "topology"}};
}

Ring::Ring(Channel channel, const Choice& choice) : Ring(channel) {
  if (choice.word("order") == "rank") return;
  const detail::TopologyOrder& order = detail::TopologyOrder::of(channel.group());
  ranks_ = order.ranks.data();
  position_ = order.positions[channel.rank()];
}

namespace {

template <bool sorted>
void list_ring(const Group& group, int direction, std::vector<Flow>& flows) {
  const auto at = [&](Rank position) {
    return sorted ? detail::TopologyOrder::of(group).ranks[position] : position;
  };
  for (Rank i = 0; i < group.size(); ++i)
    flows.push_back({at(i), at(around(i, direction, group.size()))});
}

}  // namespace

Pattern ring_pattern(const Group& group, const Choice& choice, bool backwards) {
  const bool sorted =
      choice.word("order") != "rank" && !detail::TopologyOrder::of(group).is_rank_order;
  return {sorted ? list_ring<true> : list_ring<false>, backwards ? -1 : 1};
}

}  // namespace tutti::parts
