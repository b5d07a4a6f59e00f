// Linear scatter: the root sends every rank its block. No byte travels twice.
//
// Cost: (p-1) α + (p-1)/p nβ, of which the latencies overlap.
// Source: folklore.
#include <tutti/parts/cost.hpp>

namespace tutti {
namespace {

Task run_linear_scatter(Channel channel, Arguments arguments) {
  if (channel.rank() != arguments.root) {
    co_await channel.recv(arguments.root, arguments.data);
    co_return;
  }
  std::vector<Request> requests;
  for (Rank rank = 0; rank < channel.size(); ++rank) {
    if (rank == arguments.root) continue;
    requests.push_back(channel.send(rank, arguments.blocks.of(arguments.data, rank)));
  }
  for (const Request& request : requests) co_await request;
}

Cost linear_scatter_cost(const Shape& shape, const Choice& /*choice*/) {
  const double others = shape.ranks() - 1;
  return parts::traffic(shape, others, others / shape.ranks());
}

std::optional<Estimate> estimate_scatter_linear(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank rank = 1; rank < group.size(); ++rank) flows.push_back({0, rank});
  };
  return on.burst({list}, parts::block_bytes(on));
}

}  // namespace

namespace catalogue {
Algorithm scatter_linear() {
  return with_estimate(estimate_scatter_linear, {.collective = Collective::scatter,
                                                 .name = "linear",
                                                 .run = run_linear_scatter,
                                                 .summary = "the root sends every rank its block",
                                                 .formula = "(p-1) α + (p-1)/p nβ",
                                                 .cost = linear_scatter_cost,
                                                 .hints = {.wins_ties = true}});
}
}  // namespace catalogue

}  // namespace tutti
