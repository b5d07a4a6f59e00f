#include <optional>
#include <tutti/parts/cost.hpp>
#include <tutti/parts/knomial.hpp>

#include "algorithms/runtime/pool.hpp"

namespace tutti::parts {

namespace {

template <bool up, bool blocks>
void list_knomial_tree(const Group& group, Rank root, int radix, std::vector<Flow>& flows) {
  for (std::vector<std::pair<Rank, int>> unseen{{root, 0}}; !unseen.empty();) {
    const auto [rank, reached_in] = unseen.back();
    unseen.pop_back();
    const KnomialNode node{rank, group.size(), root, radix};
    for (int sent = 0; const Subtree& child : node.children) {
      const int round = reached_in + 1 + (sent++ / (radix - 1));
      unseen.emplace_back(child.head, round);
      const double share = blocks ? 1.0 * (child.last - child.first) / group.size() : 1;
      flows.push_back(up ? Flow{child.head, rank, share, -round}
                         : Flow{rank, child.head, share, round});
    }
  }
}

// Keeps a group's last node, because computing it takes a third of a tiny broadcast's time.
class LastNode {
 public:
  explicit LastNode(const Group& group) : ranks_(group.size()) {}

  const KnomialNode& of(Rank rank, Rank root, Rank radix) const {
    if (!node_ || rank != node_->own.head || root != root_ || radix != radix_) {
      node_.emplace(rank, ranks_, root, radix);
      root_ = root;
      radix_ = radix;
    }
    return *node_;
  }

 private:
  Rank ranks_;
  mutable Rank root_ = 0;
  mutable Rank radix_ = 0;
  mutable std::optional<KnomialNode> node_;
};

}  // namespace

KnomialNode::KnomialNode(Rank rank, Rank ranks, Rank root, Rank radix) : own{rank, 0, ranks} {
  Rank head = root;
  // Divides the current run where `start_of` says, and gives the index of this rank's new run.
  const auto divide = [&](Rank runs, auto start_of) {
    const Rank above = head;
    Rank mine = 0;
    for (Rank i = 0; i < runs; ++i) {
      Subtree run{start_of(i), start_of(i), start_of(i + 1)};
      if (run.first <= above && above < run.last) run.head = above;
      if (run.first <= rank && rank < run.last) {
        mine = i;
        head = run.head;
        if (head == rank && above != rank) parent = above, own = run;
      } else if (above == rank) {
        children.push_back(run);
      }
    }
    return mine;
  };

  // A power of the radix of nearly equal runs, each of at most `radix` ranks, divides evenly.
  Rank span = 1;
  while (span <= ranks / radix) span *= radix;
  const Blocks shortest{static_cast<std::size_t>(ranks), span};
  const auto start = [&](Rank run) { return static_cast<Rank>(shortest.offset(run)); };
  Rank first = 0;
  while (span > 1) {
    span /= radix;
    first += span * divide(radix, [&](Rank i) { return start(first + (i * span)); });
  }
  divide(start(first + 1) - start(first), [&](Rank i) { return start(first) + i; });
}

Task knomial_broadcast(NestedChannel channel, Slice data, Rank root, Rank radix) {
  // Another call may replace the node while this one waits.
  const KnomialNode& node = channel.group().cached<LastNode>().of(channel.rank(), root, radix);
  const detail::PooledVector<Subtree> children(node.children.begin(), node.children.end());
  if (node.parent >= 0) co_await channel.recv(node.parent, data);
  detail::PooledVector<Request> sends;
  for (const Subtree& child : children) {
    Request latest = channel.send(child.head, data);
    if (std::ssize(sends) < radix - 2 && &child != &children.back()) {
      sends.push_back(std::move(latest));
      continue;
    }
    for (const Request& send : sends) co_await send;
    co_await latest;
    sends.clear();
  }
}

Task binomial_gather(NestedChannel channel, const KnomialNode* node, Slice held, Blocks blocks) {
  std::vector<Request> receives;
  for (const Subtree& child : node->children) {
    receives.push_back(channel.recv(child.head, blocks_within(*node, held, blocks, child)));
  }
  for (const Request& receive : receives) co_await receive;
  if (node->parent >= 0) co_await channel.send(node->parent, held);
}

Task binomial_scatter(NestedChannel channel, const KnomialNode* node, Slice held, Blocks blocks) {
  if (node->parent >= 0) co_await channel.recv(node->parent, held);
  for (const Subtree& child : node->children) {
    co_await channel.send(child.head, blocks_within(*node, held, blocks, child));
  }
}

Cost binomial_gather_cost(const Shape& shape) {
  double blocks = 0;
  for (Rank rank = 0; rank < shape.ranks(); ++rank) {
    const Subtree own = KnomialNode{rank, shape.ranks(), shape.root}.own;
    if (rank != shape.root) blocks += own.last - own.first;
  }
  return traffic(shape, shape.ranks() - 1, blocks / shape.ranks());
}

Estimate knomial_estimate(const Estimator& on, std::size_t radix) {
  const auto list = reduces(on.shape().collective) ? list_knomial_tree<true, false>
                                                   : list_knomial_tree<false, false>;
  return on.rounds({.argument = static_cast<int>(std::min<std::size_t>(radix, on.ranks() + 1)),
                    .list_from = list},
                   on.bytes(), receipt_of(on));
}

Estimate binomial_blocks_estimate(const Estimator& on, bool up) {
  return on.rounds(
      {.argument = 2,
       .list_from = up ? list_knomial_tree<true, true> : list_knomial_tree<false, true>},
      on.bytes());
}

}  // namespace tutti::parts
