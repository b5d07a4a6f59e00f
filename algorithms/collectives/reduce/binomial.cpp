// Binomial reduce: in each round, half of the ranks that are left send their partial results to the
// other half.
//
// Cost: ⌈log₂p⌉ (α + nβ). Keeps rank order, and for every root gives the same bits as allreduce by
// recursive doubling.
// Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
// MPICH", IJHPCA 2005.
#include <tutti/parts/cost.hpp>
#include <tutti/parts/knomial.hpp>

namespace tutti {
namespace {

Task run_binomial_reduce(Channel channel, Arguments arguments) {
  const Rank rank = channel.rank();
  const parts::KnomialNode node{rank, channel.size(), arguments.root};
  Slice partial = arguments.data;
  Scratch scratch;
  auto child = node.children.rbegin();
  // Below the root the input is read-only, so the first sum goes to scratch.
  if (rank != arguments.root && !node.children.empty()) {
    scratch = channel.scratch(partial.count);
    partial = scratch;
    co_await channel.recv(child->head, partial);
    co_await channel.combine(partial, arguments.data, partial);
    ++child;
  }
  for (; child != node.children.rend(); ++child) {
    const Order order = child->head < rank ? Order::incoming_first : Order::local_first;
    co_await channel.recv_combine(child->head, partial, order);
  }
  if (rank != arguments.root) co_await channel.send(node.parent, partial);
}

Cost binomial_reduce_cost(const Shape& shape, const Choice& /*choice*/) {
  return parts::traffic(shape, shape.ranks() - 1, shape.ranks() - 1);
}

std::optional<Estimate> estimate_reduce_binomial(const Estimator& on, const Choice& /*choice*/) {
  return parts::knomial_estimate(on, 2);
}

}  // namespace

namespace catalogue {
Algorithm reduce_binomial() {
  return {.collective = Collective::reduce,
          .name = "binomial",
          .run = run_binomial_reduce,
          .summary = "the ranks that hold partial results halve in each round",
          .traits = {.keeps_order = true, .reproducible = true},
          .formula = "⌈log₂p⌉ (α + nβ)",
          .cost = binomial_reduce_cost,
          .estimate = estimate_reduce_binomial,
          .hints = {.wins_ties = true, .pairs_like_doubling = true},
          .open_mpi = {.name = "binomial",
                       .number = 5,
                       .hazard = OpenMpiAlgorithm::Hazard::non_commutative_operators}};
}
}  // namespace catalogue

}  // namespace tutti
