// Watches a rank whose messages do not move. It tells the rendezvous whom the rank waits for, and
// fails the call if a link is lost and the rendezvous names no cause.
#pragma once

#include <chrono>
#include <optional>

#include "real/job/membership.hpp"
#include "real/wire/peers.hpp"

namespace tutti::real {

class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;

  /// How often a waiting rank says what it waits for.
  static constexpr std::chrono::milliseconds check_up_interval{250};

  Watchdog(Membership& membership, const View& view, Peers& peers)
      : membership_(membership), view_(view), peers_(peers) {}

  /// A stall is a wait in which nothing has moved. It may span several calls of Endpoint::progress.
  bool is_stalled() const { return stall_.has_value(); }
  Clock::duration stalled_for() const {
    return stall_ ? Clock::now() - stall_->start : Clock::duration{};
  }
  /// Does nothing during a stall.
  void begin_stall();
  void end_stall();

  /// Whether a link with pending operations has ended, and the rendezvous has not yet been told.
  bool has_loss_to_report() const { return !lost_since_ && lost_peer() != nullptr; }

  /// Follows each sleep in a stall. `is_blocked` is as WaitTerms::stalls. Throws
  /// CommunicationError.
  void watch_stall(bool is_blocked);

  /// For a rank that polls, and so has no stalls. Throws CommunicationError.
  void check_up() { check_up({}, false); }
  bool is_check_up_due() const { return Clock::now() - last_check_up_ > check_up_interval; }

 private:
  struct Stall {
    Clock::time_point start;
    Clock::time_point last_blocked;  ///< when the rank last could do nothing else
    Clock::duration blocked{};       ///< for how long it has been blocked without a break
    bool reported = false;
  };

  void check_up(Clock::duration blocked, bool at_once);
  void check_missing_links();
  const Peer* lost_peer() const;
  [[noreturn]] void throw_unlinked(const Peer& peer, std::string_view cause) const;

  Membership& membership_;
  const View& view_;
  Peers& peers_;
  Clock::time_point last_check_up_ = Clock::now();
  std::optional<Stall> stall_;
  std::optional<Clock::time_point> lost_since_;
};

}  // namespace tutti::real
