// A rank's line to the rendezvous. The loop's thread keeps it alive while the rank computes.
#pragma once

#include <condition_variable>
#include <mutex>

#include "real/common/settings.hpp"
#include "real/rendezvous/messages.hpp"
#include "real/rendezvous/server.hpp"

namespace tutti::real {

class RendezvousClient {
 public:
  /// `on_failure` runs on the loop's thread, once, when the job fails. `on_loss` runs there when
  /// the process of a rank that this one may wait for has ended.
  RendezvousClient(Loop& loop, Settings settings, std::function<void()> on_failure,
                   std::function<void(Rank)> on_loss);

  /// Keeps calling the rendezvous until the timeout. If nobody answers at an address of its own
  /// host, the rank that may serve it does. Throws CommunicationError, also if an Interruptible
  /// says so.
  void reach();
  /// The two ends of the connection that `reach` made.
  const Address& near_end() const { return *near_end_; }
  const Address& far_end() const { return *far_end_; }

  /// Returns once all ranks have joined. Throws as `reach` does.
  Roster join(PeerInfo info);
  /// These two are known once the roster has come.
  Rank rank() const { return rank_; }
  const std::string& server_name() const { return server_name_; }

  /// Why the job has failed, if it has.
  std::optional<std::string> failure() const;

  /// What the heartbeats say from now on; with `at_once`, the next goes out now.
  void set_status(Beat status, bool at_once);
  void tell(Message message);

  /// Whether the connection has ended. That is no failure if a rank served the rendezvous.
  bool is_gone() const;

  /// Returns once the rendezvous has heard it.
  void leave(Leave leave);
  /// Ends all ranks, this one too.
  [[noreturn]] void abort(int status, std::string_view reason);

 private:
  Handshake call(const Address& address, Seconds limit, std::string& error);
  bool try_at(const std::string& place, std::chrono::duration<double> limit, std::string& error);
  bool start_serving(const std::string& place);
  void handle(std::optional<Message> message);
  void tick(Seconds passed);
  void beat();
  void fail(std::string reason);
  void await_hang_up();

  Loop& loop_;
  const Settings settings_;
  const std::function<void()> on_failure_;
  const std::function<void(Rank)> on_loss_;
  std::shared_ptr<RendezvousServer> served_;
  std::optional<Address> near_end_;
  std::optional<Address> far_end_;

  // The loop's own.
  StreamPtr stream_;
  std::string server_name_;
  Rank rank_ = -1;
  Seconds silent_{};
  Seconds since_beat_{};
  bool leaving_ = false;
  std::optional<Rank> serving_rank_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Roster> roster_;
  std::optional<std::string> failure_;
  Beat status_;
  bool hung_up_ = false;
};

}  // namespace tutti::real
