// A rank's connection to the rendezvous. The loop's thread keeps it alive while the rank computes.
#pragma once

#include <condition_variable>
#include <mutex>

#include "real/rendezvous/contact.hpp"
#include "real/rendezvous/succession.hpp"

namespace tutti::real {

class RendezvousClient {
 public:
  /// These run on the loop's thread.
  struct Callbacks {
    std::function<void()> on_failure;
    /// The process of a rank that this one may wait for has ended.
    std::function<void(Rank)> on_loss;
    /// Connects to a rank's listener, for the succession.
    RollCall::Dial dial;
  };

  RendezvousClient(Loop& loop, const Settings& settings, Callbacks callbacks)
      : loop_(loop), settings_(settings), callbacks_(std::move(callbacks)) {}

  /// As reach_rendezvous.
  const Contact& reach();
  const Contact& contact() const { return *contact_; }

  /// Returns once all ranks have joined. Throws as `reach` does.
  void join(PeerInfo info);
  /// It is fixed once `join` has returned, or a callback has run.
  const Roster& roster() const { return roster_; }
  /// On the loop's thread: see Succession::answer.
  void answer(const StreamPtr& stream) { succession_->answer(stream); }

  /// Of the latest view.
  std::uint32_t epoch() const;
  /// Why the calls of that view fail, if they do.
  std::optional<Failure> failure() const;
  /// False while a successor is sought, and once this rank is out of the job.
  bool is_connected() const;

  /// What the heartbeats say from now on; with `at_once`, the next goes out now.
  void set_status(Heartbeat status, bool at_once);
  void log(std::string_view line);
  /// Fails the other ranks' calls.
  void report_failure(std::string_view reason);

  void ask_to_shrink(Leave links);
  /// Throws CommunicationError if this rank is out of the job, or an Interruptible says so.
  View await_view_after(std::uint32_t epoch);

  /// Returns once the rendezvous has heard it.
  void leave(Leave leave);
  /// Ends all ranks, this one too.
  [[noreturn]] void abort(int status, std::string_view reason);

 private:
  void listen_to(StreamPtr stream);
  void handle(Message message);
  void take_roster(Roster roster);
  void take_view(View view);
  void name_server(Rank rank);
  void lose_server(bool is_silent);
  void rejoin(Rank server, StreamPtr stream);
  void tick(Seconds passed);
  void send_heartbeat();
  void tell(const Message& message);
  void fail(Failure failure);
  /// This rank takes no further part.
  void drop_out(const std::string& reason);
  void hang_up();
  template <class Condition>
  void await(std::string_view function, const Condition& condition);
  void await_hang_up();

  Loop& loop_;
  const Settings& settings_;
  const Callbacks callbacks_;
  std::optional<Contact> contact_;
  Roster roster_{.rank = -1};

  // Only the loop's thread uses these.
  std::string server_name_;
  std::optional<Rank> serving_rank_;
  std::optional<Succession> succession_;
  /// Connections to servers that fell silent. Closing one would tell its server, should it come
  /// back, that this rank has ended.
  std::vector<StreamPtr> deserted_;
  std::optional<Shrink> request_;
  Seconds silent_{};
  Seconds since_beat_{};
  bool leaving_ = false;

  // The loop's thread changes these, but for `status_`, and any thread reads them under the mutex.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  StreamPtr stream_;
  View view_;
  std::optional<Failure> failure_;
  std::optional<std::string> out_because_;
  Heartbeat status_;
};

}  // namespace tutti::real
