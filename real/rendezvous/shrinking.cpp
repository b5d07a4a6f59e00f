// How a Job goes on with fewer ranks, and with another rendezvous.
//
// The next view is decided once every member has asked for it or is gone. A rendezvous may end
// when it has told only some ranks. Its successor therefore hears all members first, and gives the
// newest view that any of them has to the rest. So survivors see the same views in the same order.
#include <fmt/core.h>

#include <algorithm>

#include "real/rendezvous/job.hpp"

namespace tutti::real {

Job::Job(Host host, const Roster& roster, const View& view, Seconds timeout, Seconds out_of_touch)
    : host_(std::move(host)),
      timeout_(timeout),
      successor_(roster.rank),
      out_of_touch_(out_of_touch),
      started_(true) {
  for (Rank rank = 0; rank < std::ssize(roster.peers); ++rank) {
    const Join join{.rank = rank, .timeout = timeout.value, .info = roster.peers[rank]};
    by_rank_.push_back(&members_.emplace_back(Member{nullptr, join, Member::State::expected}));
  }
  adopt(view);
}

// The other ranks shrink without this one only after a whole timeout. If this rank was out of touch
// for half of that, one that is found to have ended may have shrunk and finished the job.
bool Job::may_have_missed_a_shrink(Seconds out_of_touch) const {
  return out_of_touch > 0.5 * timeout_;
}

void Job::adopt(const View& view) {
  view_ = view;
  failure_.reset();
  for (Member& member : members_) {
    const Rank rank = member.join.rank;
    if (member.is_in_job() && !view_.holds(rank)) dismiss(member, "the others went on without it");
    if (std::ranges::binary_search(view_.ended, rank)) member.state = Member::State::ended;
  }
}

bool Job::expects(Rank rank) const {
  return member_at(rank) != nullptr && member_at(rank)->state == Member::State::expected;
}

Job::Member* Job::readmit(const StreamPtr& stream, const Rejoin& rejoin) {
  if (over_ || !expects(rejoin.rank) || !rejoin.view.fits(rejoin.rank, std::ssize(by_rank_))) {
    send(*stream, out_of_job("the others went on without it"));
    return nullptr;
  }
  Member& member = *by_rank_[rejoin.rank];
  member.stream = stream;
  member.state = Member::State::present;
  member.silent = {};
  member.epoch = rejoin.view.epoch;
  if (rejoin.view.is_newer_than(view_)) adopt(rejoin.view);
  send(*stream, failure_ ? Message{*failure_} : notice_of_ended_ranks());
  review();
  return &member;
}

void Job::give_up_on(Rank rank, bool has_ended) {
  if (!expects(rank)) return;
  Member& member = *by_rank_[rank];
  has_ended ? note_end(member, out_of_touch_ + member.silent)
            : expel(member, silence_of(member.name(), timeout_));
}

void Job::send_view() {
  SharedBytes encoded;
  for (Member& member : members_) {
    if (member.state != Member::State::present || member.epoch == view_.epoch) continue;
    member.epoch = view_.epoch;
    member.linked.reset();
    member.beat = {};
    if (!encoded) encoded = with_length(view_);
    member.stream->write(encoded);
    if (failure_) send(*member.stream, *failure_);
  }
}

void Job::shrink_if_all_ask() {
  if (std::ranges::count(members_, Member::State::expected, &Member::state) != 0) return;
  send_view();
  View next{.epoch = view_.epoch + 1, .decider = successor_};
  for (const Member* member : by_rank_) {
    if (member->state == Member::State::present && !member->linked) return;
    if (member->state != Member::State::expelled)
      (member->state == Member::State::present ? next.ranks : next.ended)
          .push_back(member->join.rank);
  }
  if (const std::string objection = objection_to(next); !objection.empty()) {
    fail(-1, objection);
    return end(out_of_job(objection));
  }
  adopt(next);
  host_.report({.kind = JobEvent::Kind::shrank,
                .job = id_,
                .text = fmt::format("the job goes on with {} of its {} ranks", next.ranks.size(),
                                    by_rank_.size()),
                .survivors = next.ranks});
  send_view();
}

std::string Job::objection_to(const View& next) const {
  const auto losses = std::ranges::count_if(members_, [](const Member& member) {
    return member.state == Member::State::ended || member.state == Member::State::expelled;
  });
  if (losses > host_.max_losses) {
    return fmt::format(
        "the job has lost {} of its {} ranks, and its launcher allows {}; see --min-ranks of "
        "`tutti launch`",
        losses, by_rank_.size(), host_.max_losses);
  }
  // A launcher's rendezvous is the only one that a job can have. One that a rank serves may have a
  // rival among the ranks that it cannot reach, so it needs a majority over them.
  if (first_server() == nullptr) return "";
  const bool was_suspended = may_have_missed_a_shrink(host_.loop.longest_pause());
  std::vector<Rank> rivals;
  for (const Member* member : by_rank_) {
    if (member->state == Member::State::expelled ||
        (was_suspended && member->state != Member::State::present))
      rivals.push_back(member->join.rank);
  }
  if (next.ranks.size() > rivals.size() ||
      (next.ranks.size() == rivals.size() && next.ranks.front() < rivals.front())) {
    return "";
  }
  return fmt::format(
      "the rendezvous reaches only {} of the job's {} ranks, and {} others may have gone on "
      "without them",
      next.ranks.size(), by_rank_.size(), rivals.size());
}

}  // namespace tutti::real
