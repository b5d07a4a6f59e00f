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

}  // namespace tutti::parts
