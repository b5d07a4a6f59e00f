#include "algorithms/collectives/parts/linear.hpp"

namespace tutti::parts {
namespace {

Channel on_rail_of(Channel channel, Rank rank, bool on_own_rail) {
  return on_own_rail ? channel.via(channel.geometry().positions[rank].rail) : channel;
}

}  // namespace

Task straight_to_root(Channel channel, Arguments arguments, bool on_own_rail) {
  if (channel.rank() != arguments.root) {
    co_await on_rail_of(channel, channel.rank(), on_own_rail).send(arguments.root, arguments.data);
    co_return;
  }
  std::vector<Request> requests;
  for (Rank rank = 0; rank < channel.size(); ++rank) {
    if (rank == arguments.root) continue;
    requests.push_back(channel.recv(rank, arguments.blocks.of(arguments.data, rank)));
  }
  for (const Request& request : requests) co_await request;
}

Task straight_from_root(Channel channel, Arguments arguments, bool on_own_rail) {
  if (channel.rank() != arguments.root) {
    co_await channel.recv(arguments.root, arguments.data);
    co_return;
  }
  std::vector<Request> requests;
  for (Rank rank = 0; rank < channel.size(); ++rank) {
    if (rank == arguments.root) continue;
    requests.push_back(on_rail_of(channel, rank, on_own_rail)
                           .send(rank, arguments.blocks.of(arguments.data, rank)));
  }
  for (const Request& request : requests) co_await request;
}

Cost linear_cost(const Shape& shape, const Choice& /*choice*/) {
  const double others = shape.ranks() - 1;
  return traffic(shape, others, others / shape.ranks());
}

std::optional<Estimate> estimate_linear(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank rank = 1; rank < group.size(); ++rank) flows.push_back({0, rank});
  };
  return on.burst({.list = list, .backwards = on.shape().collective == Collective::gather},
                  block_bytes(on));
}

std::optional<Estimate> estimate_linear_on_rails(const Estimator& on, const Choice& /*choice*/) {
  if (on.group().geometry().positions[0].adapters == 1) return std::nullopt;
  const auto list = [](const Group& group, Rank root, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank rank = 0; rank < group.size(); ++rank)
      flows.push_back({.from = root, .to = rank, .adapter = group.geometry().positions[rank].rail});
  };
  return on.burst({.list_from = list, .backwards = on.shape().collective == Collective::gather},
                  block_bytes(on));
}

}  // namespace tutti::parts
