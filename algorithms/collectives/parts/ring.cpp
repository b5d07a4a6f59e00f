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

bool is_sorted(const Group& group, const Choice& choice) {
  return choice.word("order") != "rank" && !detail::TopologyOrder::of(group).is_rank_order;
}

// No flow goes to `root`, which may be -1.
void list_open_ring(const Group& group, Rank root, int sorted, std::vector<Flow>& flows) {
  const auto at = [&](Rank position) {
    return sorted != 0 ? detail::TopologyOrder::of(group).ranks[position] : position;
  };
  for (Rank i = 0; i < group.size(); ++i) {
    if (const Rank next = at(around(i, 1, group.size())); next != root)
      flows.push_back({at(i), next});
  }
}

void list_ring(const Group& group, int sorted, std::vector<Flow>& flows) {
  list_open_ring(group, -1, sorted, flows);
}

}  // namespace

Pattern ring_pattern(const Group& group, const Choice& choice, bool backwards) {
  return {.list = list_ring, .argument = is_sorted(group, choice) ? 1 : 0, .backwards = backwards};
}

Pattern open_ring_pattern(const Group& group, const Choice& choice) {
  return {.argument = is_sorted(group, choice) ? 1 : 0, .list_from = list_open_ring};
}

}  // namespace tutti::parts
