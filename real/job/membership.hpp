// A rank's place in its job: it meets the others, and opens links to them in the background.
#pragma once

#include <atomic>

#include "real/job/transport.hpp"
#include "real/rendezvous/client.hpp"
#include "real/wire/rails.hpp"

namespace tutti::real {

class Membership {
 public:
  /// A link that was opened, or null and why not.
  struct Arrival {
    Rank peer = 0;
    std::uint32_t epoch = 0;  ///< each view of the job has links of its own
    std::uint16_t rail = Rails::main_link;
    std::unique_ptr<Link> link{};
    std::string error{};
  };

  /// Returns once all ranks have met.
  explicit Membership(Settings settings);
  ~Membership() { loop_.stop(); }

  const Settings& settings() const { return settings_; }
  const Roster& roster() const { return client_.roster(); }
  RendezvousClient& rendezvous() { return client_; }
  const Transport& transport_to(Rank peer) const;
  Rails rails_to(Rank peer) const;

  /// Both ranks ask for their links when they first need one, and the lower one connects.
  void need_links(Rank peer, std::uint32_t epoch);
  std::string accept_error() { return loop_.accept_error(); }

  /// Whether a link has arrived or the job has failed. `doorbell` is then readable.
  bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  int doorbell() const { return doorbell_.get(); }
  /// Takes the links of that view, and clears `has_news`. Check `rendezvous().failure()`
  /// afterwards.
  std::vector<Arrival> take_arrivals(std::uint32_t epoch);
  /// Sets `has_news` and wakes a rank that polls `doorbell`. Any thread may call it.
  void ring();

  /// Tells the rendezvous, and ends the background thread.
  void leave(Leave farewell);

 private:
  Credentials credentials_to_reach(Rank rank) const;
  ConnectionRequest request_to(Rank peer, std::size_t adapter) const;
  void dial(Rank peer, const Connected& then);
  void open_link(Rank peer, std::uint32_t epoch, std::uint16_t rail, std::size_t adapter);
  void answer(const StreamPtr& stream);
  void give_up_on(Rank peer);
  void arrive(Rank peer, const Hello& hello, Stream& stream);
  void arrive(Arrival arrival);

  Loop loop_;
  Settings settings_;
  Descriptor doorbell_;
  RendezvousClient client_;
  std::atomic<bool> has_news_ = false;
  std::mutex mutex_;
  std::vector<Arrival> arrivals_;
};

}  // namespace tutti::real
