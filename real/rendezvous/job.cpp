#include "real/rendezvous/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "real/net/handshake.hpp"

namespace tutti::real {
namespace {

using Kind = JobEvent::Kind;

constexpr std::size_t max_ranks_listed = 16;

/// The first few, with commas.
std::string listed(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), max_ranks_listed); ++i) {
    text.append(i == 0 ? "" : separator).append(items[i]);
  }
  if (items.size() <= max_ranks_listed) return text;
  return fmt::format("{}{}and {} more", text, separator, items.size() - max_ranks_listed);
}

std::string term(const Job::Member& member, const std::string& name) {
  const auto found = member.join.terms.find(name);
  return found == member.join.terms.end() ? "none" : found->second;
}

}  // namespace

Job::Job(const Join& first, std::function<void(const JobEvent&)> report)
    : id_(first.job),
      timeout_{first.timeout},
      report_(std::move(report)),
      by_rank_(static_cast<std::size_t>(first.size)) {}

const Job::Member* Job::member_at(Rank rank) const {
  return rank >= 0 && rank < std::ssize(by_rank_) ? by_rank_[rank] : nullptr;
}

bool Job::has_left(Rank rank) const { return member_at(rank) != nullptr && member_at(rank)->left; }

bool Job::has_process_of(const PeerInfo& info) const {
  return info.process != 0 && std::ranges::any_of(members_, [&](const Member& member) {
           return member.join.info.process == info.process &&
                  member.join.info.machine == info.machine && member.join.info.host == info.host;
         });
}

std::string Job::refusal(const Join& join) const {
  if (join.size != std::ssize(by_rank_)) {
    return fmt::format("the job has {} ranks, not {}", by_rank_.size(), join.size);
  }
  if (const Member* holder = member_at(join.rank)) {
    return fmt::format("rank {} is taken by a process on {}", join.rank, holder->join.info.host);
  }
  return is_full() ? fmt::format("the job has all its {} ranks", by_rank_.size()) : "";
}

Job::Member& Job::admit(StreamPtr stream, Join join) {
  Member& member = members_.emplace_back(Member{std::move(stream), std::move(join)});
  if (member.join.rank >= 0) by_rank_[member.join.rank] = &member;
  if (is_full()) start();
  return member;
}

void Job::start() {
  // Workers on one host get neighbouring ranks.
  members_.sort(
      [](const Member& a, const Member& b) { return a.join.info.location < b.join.info.location; });
  auto vacant = by_rank_.begin();
  for (Member& member : members_) {
    if (member.join.rank >= 0) continue;
    vacant = std::find(vacant, by_rank_.end(), nullptr);
    *vacant = &member;
    member.join.rank = static_cast<Rank>(vacant - by_rank_.begin());
  }

  const Member& first = *by_rank_.front();
  Roster roster{.session = random_token()};
  for (const Member* member : by_rank_) {
    for (const auto& [name, value] : first.join.terms) {
      if (term(*member, name) == value) continue;
      return fail(member->join.rank,
                  fmt::format("ranks disagree on {}: {} has {}, but {} has {}", name, first.name(),
                              value, member->name(), term(*member, name)));
    }
    roster.peers.push_back(member->join.info);
  }
  started_ = true;
  report_({.kind = Kind::started, .job = id_});
  const SharedBytes encoded = with_length(roster);
  for (const Member* member : by_rank_) {
    send(*member->stream, RankAssignment{member->join.rank});
    member->stream->write(encoded);
  }
}

void Job::handle(Member& member, std::optional<Message> message) {
  if (!member.stream) return;
  const Rank rank = member.join.rank;
  member.silent = {};
  if (!message) {
    member.lost = has_lost_a_rank_ = true;
    member.beat.waits.clear();
    depart(member);
  } else if (auto* beat = std::get_if<Beat>(&*message)) {
    member.beat = std::move(*beat);
    send(*member.stream, Beat{});
    examine_waits(member);
  } else if (const auto* log = std::get_if<Log>(&*message)) {
    report_({.kind = Kind::log, .job = id_, .rank = rank, .text = log->text});
  } else if (const auto* failure = std::get_if<Failure>(&*message)) {
    fail(rank, fmt::format("{} reports: {}", member.name(), failure->reason));
  } else if (const auto* abort = std::get_if<Abort>(&*message)) {
    end(*abort, {Kind::aborted, id_, rank, abort->reason, abort->status});
  } else if (auto* farewell = std::get_if<Leave>(&*message)) {
    member.left = std::move(farewell->linked);
    member.beat = {.recent = std::move(farewell->recent)};
    depart(member);
  } else {
    fail(rank, member.name() + " broke the protocol");
  }
}

void Job::depart(Member& member) {
  std::exchange(member.stream, nullptr)->close();
  if (!started_) fail(member.join.rank, member.name() + " left before the job started");
  for (const Member& other : members_) examine_waits(other);
  if (++departures_ == by_rank_.size() && !over_) {
    over_ = true;
    report_({.kind = Kind::finished, .job = id_});
  }
}

void Job::examine_waits(const Member& member) {
  Beat notice;
  for (const Wait& wait : member.beat.waits) {
    const Member* peer = member_at(wait.peer);
    if (over_ || peer == nullptr) return;
    for (const CallRecord& theirs : peer->beat.recent) {
      if (!theirs.is_same_call(wait.call) || theirs.signature == wait.call.signature) continue;
      return fail(wait.peer, describe_mismatch(member.name(), wait.call.signature, peer->name(),
                                               theirs.signature));
    }
    if (peer->left && (wait.closed || std::ranges::count(*peer->left, member.join.rank) == 0)) {
      fail(wait.peer, fmt::format("{} left the job while {} waits for it in {}", peer->name(),
                                  member.name(), describe(wait.call.signature)));
    }
    if (peer->lost && wait.closed)
      fail(wait.peer, peer->name() + " was lost: its process ended, or its connection broke");
    // Only the member knows whether it has a link on which the lost rank's data may still lie.
    if (peer->lost) notice.lost.push_back(wait.peer);
  }
  if (!notice.lost.empty() && !over_) send(*member.stream, notice);
}

// A rank may wait for a slow one for ever. Only ranks that wait for nobody but each other are lost.
void Job::look_for_deadlock() {
  std::set<Rank> stuck;
  for (const Member& member : members_) {
    if (member.beat.stalled >= timeout_.value && !member.beat.waits.empty()) {
      stuck.insert(member.join.rank);
    }
  }
  const auto may_go_on = [&](Rank rank) {
    return std::ranges::any_of(by_rank_[rank]->beat.waits,
                               [&](const Wait& wait) { return !stuck.contains(wait.peer); });
  };
  while (std::erase_if(stuck, may_go_on) != 0) {
  }
  if (stuck.empty()) return;
  std::vector<std::string> waits;
  for (const Rank rank : stuck) {
    const Wait& wait = by_rank_[rank]->beat.waits.front();
    waits.push_back(fmt::format("{} waits for rank {} in {}", by_rank_[rank]->name(), wait.peer,
                                describe(wait.call.signature)));
  }
  fail(-1, fmt::format("nothing has moved for {}, so a link is cut or calls are made in different "
                       "orders: {}",
                       to_string(timeout_), listed(waits, "; ")));
}

void Job::tick(Seconds passed) {
  age_ += passed;
  if (!started_ && age_ > timeout_) {
    return fail(-1,
                fmt::format("only {} of {} ranks arrived within {}; missing: {}", members_.size(),
                            by_rank_.size(), to_string(timeout_), missing_ranks()));
  }
  for (Member& member : members_) {
    member.silent += passed;
    if (member.stream && member.silent.value > member.join.timeout) {
      return fail(member.join.rank,
                  fmt::format("{} has been silent for {}: it is frozen, or its link is cut",
                              member.name(), to_string(Seconds{member.join.timeout})));
    }
  }
  if (started_) look_for_deadlock();
}

std::string Job::missing_ranks() const {
  std::vector<std::string> missing;
  for (Rank rank = 0; rank < std::ssize(by_rank_); ++rank) {
    if (by_rank_[rank] == nullptr) missing.push_back(fmt::format("rank {}", rank));
  }
  const std::size_t absent = by_rank_.size() - members_.size();
  if (missing.size() == absent) return listed(missing, ", ");
  return fmt::format("{} of the workers", absent);
}

void Job::exited(Rank rank, const std::string& how, bool succeeded) {
  const Member* member = member_at(rank);
  if (member == nullptr) {
    fail(rank, fmt::format("rank {} {} before it joined the job", rank, how));
  } else if (!member->left && !succeeded) {
    fail(rank, fmt::format("{} {}", member->name(), how));
  }
}

void Job::server_exited(const std::string& how) {
  const auto server =
      std::ranges::find_if(members_, [](const Member& member) { return member.join.info.serves; });
  if (server != members_.end())
    fail(server->join.rank,
         fmt::format("{} (which serves the rendezvous) {}", server->name(), how));
}

void Job::fail(Rank culprit, const std::string& reason) {
  if (!over_) end(Failure{reason}, {Kind::failed, id_, culprit, reason});
}

void Job::end(const Message& last_word, const JobEvent& event) {
  over_ = true;
  report_(event);
  for (const Member& member : members_) {
    if (!member.stream) continue;
    send(*member.stream, last_word);
    member.stream->close_after(timeout_);
  }
}

}  // namespace tutti::real
