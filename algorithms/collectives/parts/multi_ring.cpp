#include "algorithms/collectives/parts/multi_ring.hpp"

#include "algorithms/collectives/parts/portions.hpp"
#include "algorithms/selection/network.hpp"

namespace tutti::parts {
namespace {

bool alternates(const Choice& choice) { return choice.word("adapters") == "alternate"; }

int adapter_to_next(const Channels& channels, const Ring& ring, bool alternating, int index,
                    int count) {
  const Rank domain = channels.domain_of(ring.next());
  const Rank entry = alternating && domain % 2 == 1 ? channels.size_of(domain) - 1 : 0;
  return channels.adapter(index, count, domain, entry);
}

template <bool alternating>
void list_channel_ring(const Group& group, int index, int count, std::vector<Flow>& flows) {
  const Channels& channels = Channels::of(group);
  for (Rank rank = 0; rank < group.size(); ++rank) {
    const Ring ring = channels.ring(index, alternating, rank);
    flows.push_back(
        {rank, ring.next(), 1, 0, adapter_to_next(channels, ring, alternating, index, count)});
  }
}

template <bool alternating>
void list_channel_rings(const Group& group, int asked, std::vector<Flow>& flows) {
  const int count = Channels::of(group).count(asked);
  for (int index = 0; index < count; ++index) {
    list_channel_ring<alternating>(group, index, count, flows);
    const Portion portion = portion_of(group, list_channel_ring<alternating>, index, count);
    for (Flow& flow : std::span{flows}.last(group.size())) flow.share = portion.fraction();
  }
}

std::optional<Pattern> channel_rings(const Group& group, const Choice& choice) {
  if (!shares_by_rate(choice) || Channels::of(group).gains_nothing(choice)) return std::nullopt;
  return Pattern{.list = alternates(choice) ? list_channel_rings<true> : list_channel_rings<false>,
                 .argument = static_cast<int>(choice.number("channels")),
                 .takes_turns = Channels::of(group).largest() > 1};
}

// All channels have the same number of segments, so that a prediction can sample them alike.
std::size_t chain_segments(const Choice& choice, std::size_t count, Bytes element_size,
                           const Group& group) {
  const std::size_t longest = Blocks{count, Channels::of(group).count(choice)}.count(0);
  return pipeline_segments(choice, longest, element_size, group.size());
}

// With one adapter, all channels take the same ring. That pays where messages wait for a handshake:
// while one channel waits or combines, the others use the link. An allreduce has `segmented-ring`
// for this.
std::optional<Estimate> estimate_channels_on_one_ring(const Estimator& on, const Choice& choice) {
  constexpr std::size_t enough = 4;
  // Channels that fall into step leave the link idle at times. The factor is fitted.
  constexpr double idling = 1.1;
  const Channels& channels = Channels::of(on.group());
  const auto& network = on.group().network();
  const Bytes block{static_cast<std::uint64_t>(block_bytes(on))};
  if (!has_blocks(on.shape().collective) || channels.largest() > 1 || channels.count(0) > 1 ||
      choice.number("channels") != enough || !alternates(choice) || !shares_by_rate(choice) ||
      !network || !network->costs(block, /*through_memory=*/false).handshake)
    return std::nullopt;
  Estimate step =
      on.ring_step({list_channel_rings<true>, 1}, block_bytes(on) / enough, receipt_of(on), enough);
  step.time = idling * step.time;
  return (on.ranks() - 1) * step;
}

}  // namespace

std::vector<Parameter> multi_ring_parameters() {
  return {channels_parameter(),
          {.name = "adapters",
           .kind = Parameter::Kind::word,
           .default_value = "alternate",
           .help = "whether a ring leaves a host on the rail of its last rank, or of its first",
           .words = {"alternate", "same"}},
          shares_parameter()};
}

std::vector<Parameter> multi_chain_parameters() {
  std::vector<Parameter> parameters = multi_ring_parameters();
  parameters.insert(parameters.begin(), segment_parameter());
  return parameters;
}

ChannelRing::ChannelRing(Channel all, const Choice& choice, int index, int count)
    : ring(Channels::of(all.group())
               .ring(index, alternates(choice), all.rank())
               .for_share(portion_of(
                   all.group(),
                   alternates(choice) ? list_channel_ring<true> : list_channel_ring<false>, index,
                   count, rating_for(choice)))),
      lane(all.via(
          adapter_to_next(Channels::of(all.group()), ring, alternates(choice), index, count))) {}

Cost multi_ring_cost(const Shape& shape, const Choice& choice) {
  Cost all = ring_cost(shape);
  all.messages *= Channels::of(*shape.group).count(choice);
  return all;
}

Task broadcast_through_chains(Channel channel, Arguments arguments) {
  const std::size_t segments = chain_segments(*arguments.choice, arguments.data.count,
                                              channel.element_size(), channel.group());
  return on_every_ring(channel, *arguments.choice, [=](Channel lane, Ring ring) {
    return through_chain(lane, ring, arguments.root, ring.share_of(arguments.data), segments,
                         tree_broadcast);
  });
}

Task reduce_through_chains(Channel channel, Arguments arguments) {
  const std::size_t segments = chain_segments(*arguments.choice, arguments.data.count,
                                              channel.element_size(), channel.group());
  // A reduction flows from child to parent, and only the ring's own direction has its adapters.
  return on_every_ring(channel, *arguments.choice, [=](Channel lane, Ring ring) {
    return through_chain(lane, ring.reversed(), arguments.root, ring.share_of(arguments.data),
                         segments, tree_reduce);
  });
}

Cost multi_chain_cost(const Shape& shape, const Choice& choice) {
  const double edges = shape.ranks() - 1;
  const std::size_t segments =
      Channels::of(*shape.group).count(choice) *
      chain_segments(choice, shape.count, shape.element_size, *shape.group);
  return traffic(shape, edges * static_cast<double>(segments), edges);
}

std::optional<Estimate> estimate_multi_ring(const Estimator& on, const Choice& choice) {
  const std::optional<Pattern> rings = channel_rings(on.group(), choice);
  if (!rings) return estimate_channels_on_one_ring(on, choice);
  return ring_estimate(on, *rings);
}

std::optional<Estimate> estimate_multi_chain(const Estimator& on, const Choice& choice) {
  const std::optional<Pattern> rings = channel_rings(on.group(), choice);
  if (!rings) return std::nullopt;
  return chain_estimate(
      on, *rings, chain_segments(choice, on.shape().count, on.shape().element_size, on.group()));
}

}  // namespace tutti::parts
