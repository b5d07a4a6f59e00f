#include "algorithms/collectives/parts/ring.hpp"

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

Pattern ring_pattern(const Group& group, const Choice& choice) {
  const auto list = [](const Group& team, int sorted, std::vector<Flow>& flows) {
    const auto at = [&](Rank position) {
      return sorted != 0 ? detail::TopologyOrder::of(team).ranks[position] : position;
    };
    for (Rank i = 0; i < team.size(); ++i) flows.push_back({at(i), at(around(i, 1, team.size()))});
  };
  const bool sorted =
      choice.word("order") != "rank" && !detail::TopologyOrder::of(group).is_rank_order;
  return {list, sorted ? 1 : 0};
}

}  // namespace tutti::parts
