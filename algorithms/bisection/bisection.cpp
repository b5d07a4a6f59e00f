#include "algorithms/bisection/bisection.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <tutti/concurrency.hpp>
#include <tutti/error.hpp>

#include "algorithms/support/random.hpp"
#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"

namespace tutti::bisection {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({"two-way", "one-way", "stride"});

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

Pattern parse_pattern(std::string_view text) {
  const std::vector<std::string_view> parts = detail::split(text, ':');
  const auto kind =
      static_cast<Pattern::Kind>(detail::index_of_name("pattern", parts[0], kind_names));
  if (parts.size() != (kind == Pattern::Kind::stride ? 2U : 1U)) {
    throw InputError(fmt::format("pattern '{}': write two-way, one-way or stride:N", text));
  }
  if (kind != Pattern::Kind::stride) return {kind};
  const std::uint64_t stride = detail::parse_count(parts[1]);
  if (stride > std::numeric_limits<Rank>::max()) {
    throw InputError(fmt::format("pattern '{}': the stride is too large", text));
  }
  return {kind, static_cast<Rank>(stride)};
}

std::string to_string(Pattern pattern) {
  if (pattern.kind == Pattern::Kind::stride) return fmt::format("stride:{}", pattern.stride);
  return std::string{kind_names[static_cast<std::size_t>(pattern.kind)]};
}

std::vector<Flow> flows_of(Pattern pattern, Rank ranks, std::uint64_t seed, std::size_t round) {
  if (ranks < 2) throw InputError("bisection bandwidth needs at least 2 ranks");
  std::vector<Flow> flows;
  if (pattern.kind == Pattern::Kind::stride) {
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
    if (pattern.kind == Pattern::Kind::two_way) flows.push_back({order[i + 1], order[i]});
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
  const std::array<Slice, 2> landing{data.part(1, 2), spare};
  const auto send = [&](std::size_t) { return channel.send(partners.to, outgoing); };
  const auto receive = [&](std::size_t rep) {
    return channel.recv(partners.from, landing[(reps - 1 - rep) % 2]);
  };
  // The directions use different queues of the same lane, so they need no lanes of their own.
  co_await when_all(channel, 2, [&](Channel /*lane*/, std::size_t direction) {
    if (direction == 0)
      return partners.from < 0 ? Task{} : stream(channel, reps, receive, incoming);
    return partners.to < 0 ? Task{} : stream(channel, reps, send, nullptr);
  });
}

}  // namespace tutti::bisection
