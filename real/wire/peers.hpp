// The ranks that one rank has links to, and what is under way with each.
#pragma once

#include "real/wire/inbox.hpp"

namespace tutti::real {

struct Peer {
  Peer(Ledger& ledger, Rank number, Rails common)
      : rank(number),
        rails(std::move(common)),
        outbox(ledger, rank, rails),
        inbox(ledger, outbox, rank, rails) {}

  bool busy() const { return inbox.busy() || outbox.busy(); }
  /// Why what is under way with that rank cannot finish, or nothing.
  std::string_view ending() const;
  /// Whether closing the links now could lose something that was written.
  bool in_transit() const;
  void close_links();

  Rank rank;
  std::unique_ptr<Link> link;  ///< the main one; null until it has opened
  bool active = false;         ///< it is one of Peers::active
  const Rails rails;
  std::vector<std::unique_ptr<Link>> rail_links{rails.count()};  ///< by adapter; likewise null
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
  Peer& add(Rank rank, Rails rails = {});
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
  static bool advance_rails(Peer& peer);

  std::vector<std::unique_ptr<Peer>> by_rank_;
  std::vector<Peer*> active_;
};

}  // namespace tutti::real
