#pragma once

#include <tutti/repetition.hpp>
#include <vector>

#include "algorithms/collectives/parts/ring.hpp"
#include "algorithms/runtime/topology_order.hpp"

namespace tutti::parts {

/// An alltoall with every message in flight. With `on_receivers_rail`, each leaves its host by the
/// adapter that is on the rail of its receiver.
inline Task all_at_once(Channel channel, Arguments arguments, bool on_receivers_rail) {
  const auto outgoing = [&](Rank to) { return arguments.input_blocks.of(arguments.input, to); };
  const auto incoming = [&](Rank from) { return arguments.blocks.of(arguments.data, from); };
  // In this order the ranks of a host aim at different rails in every step.
  const detail::TopologyOrder& order = detail::TopologyOrder::of(channel.group());
  const Ring ring{order.ranks, order.positions[channel.rank()]};

  std::vector<Request> requests;
  for (const Rank step : Steps{channel, 1, channel.size(), Steps::Kind::concurrent}) {
    const Rank from = ring.behind(step);
    const Rank to = ring.behind(-step);
    const Channel way =
        on_receivers_rail ? channel.via(channel.geometry().positions[to].rail) : channel;
    requests.push_back(channel.recv(from, incoming(from)));
    requests.push_back(way.send(to, outgoing(to)));
  }
  co_await channel.copy(incoming(channel.rank()), outgoing(channel.rank()));
  for (const Request& request : requests) co_await request;
}

}  // namespace tutti::parts
