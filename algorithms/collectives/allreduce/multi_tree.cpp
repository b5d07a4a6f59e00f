// Multi-tree allreduce. In each of c channels a segment is reduced along a chain to one rank of its
// GPU domain, goes up and down a binary tree of those ranks, and comes back along a chain. Half of
// the segments take the tree and half its mirror image, and each channel has another adapter.
//
//   domain 0   1 → 2 → 3 → 0 ⇄ tree ⇄ 4 ← 7 ← 6 ← 5   domain 1
//
// Cost: with k segments in all and h domains of l ranks, 2(l - 1 + 2 log₂h)(α + nβ/k) + 2nβ/c,
// where β is that of one adapter; on two domains the last term is half of that. Operands are
// reordered.
// Source: Hu et al., "Demystifying NCCL: an in-depth analysis of GPU communication protocols and
// algorithms", 2025.
#include <optional>
#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/segments.hpp>
#include <utility>
#include <vector>

#include "algorithms/collectives/parts/channels.hpp"
#include "algorithms/collectives/parts/portions.hpp"

namespace tutti {
namespace {

using parts::TreeNode;

constexpr Rank none = TreeNode::none;

// A rank's neighbours in the upward phase, or in the downward one.
struct TreePlace {
  Rank parent = none;
  std::array<Rank, 3> children{none, none, none};  // in the chain, and in the tree
  std::ptrdiff_t lag = 0;  // steps between this rank's sending a segment and the top's
};

// A message has two steps to arrive, and on the way up a rank combines one child after another.
std::ptrdiff_t lag_of_child(std::size_t child, bool up) {
  return 2 * static_cast<std::ptrdiff_t>(up ? child + 1 : 1);
}

// Mirrored, the chain up uses the links in the direction of the chain down, and each only once.
TreePlace tree_place(const parts::Channels& channels, int channel, bool mirrored_tree, bool up,
                     Rank rank) {
  const auto at = [&](Rank domain, Rank step) {
    const bool exists = domain != none && step < channels.size_of(domain);
    return exists ? channels.visit(channel, domain, step, up) : none;
  };
  const auto node_of = [&](Rank domain) {
    return parts::double_tree(mirrored_tree, domain, channels.domains());
  };
  const Rank domain = channels.domain_of(rank);
  Rank step = 0;
  while (at(domain, step) != rank) ++step;
  const TreeNode node = node_of(domain);
  TreePlace place = step > 0 ? TreePlace{at(domain, step - 1),
                                         {at(domain, step + 1), none, none},
                                         step * lag_of_child(0, up)}
                             : TreePlace{at(node.parent, 0),
                                         {at(domain, 1), at(node.left, 0), at(node.right, 0)}};
  for (Rank below = domain; node_of(below).parent != none; below = node_of(below).parent) {
    place.lag += lag_of_child(node_of(node_of(below).parent).left == below ? 1 : 2, up);
  }
  return place;
}

// A rank's part in one of a channel's two trees. The top sends segment i down in step i.
struct Stream {
  std::optional<Slice> segment(std::ptrdiff_t i) const {
    if (i < 0 || std::cmp_greater_equal(i, length)) return std::nullopt;
    return data.part(i, segments);
  }

  // A link of a chain carries both phases in one direction. Both its ends post the downward phase
  // first, so that the messages match.
  void post(std::ptrdiff_t step, std::vector<Request>& requests) const {
    if (const auto part = segment(step - down.lag + lag_of_child(0, false));
        part && down.parent != none)
      requests.push_back(lane.recv(down.parent, *part));
    for (const Rank child : down.children) {
      if (const auto part = segment(step - down.lag); part && child != none)
        requests.push_back(lane.send(child, *part));
    }
    for (std::size_t i = 0; i < up.children.size(); ++i) {
      if (const auto part = segment(step + up.lag + lag_of_child(i, true));
          part && up.children[i] != none)
        requests.push_back(lane.recv_combine(up.children[i], *part, Order::local_first));
    }
    if (const auto part = segment(step + up.lag); part && up.parent != none)
      requests.push_back(lane.send(up.parent, *part));
  }

  Channel lane;
  TreePlace up;
  TreePlace down;
  Slice data;
  std::size_t segments = 0;
  std::size_t length = 0;  // how many of those are sent; fewer in a sampled prediction
};

// All ranks advance in lockstep, and await only the previous step's messages. So each link always
// has its next segment ready, no longer queue builds up, and channels take turns on the link.
Task up_and_down_in_step(std::array<Stream, 2> streams) {
  const std::ptrdiff_t first =
      -std::max(streams[0].up.lag, streams[1].up.lag) - lag_of_child(2, true);
  const std::ptrdiff_t last = static_cast<std::ptrdiff_t>(streams[0].length) +
                              std::max(streams[0].down.lag, streams[1].down.lag);
  std::vector<Request> posted;
  std::vector<Request> due;
  for (std::ptrdiff_t step = first; step <= last; ++step) {
    for (const Stream& stream : streams) stream.post(step, posted);
    for (const Request& request : due) co_await request;
    due.clear();
    std::swap(posted, due);
  }
}

// Within one domain there is no adapter to share out, but each chain leaves one link idle.
int tree_channels(const parts::Channels& channels, std::size_t asked) {
  const bool fills_domain = channels.domains() == 1 && asked == 0;
  return fills_domain ? std::min(channels.largest(), parts::max_channels / 4)
                      : channels.count(asked);
}

// An even number loads both trees alike.
std::size_t segments_per_channel(const parts::Channels& channels, const Choice& choice,
                                 std::size_t count, Bytes element_size) {
  const int depth = 2 * (channels.largest() - 1 + parts::doublings(channels.domains()));
  const std::size_t longest =
      Blocks{count, tree_channels(channels, choice.number("channels"))}.count(0);
  const std::size_t segments = parts::pipeline_segments(choice, longest, element_size, depth);
  return segments == 1 ? 1 : segments + (segments % 2);
}

template <int trees>
void list_trees_of_channel(const Group& group, int index, int count, std::vector<Flow>& flows) {
  const parts::Channels& channels = parts::Channels::of(group);
  const int deepest = parts::doublings(channels.domains()) + 1;
  const auto add = [&](Rank lower, Rank lower_step, Rank upper, Rank upper_step, int depth) {
    for (const bool up : {true, false}) {
      const Rank child = channels.visit(index, lower, lower_step, up);
      const Rank parent = channels.visit(index, upper, upper_step, up);
      flows.push_back({up ? child : parent, up ? parent : child, 1.0 / trees, up ? -depth : depth,
                       channels.adapter(index, count, up ? lower : upper, 0), up});
    }
  };
  for (int tree = 0; tree < trees; ++tree) {
    for (Rank domain = 0; domain < channels.domains(); ++domain) {
      for (Rank step = 1; step < channels.size_of(domain); ++step)
        add(domain, step, domain, step - 1, deepest + step);
    }
    const auto node_of = [&](Rank domain) {
      return parts::double_tree((index + tree) % 2 == 1, domain, channels.domains());
    };
    parts::for_each_edge(channels.domains(), node_of, [&](Rank child, Rank parent, int depth) {
      add(child, 0, parent, 0, depth);
    });
  }
}

Task run_multi_tree_allreduce(Channel channel, Arguments arguments) {
  const parts::Channels* channels = &parts::Channels::of(channel.group());
  const int count = tree_channels(*channels, arguments.choice->number("channels"));
  const std::size_t segments = segments_per_channel(*channels, *arguments.choice,
                                                    arguments.data.count, channel.element_size());
  const std::size_t trees = std::min<std::size_t>(segments, 2);
  const std::size_t length = paced_pipeline_length(channel, segments / trees);
  return in_window(channel, count, channel.lanes(), [=](Channel lane, std::size_t share) {
    const auto index = static_cast<int>(share);
    const int adapter = channels->adapter(index, count, channels->domain_of(lane.rank()), 0);
    const parts::Portion portion = parts::portion_of(lane.group(), list_trees_of_channel<2>, index,
                                                     count, parts::rating_for(*arguments.choice));
    // The trees share many edges, and each needs its own part of the adapter.
    const auto stream = [&](std::size_t tree) {
      const auto place = [&](bool up) {
        return tree_place(*channels, index, (share + tree) % 2 == 1, up, lane.rank());
      };
      return Stream{lane.via(adapter, static_cast<int>(tree)),
                    place(true),
                    place(false),
                    portion.of(arguments.data).part(tree % trees, trees),
                    segments / trees,
                    tree < trees ? length : 0};
    };
    return up_and_down_in_step({stream(0), stream(1)});
  });
}

Cost multi_tree_allreduce_cost(const Shape& shape, const Choice& choice) {
  const parts::Channels& channels = parts::Channels::of(*shape.group);
  const std::size_t segments =
      tree_channels(channels, choice.number("channels")) *
      segments_per_channel(channels, choice, shape.count, shape.element_size);
  const double edges = 2 * (shape.ranks() - 1.0);
  return parts::traffic(shape, edges * static_cast<double>(segments), edges);
}

template <int trees>
void list_channel_trees(const Group& group, int asked, std::vector<Flow>& flows) {
  const int count = tree_channels(parts::Channels::of(group), asked);
  for (int index = 0; index < count; ++index) {
    const std::size_t first = flows.size();
    list_trees_of_channel<trees>(group, index, count, flows);
    const double fraction =
        parts::portion_of(group, list_trees_of_channel<2>, index, count).fraction();
    for (Flow& flow : std::span{flows}.subspan(first)) flow.share *= fraction;
  }
}

std::optional<Estimate> estimate_allreduce_multi_tree(const Estimator& on, const Choice& choice) {
  const parts::Channels& channels = parts::Channels::of(on.group());
  if (!parts::shares_by_rate(choice) || channels.gains_nothing(choice)) return std::nullopt;
  const auto asked = static_cast<int>(choice.number("channels"));
  const auto segments = static_cast<double>(
      segments_per_channel(channels, choice, on.shape().count, on.shape().element_size));
  if (segments == 1)
    return on.rounds({list_channel_trees<1>, asked}, on.bytes(), Receipt::combines);
  const Estimate step =
      on.rounds({list_channel_trees<2>, asked}, 2 * on.bytes() / segments, Receipt::combines);
  const int height = parts::doublings(channels.domains());
  const double lags = (4 * (channels.largest() - 1)) + (7 * height);
  // A rank waits if a message takes more than two steps, so a segment has four to go up and down
  // each level of the tree. The quicker hops of the chains add up to half as many again.
  const int window = (4 * height) + (2 * std::min(height, channels.largest() - 1));
  Estimate all = step.pipelined(segments / 2, height > 0 ? window : lags);
  // While the stream is in full flow, a segment keeps to its lag even where it could go faster.
  all.time += std::min(lags / 3, (segments / 2) - 1) * step.bottleneck();
  return all;
}

}  // namespace

namespace catalogue {

Algorithm allreduce_multi_tree() {
  return {.collective = Collective::allreduce,
          .name = "multi-tree",
          .run = run_multi_tree_allreduce,
          .summary = "for each channel, chains within hosts and two trees across them",
          .parameters = {parts::segment_parameter(), parts::channels_parameter(),
                         parts::shares_parameter()},
          .formula = "2(l - 1 + 2 log₂(p/l))(α + nβ/k) + 2nβ/c",
          .cost = multi_tree_allreduce_cost,
          .estimate = estimate_allreduce_multi_tree};
}

}  // namespace catalogue
}  // namespace tutti
