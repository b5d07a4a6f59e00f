#include "algorithms/collectives/forest/timetable.hpp"

#include <algorithm>
#include <map>

#include "algorithms/selection/network.hpp"

namespace tutti::forest {
namespace {

constexpr std::size_t stream_kinds = 3;
// An arc has at most two kinds of stream.
constexpr std::size_t max_queues_per_stream = Channel::max_queues / 2;

std::vector<Share> shares_of(const std::vector<Tree>& trees, bool by_root, Rank ranks) {
  std::vector<std::size_t> totals(by_root ? ranks : 1);
  std::vector<Share> shares;
  for (const Tree& tree : trees) {
    std::size_t& total = totals[by_root ? tree.root : 0];
    shares.push_back({tree.root, total, total + tree.weight});
    total += tree.weight;
  }
  for (Share& share : shares) share.of = totals[by_root ? share.root : 0];
  return shares;
}

// Hops between the root and each rank of a tree.
struct Hops {
  Hops(const Overlay& overlay, const Tree& tree)
      : down(overlay.ranks()), up(overlay.ranks()), children(overlay.ranks()) {
    for (const ArcId arc : tree.arcs) {
      const Arc& ends = overlay.arcs[arc];
      down[ends.to] = down[ends.from] + 1;
      // Two messages cannot be combined into one segment at once, so children take turns.
      up[ends.to] = up[ends.from] + ++children[ends.from];
    }
  }

  std::vector<std::uint32_t> down;
  std::vector<std::uint32_t> up;
  std::vector<std::uint32_t> children;
};

// The timetables of a group. Those of many roots would take much memory, so they are not all kept.
class Timetables {
 public:
  explicit Timetables(const Group& group) : overlay_(group, /*bypass=*/false) {
    if (group.network() && group.network()->has_links_to_bypass())
      bypassing_.emplace(group, /*bypass=*/true);
  }

  std::shared_ptr<const Timetable> of(Collective collective, Rank root) const {
    constexpr std::size_t max_kept = 64;
    const std::pair key{collective, has_root(collective) ? root : 0};
    if (const auto known = kept_.find(key); known != kept_.end()) return known->second;
    if (kept_.size() == max_kept) kept_.erase(std::ranges::find_if(kept_, has_a_root));
    auto best = std::make_shared<const Timetable>(overlay_, collective, key.second);
    if (bypassing_) {
      const auto other = std::make_shared<const Timetable>(*bypassing_, collective, key.second);
      if (other->load.bottleneck() < best->load.bottleneck()) best = other;
    }
    return kept_[key] = best;
  }

 private:
  using Kept = std::map<std::pair<Collective, Rank>, std::shared_ptr<const Timetable>>;
  static bool has_a_root(const Kept::value_type& entry) { return has_root(entry.first.first); }

  Overlay overlay_;
  std::optional<Overlay> bypassing_;
  mutable Kept kept_;
};

}  // namespace

std::span<const Crossing> Stream::in_step(std::size_t step, std::size_t segments) const {
  const auto first = std::ranges::partition_point(
      crossings, [&](const Crossing& each) { return each.lag + segments <= step; });
  const auto last = std::partition_point(first, crossings.end(),
                                         [&](const Crossing& each) { return each.lag <= step; });
  return {first, last};
}

std::size_t Stream::messages(std::size_t segments) const {
  std::size_t count = segments;
  for (std::size_t i = 1; i < crossings.size(); ++i)
    count += std::min<std::size_t>(segments, crossings[i].lag - crossings[i - 1].lag);
  return count;
}

Timetable::Timetable(const Overlay& graph, Collective collective, Rank root)
    : overlay(&graph), streams_of(graph.ranks()) {
  const std::vector<Tree> trees = pack_trees(graph, collective, root);
  shares = shares_of(trees, has_blocks(collective), graph.ranks());
  add_streams(trees, collective);
  load = load_of(*this, collective);
}

std::shared_ptr<const Timetable> Timetable::of(const Group& group, Collective collective,
                                               Rank root) {
  return group.cached<Timetables>().of(collective, root);
}

void Timetable::add_streams(const std::vector<Tree>& trees, Collective collective) {
  // The first segments of all trees reach their roots in the same step.
  std::uint32_t last_turn = 0;
  for (const Tree& tree : trees)
    last_turn = std::max(last_turn, std::ranges::max(Hops{*overlay, tree}.up));

  std::vector<std::vector<Crossing>> crossings(stream_kinds * overlay->arcs.size());
  for (std::uint32_t index = 0; index < trees.size(); ++index) {
    const Tree& tree = trees[index];
    const Hops hops{*overlay, tree};
    const std::uint32_t turn = goes_up(collective) ? last_turn : 0;
    const auto add = [&](ArcId arc, Stream::Kind kind, std::uint32_t hop, bool from_leaf) {
      const auto lag = static_cast<std::uint32_t>(steps_per_hop * hop);
      crossings[(stream_kinds * arc) + static_cast<std::size_t>(kind)].push_back(
          {lag, index, from_leaf});
      depth = std::max<std::size_t>(depth, lag);
    };
    for (const ArcId arc : tree.arcs) {
      const Rank parent = overlay->arcs[arc].from;
      const Rank child = overlay->arcs[arc].to;
      if (goes_down(collective)) add(arc, Stream::Kind::down, turn + hops.down[parent], false);
      if (!goes_up(collective)) continue;
      const bool is_first = collective == Collective::reduce && parent != tree.root &&
                            hops.up[child] == hops.up[parent] + hops.children[parent];
      add(Overlay::reverse(arc), is_first ? Stream::Kind::first_up : Stream::Kind::up,
          turn - hops.up[child], hops.children[child] == 0);
    }
  }
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    if (crossings[i].empty()) continue;
    std::ranges::stable_sort(crossings[i], {}, &Crossing::lag);
    add_stream({.arc = static_cast<ArcId>(i / stream_kinds),
                .kind = static_cast<Stream::Kind>(i % stream_kinds),
                .crossings = std::move(crossings[i])},
               ((trees.size() - 1) / max_queues_per_stream) + 1);
  }
}

// Flows that share a link get equal rates, whatever their lengths. So a stream of many trees is
// split into several queues, and gets a rate in proportion to its trees.
void Timetable::add_stream(const Stream& whole, std::size_t trees_per_queue) {
  const std::optional<int> adapter = overlay->adapter_with_queues(whole.arc);
  const std::size_t queues =
      adapter
          ? std::min(((whole.crossings.size() - 1) / trees_per_queue) + 1, max_queues_per_stream)
          : 1;
  const int adapter_number = overlay->number_of(adapter.value_or(overlay->arcs[whole.arc].adapter));
  const std::size_t first = streams.size();
  for (std::size_t queue = 0; queue < queues; ++queue) {
    for (const Rank end : {overlay->arcs[whole.arc].from, overlay->arcs[whole.arc].to})
      streams_of[end].push_back(static_cast<std::uint32_t>(streams.size()));
    const std::size_t number = (2 * queue) + (whole.kind == Stream::Kind::up ? 1 : 0);
    streams.push_back({whole.arc, whole.kind, adapter_number,
                       adapter ? static_cast<int>(number) : 0, adapter.has_value()});
  }
  for (std::size_t i = 0; const Crossing& crossing : whole.crossings)
    streams[first + (i++ % queues)].crossings.push_back(crossing);
}

}  // namespace tutti::forest
