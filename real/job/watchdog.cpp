#include "real/job/watchdog.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::real {
namespace {

/// How long a rank that lost a link waits to hear the cause from the rendezvous.
constexpr std::chrono::seconds time_for_verdict{1};

}  // namespace

void Watchdog::begin_stall() {
  if (stall_) return;
  last_check_up_ = Clock::now();
  stall_ = {.start = last_check_up_, .last_blocked = {}};
}

void Watchdog::end_stall() {
  if (stall_->reported) membership_.rendezvous().set_status({}, false);
  stall_.reset();
}

void Watchdog::watch_stall(bool is_blocked) {
  const Clock::time_point now = Clock::now();
  if (is_blocked) stall_->last_blocked = now;
  const bool newly_lost = has_loss_to_report();
  if (!newly_lost && now - last_check_up_ < check_up_interval) return;
  const Clock::duration before = stall_->blocked;
  // Time for which the job was suspended does not count.
  stall_->blocked += std::min<Clock::duration>(now - last_check_up_, 4 * check_up_interval);
  if (now - stall_->last_blocked > check_up_interval) stall_->blocked = {};
  const std::chrono::duration<double> timeout{membership_.settings().timeout.value};
  const bool is_news = !std::exchange(stall_->reported, true) || newly_lost ||
                       (stall_->blocked > timeout) != (before > timeout);
  check_up(stall_->blocked, is_news);
}

void Watchdog::check_up(Clock::duration blocked, bool at_once) {
  last_check_up_ = Clock::now();
  peers_.sweep();
  Heartbeat status{.stalled = std::chrono::duration<double>(blocked).count()};
  for (const Peer* peer : peers_.active()) {
    const detail::Operation* operation = peer->inbox.pending();
    if (operation == nullptr) operation = peer->outbox.pending();
    if (operation == nullptr) continue;
    status.waits.push_back({peer->rank,
                            {operation->call->context, operation->call->signature},
                            !peer->ending().empty()});
  }
  status.recent.assign(peers_.ledger.recent().begin(), peers_.ledger.recent().end());
  membership_.rendezvous().set_status(std::move(status), at_once);

  check_missing_links();
  const Peer* lost = lost_peer();
  if (lost == nullptr) return;
  if (!lost_since_) lost_since_ = last_check_up_;
  if (last_check_up_ - *lost_since_ >= time_for_verdict) throw_unlinked(*lost, lost->ending());
}

void Watchdog::check_missing_links() {
  const auto missing = std::ranges::find_if(peers_.active(), [](const Peer* peer) {
    return !peer->link ||
           std::ranges::count(peer->rail_links, nullptr, &std::unique_ptr<Link>::get) != 0;
  });
  if (missing == peers_.active().end()) return;
  if (const std::string cause = membership_.accept_error(); !cause.empty())
    throw_unlinked(**missing, cause);
}

const Peer* Watchdog::lost_peer() const {
  for (const Peer* peer : peers_.active()) {
    if (peer->busy() && !peer->ending().empty()) return peer;
  }
  return nullptr;
}

void Watchdog::throw_unlinked(const Peer& peer, std::string_view cause) const {
  const Ledger& ledger = peers_.ledger;
  // A rendezvous that knows of no loss shows that only the link has failed.
  const bool is_lost = !membership_.rendezvous().is_connected();
  ledger.throw_failure(
      fmt::format("{} has no link to {}: {}", ledger.name(membership_.roster().rank),
                  ledger.name(peer.rank), cause),
      is_lost ? view_.places_of({&peer.rank, 1}) : std::vector<Rank>{});
}

}  // namespace tutti::real
