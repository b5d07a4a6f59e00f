// What the multi-ring algorithms share: a ring for each channel (channels.hpp), all at once.
#pragma once

#include <tutti/concurrency.hpp>
#include <tutti/parts/chain.hpp>

#include "algorithms/collectives/parts/channels.hpp"

namespace tutti::parts {

/// `channels`, `adapters` and `shares`.
std::vector<Parameter> multi_ring_parameters();
/// `segment`, and then those.
std::vector<Parameter> multi_chain_parameters();

/// One channel, as a rank sees it.
struct ChannelRing {
  ChannelRing(Channel all, const Choice& choice, int index, int count);

  Ring ring;     ///< for the channel's share of each block
  Channel lane;  ///< directed to the adapter by which the ring enters the next domain
};

/// Runs `step(lane, ring)`, which returns a Task, for every channel.
template <class Step>
Task on_every_ring(Channel channel, const Choice& choice, Step step) {
  const int count = Channels::of(channel.group()).count(choice);
  return in_window(channel, count, channel.lanes(), [=, &choice](Channel lane, std::size_t i) {
    const ChannelRing own{lane, choice, static_cast<int>(i), count};
    return step(own.lane, own.ring);
  });
}

/// The traffic of a reduce-scatter or an allgather.
Cost multi_ring_cost(const Shape& shape, const Choice& choice);
std::optional<Estimate> estimate_multi_ring(const Estimator& on, const Choice& choice);

/// Streams each channel's share through its ring, cut open at the root.
Task broadcast_through_chains(Channel channel, Arguments arguments);
Task reduce_through_chains(Channel channel, Arguments arguments);
Cost multi_chain_cost(const Shape& shape, const Choice& choice);
std::optional<Estimate> estimate_multi_chain(const Estimator& on, const Choice& choice);

}  // namespace tutti::parts
