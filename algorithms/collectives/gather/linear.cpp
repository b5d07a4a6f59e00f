// Linear gather: every rank sends its block straight to the root. No byte travels twice.
//
// Cost: (p-1) α + (p-1)/p nβ, of which the latencies overlap.
// Source: folklore.
#include <tutti/parts/cost.hpp>

namespace tutti {
namespace {

Task run_linear_gather(Channel channel, Arguments arguments) {
  if (channel.rank() != arguments.root) {
    co_await channel.send(arguments.root, arguments.data);
    co_return;
  }
  std::vector<Request> requests;
  for (Rank rank = 0; rank < channel.size(); ++rank) {
    if (rank == arguments.root) continue;
    requests.push_back(channel.recv(rank, arguments.blocks.of(arguments.data, rank)));
  }
  for (const Request& request : requests) co_await request;
}

Cost linear_gather_cost(const Shape& shape, const Choice& /*choice*/) {
  const double others = shape.ranks() - 1;
  return parts::traffic(shape, others, others / shape.ranks());
}

std::optional<Estimate> estimate_gather_linear(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank rank = 1; rank < group.size(); ++rank) flows.push_back({rank, 0});
  };
  return on.burst({list}, parts::block_bytes(on));
}

}  // namespace

namespace catalogue {
Algorithm gather_linear() {
  return with_estimate(estimate_gather_linear,
                       {.collective = Collective::gather,
                        .name = "linear",
                        .run = run_linear_gather,
                        .summary = "every rank sends its block straight to the root",
                        .formula = "(p-1) α + (p-1)/p nβ",
                        .cost = linear_gather_cost,
                        .hints = {.wins_ties = true}});
}
}  // namespace catalogue

}  // namespace tutti
