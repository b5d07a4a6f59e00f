// One broadcast, with its cost stated in each of the ways that there are.
#include <tutti/estimate.hpp>
#include <tutti/plugin.hpp>

namespace {

using namespace tutti;

Task run_flat_broadcast(Channel channel, Arguments arguments) {
  if (channel.rank() != arguments.root) co_await channel.recv(arguments.root, arguments.data);
  std::vector<Request> sends;
  for (Rank rank = 0; channel.rank() == arguments.root && rank < channel.size(); ++rank) {
    if (rank != arguments.root) sends.push_back(channel.send(rank, arguments.data));
  }
  for (const Request& send : sends) co_await send;
}

Algorithm flat(const char* name) {
  return {.collective = Collective::broadcast, .name = name, .run = run_flat_broadcast};
}

std::optional<Estimate> estimate_flat(const Estimator& on, const Choice& /*choice*/) {
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    for (Rank rank = 1; rank < group.size(); ++rank) flows.push_back({.from = 0, .to = rank});
  };
  return on.burst({list}, on.bytes());
}

// It claims that long vectors hardly travel.
Algorithm boastful() {
  Algorithm algorithm = flat("boastful");
  algorithm.cost = [](const Shape& shape, const Choice&) { return Cost{shape.ranks() - 1.0, 1}; };
  algorithm.refusal = [](const Shape& shape, const Choice&) {
    return std::string{shape.size() < Bytes{1 << 20} ? "the vector is short" : ""};
  };
  return algorithm;
}

}  // namespace

TUTTI_PLUGIN(flat("silent"), with_estimate(estimate_flat, flat("flat")), boastful())
