#include "real/wire/peers.hpp"

namespace tutti::real {
namespace {

constexpr int frames_per_turn = 16;

}  // namespace

[[gnu::noinline]] std::string_view Peer::ending() const {
  if (!link || !link_error.empty()) return link_error;
  // A rank that has ended may have left its last message on the rails.
  bool may_bring_more = false;
  for (std::size_t adapter = 0; adapter < rails.count(); ++adapter) {
    if (!rail_links[adapter] || inbox.bytes_due_on(adapter) == 0) continue;
    if (!rail_links[adapter]->ending().empty()) return rail_links[adapter]->ending();
    may_bring_more = true;
  }
  return may_bring_more ? std::string_view{} : link->ending();
}

bool Peer::in_transit() const {
  const auto holds_output = [](const auto& each) { return each && each->in_transit(); };
  return holds_output(link) || std::ranges::any_of(rail_links, holds_output);
}

void Peer::close_links() {
  link = nullptr;
  std::ranges::fill(rail_links, nullptr);
}

Peer& Peers::add(Rank rank, Rails rails) {
  return *(by_rank_[rank] = std::make_unique<Peer>(ledger, rank, std::move(rails)));
}

[[gnu::noinline]] void Peers::activate(Peer& peer) {
  peer.active = true;
  active_.push_back(&peer);
}

[[gnu::flatten]] void Peers::post(Peer& peer, detail::Operation& operation) {
  if (operation.sends()) {
    peer.outbox.post(operation, peer.link.get());
    if (!operation.done && peer.rails.count() != 0) advance_rails(peer);
  } else {
    peer.inbox.post(operation);
    // A receive that is done at once spares its coroutine a suspension.
    if (!operation.done && peer.link && peer.link->has_backlog()) peer.inbox.read(*peer.link);
    if (peer.outbox.has_output() && peer.link) peer.outbox.flush(*peer.link);
  }
  if (!peer.active && (!operation.done || peer.outbox.has_output())) activate(peer);
}

void Peers::abandon(const detail::Operation& operation) const noexcept {
  const Peer* peer = find(operation.peer);
  if (peer != nullptr && peer->link) peer->link->stop_copies();
}

// Reading stops as soon as a coroutine can go on: it may post the receive for the next frame, which
// then needs no copy.
bool Peers::advance(Peer& peer) const {
  if (!peer.link) return false;
  bool moved = false;
  for (int frame = 0; frame < frames_per_turn; ++frame) {
    const bool read = peer.busy() && peer.inbox.read(*peer.link);
    const bool pulled = peer.inbox.has_pulls() && peer.inbox.pull(*peer.link);
    const bool wrote = peer.outbox.has_output() && peer.outbox.flush(*peer.link);
    moved = moved || read || pulled || wrote;
    if (!read || ledger.endpoint.has_ready()) break;
  }
  if (peer.rails.count() != 0) moved = advance_rails(peer) || moved;
  return moved || (peer.outbox.has_offers() && peer.link->help_to_pull());
}

[[gnu::noinline]] bool Peers::advance_rails(Peer& peer) {
  bool moved = false;
  for (std::size_t adapter = 0; adapter < peer.rails.count(); ++adapter) {
    Link* link = peer.rail_links[adapter].get();
    if (link == nullptr) continue;
    moved = peer.outbox.flush_rail(adapter, *link) || moved;
    moved = peer.inbox.read_rail(adapter, *link) || moved;
  }
  return moved;
}

[[gnu::flatten]] bool Peers::advance_all() {
  bool moved = false;
  for (std::size_t i = 0; i < active_.size();) {
    Peer& peer = *active_[i];
    const bool advanced = advance(peer);
    moved = moved || advanced;
    // One that has just finished stays for now: the next call is likely to need it again.
    if (advanced || peer.busy() || (peer.outbox.has_output() && peer.ending().empty())) {
      ++i;
    } else {
      peer.active = false;
      active_[i] = active_.back();
      active_.pop_back();
    }
  }
  return moved;
}

void Peers::sweep() const {
  for (const std::unique_ptr<Peer>& peer : by_rank_) {
    if (peer) sweep(*peer);
  }
}

void Peers::sweep(Peer& peer) {
  if (!peer.link) return;
  for (int frame = 0; frame < frames_per_turn && !peer.busy(); ++frame) {
    if (!peer.inbox.read(*peer.link)) break;
  }
  if (!peer.busy()) advance_rails(peer);
  peer.inbox.audit();
}

}  // namespace tutti::real
