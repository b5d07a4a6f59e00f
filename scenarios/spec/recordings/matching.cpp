// Goes through the events of all ranks in the order of time, so that it holds only the messages and
// the collectives that were under way at one moment.
#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <queue>
#include <tutti/error.hpp>

#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/recordings/recorded_job.hpp"

namespace tutti::scenarios {
namespace {

using recording::Time;

// The archive has aligned the clocks at the start of the job. This follows their drift from there,
// host by host. A rank that was merely delayed must not move its clock far, so a correction is
// limited to 200 ppm of the time since the last one.
class HostClocks {
 public:
  explicit HostClocks(const RecordedJob& job) {
    std::map<std::string_view, std::size_t> hosts;
    for (Rank rank = 0; rank < job.size(); ++rank) {
      const auto [host, is_new] = hosts.try_emplace(job.definitions.hosts[rank], hosts.size());
      if (is_new) clocks_.push_back({.corrected_at = job.ranks[rank].begin});
      host_of_.push_back(host->second);
    }
  }

  Time to_common(Rank rank, Time own) const { return own + clocks_[host_of_[rank]].offset; }
  Time to_own(Rank rank, Time common) const { return common - clocks_[host_of_[rank]].offset; }

  // Moves the rank's clock towards showing `own` when the other's shows `others`.
  void align(Rank rank, Time own, Rank other, Time others) {
    constexpr Time drift_divisor = 5000;  // 200 ppm
    if (host_of_[rank] == host_of_[other]) return;
    Clock& clock = clocks_[host_of_[rank]];
    const Time most = std::max<Time>(own - clock.corrected_at, 0) / drift_divisor;
    clock.offset += std::clamp(to_common(other, others) - to_common(rank, own), -most, most);
    clock.corrected_at += most * drift_divisor;
  }

 private:
  struct Clock {
    Time offset = 0;
    Time corrected_at = 0;
  };

  std::vector<std::size_t> host_of_;
  std::vector<Clock> clocks_;
};

bool waits_for_all(const Event& event) {
  if (event.collective == Collective::barrier) return true;
  return event.bytes > 0 && !event.is_uneven && !lets_ranks_run_ahead(event.collective);
}

std::string describe_call(const Event& event) {
  return fmt::format("{} of {} bytes{}", name_of(event.function), event.bytes,
                     has_root(event.collective) ? fmt::format(" with root {}", event.peer) : "");
}

class EventMatcher {
 public:
  explicit EventMatcher(RecordedJob& job) : job_(job), events_(job.events), clocks_(job) {}

  void match_all() {
    using Cursor = std::tuple<Time, Rank, EventIndex>;
    std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> cursors;
    const auto enqueue = [&](Rank rank, EventIndex index) {
      if (index < job_.ranks[rank].last)
        cursors.emplace(clocks_.to_common(rank, events_[index].start), rank, index);
    };
    for (Rank rank = 0; rank < job_.size(); ++rank) enqueue(rank, job_.ranks[rank].first);
    while (!cursors.empty()) {
      const auto [time, rank, index] = cursors.top();
      cursors.pop();
      const Event::Kind kind = events_[index].kind;
      if (kind == Event::Kind::send || kind == Event::Kind::recv) add_message({rank, index});
      if (kind == Event::Kind::collective) add_member({rank, index});
      enqueue(rank, index + 1);
    }
    note_unmatched();
  }

 private:
  struct Side {
    Rank rank = -1;
    EventIndex index = 0;
  };

  // The sender, the receiver, the communicator and the tag.
  using Envelope = std::tuple<Rank, Rank, std::uint32_t, std::uint32_t>;

  struct Membership {
    std::size_t position = 0;
    std::uint32_t collectives = 0;  // called so far
  };

  // A collective that only some of its ranks have reached.
  struct Gathering {
    std::vector<Side> members;  // by position in the communicator
    std::size_t arrived = 0;
  };

  Time start_of(Side side) const { return clocks_.to_common(side.rank, events_[side.index].start); }

  Time finish_of(Side side) const {
    const EventIndex wait = events_[side.index].link;
    if (wait == Event::none) return std::numeric_limits<Time>::max();
    return clocks_.to_common(side.rank, events_[wait].end);
  }

  // Notes that `side` could not finish before `other` started.
  void note_wait(Side side, Side other) const {
    if (side.rank == other.rank) return;
    Event& event = events_[side.index];
    event.ready = clocks_.to_own(side.rank, start_of(other));
    event.waited_for = other.rank;
    if (event.link == Event::none) return;
    const Time since = clocks_.to_common(side.rank, events_[event.link].start);
    const Rank origin = origin_of_delay(other, clocks_.to_own(other.rank, since));
    if (origin != side.rank) event.waited_for = origin;
  }

  // A rank that was itself waiting for most of the time from `since` to its call only passed a
  // delay on. Its own waits are matched already, since they ended earlier.
  Rank origin_of_delay(Side late, Time since) const {
    constexpr EventIndex max_events_back = 32;
    const Time arrival = events_[late.index].start;
    const EventIndex first =
        late.index - std::min(max_events_back, late.index - job_.ranks[late.rank].first);
    Time until = arrival;
    Time waiting = 0;
    std::pair<Time, Rank> longest{0, late.rank};
    for (EventIndex index = late.index; index-- > first && events_[index].end > since;) {
      const Event& event = events_[index];
      if (event.kind != Event::Kind::wait && event.link != index) continue;
      const Event& finished = events_[event.link];
      const Time from = std::max(event.start, since);
      const Time length = std::min({finished.ready, event.end, until}) - from;
      if (finished.waited_for < 0 || length <= 0) continue;
      until = from;
      waiting += length;
      longest = std::max(longest, {length, finished.waited_for});
    }
    return 2 * waiting > arrival - since ? longest.second : late.rank;
  }

  void add_message(Side side) {
    const Event& event = events_[side.index];
    const bool sends = event.kind == Event::Kind::send;
    const Rank peer = job_.definitions.members_of(event.communicator)[event.peer];
    const Envelope envelope{sends ? side.rank : peer, sends ? peer : side.rank, event.communicator,
                            event.tag};
    const auto oldest = unmatched_.lower_bound(envelope);
    if (oldest == unmatched_.end() || oldest->first != envelope ||
        events_[oldest->second.index].kind == event.kind) {
      unmatched_.emplace(envelope, side);
      return;
    }
    match(sends ? side : oldest->second, sends ? oldest->second : side);
    unmatched_.erase(oldest);
  }

  void match(Side sender, Side receiver) {
    Event& send = events_[sender.index];
    Event& recv = events_[receiver.index];
    if (recv.bytes < send.bytes) {
      job_.note_defect(fmt::format(
          "the recording does not match up: rank {} sends {} bytes with tag {}, but rank {} "
          "receives {}",
          sender.rank, send.bytes, send.tag, receiver.rank, recv.bytes));
    }
    recv.bytes = send.bytes;
    if (sender.rank != receiver.rank) ++job_.messages;
    // No message arrives before it is sent.
    if (finish_of(receiver) < start_of(sender))
      clocks_.align(receiver.rank, events_[recv.link].end, sender.rank, send.start);
    note_wait(receiver, sender);
    send.was_buffered = finish_of(sender) < start_of(receiver);
    if (!send.was_buffered) note_wait(sender, receiver);
  }

  void add_member(Side side) {
    Event& event = events_[side.index];
    const std::vector<Rank>& ranks = job_.definitions.members_of(event.communicator);
    const auto [known, is_new] = memberships_.try_emplace({event.communicator, side.rank});
    Membership& own = known->second;
    if (is_new) own.position = std::ranges::find(ranks, side.rank) - ranks.begin();
    if (own.position == ranks.size()) {
      return job_.note_defect(fmt::format(
          "the recording does not match up: rank {} calls {} on a communicator that it is not in",
          side.rank, name_of(event.function)));
    }
    event.tag = own.collectives++;
    const auto entry = gatherings_.try_emplace({event.communicator, event.tag}).first;
    Gathering& gathering = entry->second;
    gathering.members.resize(ranks.size());
    gathering.members[own.position] = side;
    if (++gathering.arrived < ranks.size()) return;
    if (agree_on_sizes(gathering.members)) note_waits(gathering.members);
    gatherings_.erase(entry);
  }

  // Gives all members the same size and links them in a ring, or notes a defect and returns false.
  bool agree_on_sizes(std::span<const Side> members) {
    constexpr std::size_t max_noted_shapes = 64;
    const Event first = events_[members.front().index];
    std::uint64_t most = 0;
    std::uint64_t blocks = 0;
    for (const Side member : members) {
      const Event& event = events_[member.index];
      most = std::max(most, event.bytes);
      blocks += event.own_bytes;
      if (event.collective == first.collective && event.peer == first.peer &&
          event.is_uneven == first.is_uneven && event.has_objects == first.has_objects &&
          (event.bytes == first.bytes || event.is_uneven || event.has_objects))
        continue;
      job_.note_defect(fmt::format(
          "the recording does not match up: rank {} calls {} where rank {} calls {}",
          members.front().rank, describe_call(first), member.rank, describe_call(event)));
      return false;
    }
    if (first.has_objects && has_blocks(first.collective))
      most = (most + members.size() - 1) / members.size() * members.size();
    for (std::size_t i = 0; i < members.size(); ++i) {
      Event& event = events_[members[i].index];
      event.next_member = members[(i + 1) % members.size()].index;
      if (event.has_objects) event.bytes = most;
      if (event.is_uneven && event.collective != Collective::alltoall) event.bytes = blocks;
    }
    job_.has_objects = job_.has_objects || first.has_objects;
    const auto size = static_cast<double>(members.size());
    job_.collective_messages += has_root(first.collective) ? size - 1 : size * std::log2(size);
    std::set<RecordedShape>& shapes = job_.shapes[first.function];
    if (shapes.size() < max_noted_shapes && members.size() > 1)
      shapes.insert(job_.shape_of(events_[members.front().index]));
    return true;
  }

  // All ranks leave a small, blocking, synchronising collective at about the same time.
  void follow_drift(std::span<const Side> members) {
    constexpr std::uint64_t max_small_bytes = 1024;
    const Side first = members.front();
    const Event& reference = events_[first.index];
    if (!waits_for_all(reference) || reference.bytes > max_small_bytes ||
        reference.link != first.index)
      return;
    for (const Side member : members) {
      const Event& event = events_[member.index];
      if (event.link == member.index)
        clocks_.align(member.rank, event.end, first.rank, reference.end);
    }
  }

  // Each rank has waited for the last rank that arrived before its own call finished.
  void note_waits(std::span<Side> members) {
    follow_drift(members);
    const Event& first = events_[members.front().index];
    const bool needs_all = waits_for_all(first);
    const bool comes_from_root =
        first.collective == Collective::broadcast || first.collective == Collective::scatter;
    const Side root = members[first.peer];
    const auto start = [this](Side side) { return start_of(side); };
    std::ranges::sort(members, {}, start);
    for (const Side member : members) {
      const auto after = needs_all
                             ? members.end()
                             : std::ranges::upper_bound(members, finish_of(member), {}, start);
      note_wait(member, comes_from_root && start_of(root) > start_of(member) ? root : *(after - 1));
    }
  }

  void note_unmatched() {
    if (!unmatched_.empty()) {
      const auto& [envelope, side] = *unmatched_.begin();
      const auto [from, to, communicator, tag] = envelope;
      job_.note_defect(fmt::format(
          "the recording does not match up: it lacks the {} of a message of {} bytes with tag {} "
          "from rank {} to rank {}",
          events_[side.index].kind == Event::Kind::send ? "receive" : "send",
          events_[side.index].bytes, tag, from, to));
    }
    if (gatherings_.empty()) return;
    const auto& [key, gathering] = *gatherings_.begin();
    const auto absent = std::ranges::find(gathering.members, -1, &Side::rank);
    const Side present = std::ranges::max(gathering.members, {}, &Side::rank);
    job_.note_defect(fmt::format(
        "the recording does not match up: rank {} calls {}, but rank {} has no such call",
        present.rank, describe_call(events_[present.index]),
        job_.definitions.members_of(key.first)[absent - gathering.members.begin()]));
  }

  RecordedJob& job_;
  const EventFile& events_;
  HostClocks clocks_;
  std::multimap<Envelope, Side> unmatched_;  // of one envelope, all are sends or all are receives
  std::map<std::pair<std::uint32_t, Rank>, Membership> memberships_;
  // By communicator and number.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Gathering> gatherings_;
};

}  // namespace

void match_events(RecordedJob& job) { EventMatcher{job}.match_all(); }

}  // namespace tutti::scenarios
