#include "real/rendezvous/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "algorithms/base/text.hpp"
#include "real/net/handshake.hpp"

namespace tutti::real {
namespace {

using Kind = JobEvent::Kind;
using State = Job::Member::State;

constexpr std::size_t max_ranks_listed = 16;

std::string listed(std::vector<std::string> items, std::string_view separator) {
  if (const std::size_t count = items.size(); count > max_ranks_listed) {
    items.resize(max_ranks_listed);
    items.push_back(fmt::format("and {} more", count - max_ranks_listed));
  }
  return detail::joined(items, separator);
}

std::string term(const Job::Member& member, const std::string& name) {
  const auto found = member.join.terms.find(name);
  return found == member.join.terms.end() ? "none" : found->second;
}

}  // namespace

Job::Job(Host host, const Join& first)
    : host_(std::move(host)),
      id_(first.job),
      timeout_{first.timeout},
      by_rank_(static_cast<std::size_t>(first.size)),
      view_(View::of_all(first.size)) {}

Job::Member* Job::member_at(Rank rank) const {
  return rank >= 0 && rank < std::ssize(by_rank_) ? by_rank_[rank] : nullptr;
}

bool Job::has_left(Rank rank) const {
  return member_at(rank) != nullptr && member_at(rank)->state == State::left;
}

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
  host_.report({.kind = Kind::started, .job = id_});
  const SharedBytes encoded = with_length(roster);
  for (const Member* member : by_rank_) {
    send(*member->stream, RankAssignment{member->join.rank});
    member->stream->write(encoded);
  }
}

void Job::handle(Member& member, std::optional<Message> message) {
  if (!member.stream) return;
  const Rank rank = member.join.rank;
  if (!message) return lose_connection(member);
  member.silent = {};
  if (auto* beat = std::get_if<Heartbeat>(&*message)) {
    member.beat = std::move(*beat);
    send(*member.stream, Heartbeat{});
    examine_waits(member);
  } else if (const auto* log = std::get_if<Log>(&*message)) {
    host_.report({.kind = Kind::log, .job = id_, .rank = rank, .text = log->text});
  } else if (const auto* failure = std::get_if<Failure>(&*message)) {
    if (failure->epoch == view_.epoch)
      fail(rank, fmt::format("{} reports: {}", member.name(), failure->reason));
  } else if (const auto* abort = std::get_if<Abort>(&*message)) {
    over_ = true;
    host_.report({Kind::aborted, id_, rank, abort->reason, abort->status});
    end(*abort);
  } else if (auto* farewell = std::get_if<Leave>(&*message)) {
    member.close_links(std::move(*farewell));
    depart(member, State::left);
  } else if (auto* shrink = std::get_if<Shrink>(&*message)) {
    if (shrink->epoch != member.epoch) return;
    member.close_links(std::move(shrink->links));
    review();
  } else if (const auto* parting = std::get_if<Parting>(&*message)) {
    expel(member, fmt::format("{} {}", member.name(), parting->reason));
  } else {
    expel(member, member.name() + " broke the protocol");
  }
}

// Where a rank has taken over, the end of the first server is the likeliest first cause.
std::string Job::loss_of(const Member& member) const {
  std::string reason = member.name() + " was lost: its process ended, or its connection broke";
  const Member* server = first_server();
  if (server != nullptr && server != &member && !server->is_in_job() &&
      view_.holds(server->join.rank))
    reason += fmt::format("; {} (which served the rendezvous) is gone too", server->name());
  return reason;
}

const Job::Member* Job::first_server() const {
  const auto server =
      std::ranges::find_if(members_, [](const Member& member) { return member.join.info.serves; });
  return server != members_.end() ? &*server : nullptr;
}

void Job::lose_connection(Member& member) {
  const Problem problem = member.stream->problem();
  if (problem.is_hang_up()) return note_end(member, member.silent);
  expel(member, fmt::format("the connection from {} to the rendezvous broke: {}", member.name(),
                            problem ? problem.text() : "the rank sent an invalid message"));
}

// A process that ends without leaving, as by _exit(), may have sent all that the others need. So
// the job fails only when one of them waits for more.
void Job::note_end(Member& member, Seconds out_of_touch) {
  if (!may_have_missed_a_shrink(out_of_touch)) return depart(member, State::ended);
  expel(member, loss_of(member));
}

void Job::depart(Member& member, State state) {
  member.state = state;
  member.beat.waits.clear();
  has_had_trouble_ = has_had_trouble_ || state != State::left;
  if (const StreamPtr stream = std::exchange(member.stream, nullptr)) stream->close();
  if (!started_) fail(member.join.rank, member.name() + " left before the job started");
  // Ranks without a link to it would otherwise learn this only at their next check-up. All ranks of
  // a job may end like this, so there is at most one such notice a tick.
  if (state == State::ended && is_running() && !std::exchange(has_sent_notice_, true))
    tell_all(notice_of_ended_ranks());
  review();
}

Heartbeat Job::notice_of_ended_ranks() const {
  Heartbeat notice;
  std::ranges::copy_if(view_.ranks, std::back_inserter(notice.lost),
                       [this](Rank rank) { return by_rank_[rank]->state == State::ended; });
  return notice;
}

void Job::expel(Member& member, const std::string& reason) {
  dismiss(member, reason);
  if (!started_ || view_.holds(member.join.rank)) fail(member.join.rank, reason);
  review();
}

void Job::dismiss(Member& member, const std::string& reason) {
  member.state = State::expelled;
  member.beat.waits.clear();
  has_had_trouble_ = true;
  // The rank reads this when it wakes up. It then closes the connection.
  if (const StreamPtr stream = std::exchange(member.stream, nullptr)) {
    send(*stream, out_of_job(reason));
    stream->close_after(timeout_);
  }
  host_.report({Kind::expelled, id_, member.join.rank});
}

void Job::review() {
  if (!started_ || over_) return;
  for (const Member& member : members_) examine_waits(member);
  if (std::ranges::any_of(members_, &Member::is_in_job)) return shrink_if_all_ask();
  over_ = true;
  if (!failure_) host_.report({.kind = Kind::finished, .job = id_});
}

void Job::examine_waits(const Member& member) {
  Heartbeat notice;
  for (const Wait& wait : member.beat.waits) {
    const Member* peer = member_at(wait.peer);
    if (!is_running() || peer == nullptr) return;
    for (const CallRecord& theirs : peer->beat.recent) {
      if (!theirs.is_same_call(wait.call) || theirs.signature == wait.call.signature) continue;
      return fail(wait.peer, describe_mismatch(member.name(), wait.call.signature, peer->name(),
                                               theirs.signature));
    }
    if (peer->linked && (peer->epoch == member.epoch || peer->state == State::left) &&
        (wait.closed || std::ranges::count(*peer->linked, member.join.rank) == 0)) {
      fail(wait.peer, fmt::format("{} {} while {} waits for it in {}", peer->name(),
                                  peer->state == State::left ? "left the job" : "called shrink()",
                                  member.name(), describe(wait.call.signature)));
    }
    if (peer->state == State::expelled || (peer->state == State::ended && wait.closed))
      fail(wait.peer, loss_of(*peer));
    // Only the member knows whether it has a link on which the lost rank's data may still lie.
    if (peer->state == State::ended) notice.lost.push_back(wait.peer);
  }
  if (!notice.lost.empty() && is_running()) send(*member.stream, notice);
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
  has_sent_notice_ = false;
  if (!started_ && age_ > timeout_) {
    return fail(-1,
                fmt::format("only {} of {} ranks arrived within {}; missing: {}", members_.size(),
                            by_rank_.size(), to_string(timeout_), missing_ranks()));
  }
  std::optional<std::pair<Rank, std::string>> first_silent;
  for (Member& member : members_) {
    member.silent += passed;
    if (over_ || !member.is_in_job() || member.silent.value <= member.join.timeout) continue;
    std::string reason = silence_of(member.name(), Seconds{member.join.timeout});
    dismiss(member, reason);
    if (!first_silent) first_silent.emplace(member.join.rank, std::move(reason));
  }
  if (first_silent) {
    fail(first_silent->first, first_silent->second);
    review();
  }
  if (is_running()) look_for_deadlock();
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
  Member* member = member_at(rank);
  if (member == nullptr) {
    fail(rank, fmt::format("rank {} {} before it joined the job", rank, how));
  } else if (member->state != State::left && !succeeded) {
    expel(*member, fmt::format("{} {}", member->name(), how));
  }
}

void Job::server_exited(const std::string& how) {
  if (const Member* server = first_server())
    fail(server->join.rank,
         fmt::format("{} (which serves the rendezvous) {}", server->name(), how));
}

void Job::fail(Rank culprit, const std::string& reason) {
  if (over_ || failure_) return;
  has_had_trouble_ = true;
  failure_ = {.reason = reason, .epoch = view_.epoch};
  std::ranges::copy_if(view_.ranks, std::back_inserter(failure_->lost),
                       [this](Rank rank) { return started_ && !by_rank_[rank]->is_in_job(); });
  host_.report({Kind::failed, id_, culprit, reason});
  started_ ? tell_all(*failure_) : end(*failure_);
}

void Job::tell_all(const Message& message) {
  const SharedBytes encoded = with_length(message);
  for (const Member& member : members_) {
    if (member.stream) member.stream->write(encoded);
  }
}

void Job::end(const Message& last_word) {
  over_ = true;
  tell_all(last_word);
  for (const Member& member : members_) {
    if (member.stream) member.stream->close_after(timeout_);
  }
}

}  // namespace tutti::real
