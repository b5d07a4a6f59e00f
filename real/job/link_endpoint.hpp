// The endpoint of a real job. It works over links of any transport, in any mix.
#pragma once

#include <chrono>

#include "real/job/membership.hpp"
#include "real/job/watchdog.hpp"
#include "real/wire/peers.hpp"

namespace tutti::real {

class LinkEndpoint final : public detail::Endpoint {
 public:
  /// An endpoint serves one view of the job. `shrink` passes the membership on to the next one.
  LinkEndpoint(std::shared_ptr<Membership> membership, View view);
  ~LinkEndpoint() override { leave(); }

  const Roster& roster() const { return membership_.roster(); }

  void post(detail::Operation& operation) override;
  void detach(detail::Operation& operation) noexcept override;
  void progress(bool wait) override;
  bool has_unmatched(Rank from, detail::Tag tag) override;
  void interrupt() override { membership_.ring(); }
  void begin(const detail::Call& call) override;
  void failed(std::string_view reason) noexcept override;
  detail::Survivors shrink() override;
  void log(std::string_view line) override;
  void abort(int status, std::string_view reason) override;

  /// Leaves the job in good order, once what was sent is safe. Later calls fail.
  void leave() noexcept override;
  /// In a forked child, which has neither the sockets nor the thread. Later calls fail.
  void disown() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  Peer& peer_of(Rank rank);
  Peer& meet(Rank rank);
  void begin_slow_path();
  bool await_movement();
  bool poll_links(int times);
  bool spin();
  void yield_core(Clock::time_point now);
  bool sleep_until_moved();
  std::chrono::milliseconds time_to_sleep();
  bool nap(std::chrono::milliseconds longest);
  void read_news();
  void take(Membership::Arrival arrival);
  void linger();
  Leave close_links() noexcept;
  [[noreturn]] void throw_failure(std::string_view reason);

  std::shared_ptr<Membership> shared_membership_;
  Membership& membership_ = *shared_membership_;
  View view_;
  Peers peers_;
  Watchdog watchdog_{membership_, view_, peers_};
  bool crowded_ = false;  ///< ranks outnumber this machine's cores
  bool broken_ = false;   ///< operations were dropped, so links are unusable
  bool has_asked_to_shrink_ = false;
  bool left_ = false;  ///< the rank has left, or the next view's endpoint has taken over
  bool disowned_ = false;
  Clock::time_point yield_again_;
  std::chrono::milliseconds yield_pause_{};
  std::uint64_t short_yields_ = 0;  ///< since the last long one
};

}  // namespace tutti::real
