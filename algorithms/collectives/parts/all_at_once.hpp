#pragma once

#include <tutti/parts/ring.hpp>
#include <tutti/repetition.hpp>
#include <vector>

#include "algorithms/runtime/topology_order.hpp"
#include "algorithms/selection/shifts.hpp"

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
    const Channel outlet =
        on_receivers_rail ? channel.via(channel.geometry().positions[to].rail) : channel;
    requests.push_back(channel.recv(from, incoming(from)));
    requests.push_back(outlet.send(to, outgoing(to)));
  }
  co_await channel.copy(incoming(channel.rank()), outgoing(channel.rank()));
  for (const Request& request : requests) co_await request;
}

/// The time of a message of `bytes` from every rank to every other.
inline Estimate all_at_once_estimate(const Estimator& on, double bytes, bool on_receivers_rail) {
  const auto list = [](const Group& group, int by_rail, std::vector<Flow>& flows) {
    const std::vector<Rank>& ranks = detail::TopologyOrder::of(group).ranks;
    selection::for_each_shift(group.size(), [&](int /*i*/, Rank distance) {
      for (Rank position = 0; position < group.size(); ++position) {
        const Rank to = ranks[around(position, distance, group.size())];
        flows.push_back({.from = ranks[position],
                         .to = to,
                         .adapter = by_rail != 0 ? group.geometry().positions[to].rail : -1});
      }
    });
  };
  const double times = (on.ranks() - 1.0) / selection::sampled_shifts(on.ranks());
  return on.burst({list, on_receivers_rail ? 1 : 0, times > 1}, bytes, times);
}

/// The copy of a rank's own block overlaps the messages, as far as its processor is idle.
inline Estimate alltoall_estimate(const Estimator& on, bool on_receivers_rail) {
  const Estimate messages = all_at_once_estimate(on, block_bytes(on), on_receivers_rail);
  Estimate all = messages + on.copy(block_bytes(on));
  all.time = messages.time + (all.bottleneck() - messages.bottleneck());
  return all;
}

}  // namespace tutti::parts
