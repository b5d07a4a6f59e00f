// The ranks that one rank has links to, and what is under way with each.
#pragma once

#include "real/wire/inbox.hpp"

namespace tutti::real {

struct Peer {
  Peer(Ledger& ledger, Rank number)
      : rank(number), outbox(ledger, rank), inbox(ledger, outbox, rank) {}

  bool busy() const { return inbox.busy() || outbox.busy(); }
  const std::string& ending() const { return link ? link->ending() : link_error; }

  Rank rank;
  std::unique_ptr<Link> link;  ///< null until it has opened
  bool active = false;         ///< it is one of Peers::active
  Outbox outbox;
  Inbox inbox;
  std::string link_error;
};

class Peers {
 public:
  Peers(detail::Endpoint& owner, const Roster& roster)
      : ledger(owner, roster), by_rank_(roster.peers.size()) {}

  /// Null until it is added.
  Peer* find(Rank rank) const { return by_rank_[rank].get(); }
  Peer& add(Rank rank);
  std::span<const std::unique_ptr<Peer>> by_rank() const { return by_rank_; }
  /// Those with something to read or write.
  std::span<Peer* const> active() const { return active_; }

  void post(Peer& peer, detail::Operation& operation);
  /// Half a frame may be on its way, so no link can be used after this.
  void abandon(const detail::Operation& operation) const noexcept;
  /// Moves what can move at once, and says whether that was anything.
  bool advance_all();
  /// Reads from the ranks that nothing is expected of: a message from one may show a mismatch.
  void sweep() const;
  static void sweep(Peer& peer);

  Ledger ledger;

 private:
  void activate(Peer& peer);
  bool advance(Peer& peer) const;

  std::vector<std::unique_ptr<Peer>> by_rank_;
  std::vector<Peer*> active_;
};

}  // namespace tutti::real
