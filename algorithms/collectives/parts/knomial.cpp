#include "algorithms/collectives/parts/knomial.hpp"

#include "algorithms/collectives/parts/cost.hpp"

namespace tutti::parts {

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

Task knomial_broadcast(Channel channel, Slice data, Rank root, Rank radix) {
  const KnomialNode node{channel.rank(), channel.size(), root, radix};
  if (node.parent >= 0) co_await channel.recv(node.parent, data);
  // One generation at a time, so that large subtrees need not share the link with small ones.
  std::vector<Request> sends;
  for (const Subtree& child : node.children) {
    sends.push_back(channel.send(child.head, data));
    if (std::ssize(sends) < radix - 1 && &child != &node.children.back()) continue;
    for (const Request& send : sends) co_await send;
    sends.clear();
  }
}

Task binomial_gather(Channel channel, const KnomialNode* node, Slice held, Blocks blocks) {
  std::vector<Request> receives;
  for (const Subtree& child : node->children) {
    receives.push_back(channel.recv(child.head, blocks_within(*node, held, blocks, child)));
  }
  for (const Request& receive : receives) co_await receive;
  if (node->parent >= 0) co_await channel.send(node->parent, held);
}

Task binomial_scatter(Channel channel, const KnomialNode* node, Slice held, Blocks blocks) {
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

}  // namespace tutti::parts
