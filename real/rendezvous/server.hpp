// Where ranks meet, and what watches over them afterwards.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <tutti/slice.hpp>

#include "real/net/handshake.hpp"

namespace tutti::real {

/// Something that happened in a job.
struct JobEvent {
  enum class Kind : std::uint8_t {
    started,   ///< all ranks have met
    log,       ///< `rank` sent the line `text`
    refused,   ///< a newcomer was turned away because of `text`
    failed,    ///< the ranks were told that their calls fail because of `text`
    aborted,   ///< `rank` ended the job with `status`, and the ranks were told to exit with it
    expelled,  ///< `rank` is out of the job, although its process may still run
    shrank,    ///< the job goes on with the `survivors`, which `text` counts
    finished,  ///< all ranks have ended, and none waited for another in vain
  };

  Kind kind = Kind::log;
  std::string job{};
  Rank rank = -1;
  std::string text{};
  int status = 0;
  std::vector<Rank> survivors{};
};

struct ServerOptions {
  /// `host:port`. Port 0 takes a free one; `:port` listens on every interface.
  std::string address = "127.0.0.1:0";
  /// What every connection must prove. If it is empty, only this user's processes on this host may
  /// connect, or with `insecure` anybody.
  std::string token{};
  bool insecure = false;
  /// Called on the server's thread, one event at a time.
  std::function<void(const JobEvent&)> on_event{};
  /// A job that has lost more ranks may not shrink.
  Rank max_losses = std::numeric_limits<Rank>::max();
};

/// Serves any number of jobs, kept apart by their ids, on a thread of its own that blocks all
/// signals. Ranks bring their job's size and timeout. Every method may be called from any thread.
class RendezvousServer {
 public:
  /// Listens at once. Throws InputError if it cannot, or must not.
  explicit RendezvousServer(ServerOptions options);
  /// Ranks that are still connected fail.
  ~RendezvousServer();

  /// `host:port` as bound. Where that is every interface, build an address from `port`.
  std::string address() const;
  std::uint16_t port() const;

  /// For a launcher: the process of this rank has ended, `how` being like `exited with status 3`.
  /// Its job fails, also for ranks that have yet to arrive, unless the rank had left in good order
  /// or had joined and `succeeded`.
  void rank_exited(const std::string& job, Rank rank, const std::string& how,
                   bool succeeded = false);

  /// For a rank that serves: its process ends as `how` says, which fails the jobs that still run.
  void server_exited(const std::string& how);

  /// Returns once all that was said to the ranks so far is written.
  void flush();

  /// Waits until no job is running: each has finished, failed or not yet started.
  void wait_until_idle();

  /// If nobody is connected, turns away all who come from now on, and returns true.
  bool retire_if_unused();

  /// Ends its thread, for a process that exits without destroying it.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti::real
