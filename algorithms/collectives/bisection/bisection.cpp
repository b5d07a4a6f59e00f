#include "algorithms/collectives/bisection/bisection.hpp"

#include <fmt/core.h>

#include <array>
#include <tutti/concurrency.hpp>
#include <tutti/error.hpp>

#include "algorithms/base/random.hpp"

namespace tutti::bisection {
namespace {

// Two messages are under way at a time, so that a link does not idle between them.
template <class Post>
Task stream(Channel channel, std::size_t reps, Post post, Seconds* elapsed) {
  const Seconds start = channel.now();
  Request previous;
  for (std::size_t rep = 0; rep < reps; ++rep) {
    Request next = post(rep);
    co_await previous;
    previous = std::move(next);
  }
  co_await previous;
  if (elapsed != nullptr) *elapsed = channel.now() - start;
}

}  // namespace

std::vector<Flow> flows_of(TrafficPattern pattern, Rank ranks, std::uint64_t seed,
                           std::size_t round) {
  if (ranks < 2) throw InputError("bisection bandwidth needs at least 2 ranks");
  std::vector<Flow> flows;
  if (pattern.kind == TrafficPattern::Kind::stride) {
    const Rank stride = pattern.stride % ranks;
    if (stride == 0) {
      throw InputError(fmt::format("with {} on {} ranks, every rank would send to itself",
                                   to_string(pattern), ranks));
    }
    for (Rank rank = 0; rank < ranks; ++rank) flows.push_back({rank, (rank + stride) % ranks});
    return flows;
  }
  const std::vector<Rank> order = detail::shuffled<Rank>(ranks, seed, round);
  for (Rank i = 0; i + 1 < ranks; i += 2) {
    flows.push_back({order[i], order[i + 1]});
    if (pattern.kind == TrafficPattern::Kind::two_way) flows.push_back({order[i + 1], order[i]});
  }
  return flows;
}

std::vector<Partners> partners_of(const std::vector<Flow>& flows, Rank ranks) {
  std::vector<Partners> partners(ranks);
  for (const Flow& flow : flows) {
    partners[flow.from].to = flow.to;
    partners[flow.to].from = flow.from;
  }
  return partners;
}

Task time_round(Channel channel, Slice data, Partners partners, std::size_t reps,
                Seconds* incoming) {
  const Slice outgoing = data.part(0, 2);
  // Receives that overlap in time must not share a buffer.
  const Scratch spare = channel.scratch(reps > 1 && partners.from >= 0 ? outgoing.count : 0);
  const std::array<Slice, 2> receive_buffer{data.part(1, 2), spare};
  const auto send = [&](std::size_t) { return channel.send(partners.to, outgoing); };
  const auto receive = [&](std::size_t rep) {
    return channel.recv(partners.from, receive_buffer[(reps - 1 - rep) % 2]);
  };
  // The directions use different queues of the same lane, so they need no lanes of their own.
  co_await when_all(channel, 2, [&](Channel /*lane*/, std::size_t direction) {
    if (direction == 0)
      return partners.from < 0 ? Task{} : stream(channel, reps, receive, incoming);
    return partners.to < 0 ? Task{} : stream(channel, reps, send, nullptr);
  });
}

}  // namespace tutti::bisection
