// Two-shot allreduce, the algorithm of docs/tutorial.md. Each rank owns one piece of the vector.
// First everyone sends each piece to its owner, who combines them; then the owners send them back.
//
// Cost: 2α + 2(p-1)/p nβ, in 2p(p-1) messages. Operands are reordered.
#include <tutti/plugin.hpp>

using tutti::Channel;
using tutti::Rank;
using tutti::Request;
using tutti::Slice;
using tutti::Task;

namespace {

#ifdef DRAFT
// The tutorial's bug.
Slice piece(Slice data, Rank owner, Rank ranks) {
  const std::size_t length = data.count / ranks;
  return data.sub(owner * length, length);
}
#else
Slice piece(Slice data, Rank owner, Rank ranks) { return data.part(owner, ranks); }
#endif

Task run(Channel channel, tutti::Arguments arguments) {
  const Rank rank = channel.rank();
  const Rank ranks = channel.size();
  const Slice mine = piece(arguments.data, rank, ranks);
  std::vector<Request> requests;

  for (Rank peer = 0; peer < ranks; ++peer) {
    if (peer != rank) requests.push_back(channel.send(peer, piece(arguments.data, peer, ranks)));
  }
  for (Rank peer = 0; peer < ranks; ++peer) {
    if (peer != rank) co_await channel.recv_combine(peer, mine, tutti::Order::local_first);
  }
  for (const Request& request : requests) co_await request;

  requests.clear();
  for (Rank peer = 0; peer < ranks; ++peer) {
    if (peer == rank) continue;
    requests.push_back(channel.send(peer, mine));
    requests.push_back(channel.recv(peer, piece(arguments.data, peer, ranks)));
  }
  for (const Request& request : requests) co_await request;
}

}  // namespace

tutti::Algorithm two_shot() {
  return {.collective = tutti::Collective::allreduce,
          .name = "two-shot",
          .run = run,
          .summary = "each piece goes straight to its owner, and straight back",
          .formula = "2α + 2(p-1)/p nβ"};
}

TUTTI_PLUGIN(two_shot())
