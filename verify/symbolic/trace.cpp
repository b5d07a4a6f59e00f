#include "verify/symbolic/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::verify {

namespace {

void learn(std::vector<Moment>& known, const std::vector<Moment>& news) {
  for (const Moment moment : news) {
    const auto place = std::ranges::lower_bound(known, moment.strand, {}, &Moment::strand);
    if (place == known.end() || place->strand != moment.strand) {
      known.insert(place, moment);
    } else {
      place->time = std::max(place->time, moment.time);
    }
  }
}

}  // namespace

Trace::Trace(Rank ranks) : ranks_(ranks) {
  for (Rank rank = 0; rank < ranks; ++rank) strands.push_back({rank});
}

StrandId Trace::fork(StrandId parent) {
  strands.push_back(
      {.rank = strands[parent].rank, .forked = tick(parent), .known = strands[parent].known});
  return static_cast<StrandId>(strands.size() - 1);
}

void Trace::join(StrandId child) {
  const StrandId parent = strands[child].forked.strand;
  strands[child].joined = tick(parent);
  learn(strands[parent].known, strands[child].known);
}

std::uint32_t Trace::set_event(StrandId strand) {
  Signal& signal = signals.emplace_back(Signal{tick(strand), strands[strand].known});
  learn(signal.known, {signal.set});
  return static_cast<std::uint32_t>(signals.size() - 1);
}

void Trace::see_event(std::uint32_t id, StrandId strand) {
  signals[id].seen.push_back(tick(strand));
  learn(strands[strand].known, signals[id].known);
}

// Strands form a tree. What a joined one did counts as done by its parent at the join, and a strand
// knows what its ancestors did before they forked towards it.
bool Trace::precedes(Moment moment, Moment other) const {
  for (; moment; moment = strands[moment.strand].joined) {
    for (Moment known = other; known; known = strands[known.strand].forked) {
      if (known.strand == moment.strand) return moment.time <= known.time;
    }
  }
  return false;
}

bool Trace::is_before(Moment moment, StrandId strand) const {
  return precedes(moment, {strand, clock_}) ||
         std::ranges::any_of(strands[strand].known,
                             [&](Moment known) { return precedes(moment, known); });
}

std::string Trace::action_of(EntryId id) const {
  using enum detail::Operation::Kind;
  const TraceEntry& entry = entries[id];
  const std::string slice = entry.count == 0 ? "nothing"
                                             : fmt::format("{}[{},{})", entry.buffer, entry.offset,
                                                           entry.offset + entry.count);
  const std::string peer = entry.lane == 0
                               ? fmt::format("rank {}", entry.peer)
                               : fmt::format("rank {} on lane {}", entry.peer, entry.lane);
  switch (entry.kind) {
    case send: return fmt::format("send {} to {}", slice, peer);
    case send_word: return fmt::format("send_word to {}", peer);
    case recv: return fmt::format("recv {} from {}", slice, peer);
    case recv_word: return fmt::format("recv_word from {}", peer);
    case recv_combine: return fmt::format("recv_combine {} from {}", slice, peer);
    case copy: return fmt::format("copy into {}", slice);
    case combine: break;
  }
  return fmt::format("combine into {}", slice);
}

std::string Trace::site_of(EntryId id) const {
  return detail::place_of(*entries[id].origin, entries[id].site);
}

}  // namespace tutti::verify
