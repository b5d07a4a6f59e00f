#include "real/job/link_endpoint.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <thread>

namespace tutti::real {
namespace {

using namespace std::chrono_literals;
using detail::Operation;

/// A waiting rank polls, then polls and offers its core to others, and then sleeps.
constexpr auto time_to_spin = 20us;
constexpr auto time_to_yield = 2ms;
/// A busy program keeps a core that is yielded for a whole time slice, but must hand it to a rank
/// that wakes. When such yields come close together, a rank sleeps instead, for ever longer.
constexpr auto long_yield = 1ms;
constexpr auto max_yield_pause = 128ms;
constexpr std::uint64_t yields_between_hiccups = 16;
/// How often a waiting rank says what it waits for.
constexpr auto check_up_interval = 250ms;
/// How long a rank that lost a link waits to hear the cause from the rendezvous.
constexpr auto time_for_verdict = 1s;
constexpr std::uint64_t calls_between_sweeps = 4096;
constexpr int frames_a_turn = 16;

}  // namespace

LinkEndpoint::LinkEndpoint(Settings settings)
    : membership_(std::move(settings)), ledger_(*this, roster()), peers_(roster().peers.size()) {
  strict = membership_.settings().strict;
  const std::string& machine = roster().peers[roster().rank].machine;
  const auto kernel = [](std::string_view id) { return id.substr(0, id.rfind('-')); };
  crowded_ = std::ranges::count(roster().peers, kernel(machine), [&](const PeerInfo& info) {
               return kernel(info.machine);
             }) > std::thread::hardware_concurrency();
  try {
    for (Rank rank = 0; rank < std::ssize(peers_); ++rank) membership_.transport_to(rank);
  } catch (const InputError&) {
    leave();  // Every rank finds a rank that it cannot reach, and says so itself.
    throw;
  }
}

LinkEndpoint::Peer& LinkEndpoint::peer_of(Rank rank) {
  return peers_[rank] ? *peers_[rank] : meet(rank);
}

[[gnu::cold, gnu::noinline]] LinkEndpoint::Peer& LinkEndpoint::meet(Rank rank) {
  peers_[rank] = std::make_unique<Peer>(ledger_, rank);
  membership_.need_link(rank);
  return *peers_[rank];
}

[[gnu::noinline]] void LinkEndpoint::activate(Peer& peer) {
  peer.active = true;
  active_.push_back(&peer);
}

void LinkEndpoint::begin(const detail::Call& call) {
  ledger_.record(call);
  if (broken_ || membership_.has_news() || ledger_.calls() % calls_between_sweeps == 0 ||
      membership_.settings().verbosity == Verbosity::debug) {
    begin_slow_path(call);
  }
}

[[gnu::noinline]] void LinkEndpoint::begin_slow_path(const detail::Call& call) {
  if (left_) throw_failure("this rank has left the job");
  if (broken_) throw_failure("an earlier call dropped a request that it had not awaited");
  if (membership_.has_news()) read_news();
  if (ledger_.calls() % calls_between_sweeps == 0) sweep();
  if (membership_.settings().verbosity == Verbosity::debug) log(describe(call.signature));
}

[[gnu::flatten]] void LinkEndpoint::post(Operation& operation) {
  if (broken_) throw_failure("a request was dropped before it was awaited");
  Peer& peer = peer_of(operation.peer);
  if (operation.sends()) {
    peer.outbox.post(operation, peer.link.get());
  } else {
    peer.inbox.post(operation);
    if (peer.outbox.has_output() && peer.link) peer.outbox.flush(*peer.link);
  }
  if (!peer.active && (!operation.done || peer.outbox.has_output())) activate(peer);
}

// Half a frame may be on its way, so no link can be trusted again. Nothing touches them after this.
void LinkEndpoint::detach(Operation& /*operation*/) noexcept { broken_ = true; }

// Reading stops as soon as a coroutine can go on: it may post the receive for the next frame, which
// then needs no copy.
bool LinkEndpoint::advance(Peer& peer) {
  if (!peer.link) return false;
  bool moved = false;
  for (int frame = 0; frame < frames_a_turn; ++frame) {
    const bool read = peer.busy() && peer.inbox.read(*peer.link);
    const bool wrote = peer.outbox.has_output() && peer.outbox.flush(*peer.link);
    moved = moved || read || wrote;
    if (!read || has_ready()) break;
  }
  return moved;
}

bool LinkEndpoint::advance_all() {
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

[[gnu::flatten]] void LinkEndpoint::progress(bool wait) {
  if (broken_) throw_failure("a request was dropped before it was awaited");
  do {
    if (membership_.has_news()) read_news();
    if (advance_all()) continue;
    if (wait) {
      if (!has_ready() && !poll_briefly() && !spin()) sleep_until_moved();
    } else if (Clock::now() - last_check_up_ > check_up_interval) {
      nap(0ms);
      check_up({}, false);
    }
  } while (wait && !has_ready());
}

// Most waits for a tiny message are over before the clock could be read twice.
bool LinkEndpoint::poll_briefly() {
  for (int poll = 0; poll < 64 && !crowded_; ++poll) {
    if (advance_all()) return true;
  }
  return false;
}

[[gnu::noinline]] bool LinkEndpoint::spin() {
  const Clock::time_point start = Clock::now();
  for (Clock::time_point now = start; now - start < time_to_yield; now = Clock::now()) {
    if (crowded_ || now - start > time_to_spin) {
      if (now < yield_again_) return false;
      yield_core(now);
    }
    if (membership_.has_news() || advance_all()) return true;
  }
  return false;
}

void LinkEndpoint::yield_core(Clock::time_point now) {
  sched_yield();
  const Clock::time_point back = Clock::now();
  if (back - now < long_yield) {
    ++short_yields_;
    return;
  }
  const bool again = std::exchange(short_yields_, 0) < yields_between_hiccups;
  yield_pause_ = again ? std::clamp(2 * yield_pause_, long_yield, max_yield_pause) : 0ms;
  yield_again_ = back + yield_pause_;
}

[[gnu::noinline]] void LinkEndpoint::sleep_until_moved() {
  if (active_.empty()) throw Error("a call waits although it has no request under way");
  last_check_up_ = Clock::now();
  Clock::duration stalled{};
  bool reported = false;
  const std::chrono::duration<double> timeout{membership_.settings().timeout.value};
  while (!nap(check_up_interval) && !has_ready()) {
    if (membership_.has_news()) {
      read_news();
      continue;
    }
    const Clock::time_point now = Clock::now();
    const bool newly_lost = !lost_since_ && lost_peer() != nullptr;
    if (newly_lost || now - last_check_up_ >= check_up_interval) {
      // Time for which the job was suspended does not count.
      const Clock::duration before = std::exchange(
          stalled,
          stalled + std::min<Clock::duration>(now - last_check_up_, 4 * check_up_interval));
      check_up(stalled, !reported || newly_lost || (stalled > timeout && before <= timeout));
      reported = true;
    }
  }
  if (reported) membership_.rendezvous().set_status({}, false);
}

[[gnu::noinline]] bool LinkEndpoint::nap(std::chrono::milliseconds longest) {
  std::vector<Link*> links;
  std::vector<pollfd> events;
  for (const Peer* peer : active_) {
    if (!peer->link || !peer->ending().empty()) continue;
    links.push_back(peer->link.get());
    events.push_back(peer->link->prepare_to_sleep(peer->outbox.has_output()));
  }
  events.push_back({membership_.doorbell(), POLLIN, 0});
  // A link may miss a rank that is just falling asleep, so the first sleep is a short one.
  bool moved = false;
  for (const std::chrono::milliseconds time : {std::min(longest, 1ms), longest}) {
    moved = advance_all();
    if (moved || poll(events.data(), events.size(), static_cast<int>(time.count())) != 0) break;
  }
  for (std::size_t i = 0; i < links.size(); ++i) links[i]->awake(events[i].revents);
  return moved || advance_all();
}

const LinkEndpoint::Peer* LinkEndpoint::lost_peer() const {
  const auto lost = std::ranges::find_if(
      active_, [](const Peer* peer) { return peer->busy() && !peer->ending().empty(); });
  return lost == active_.end() ? nullptr : *lost;
}

[[gnu::noinline]] void LinkEndpoint::check_up(Clock::duration stalled, bool at_once) {
  last_check_up_ = Clock::now();
  sweep();
  Beat status{.stalled = std::chrono::duration<double>(stalled).count()};
  for (const Peer* peer : active_) {
    const Operation* operation = peer->inbox.pending();
    if (operation == nullptr) operation = peer->outbox.pending();
    if (operation == nullptr) continue;
    status.waits.push_back({peer->rank,
                            {operation->call->context, operation->call->signature},
                            !peer->ending().empty()});
  }
  status.recent.assign(ledger_.recent().begin(), ledger_.recent().end());
  membership_.rendezvous().set_status(std::move(status), at_once);

  check_missing_links(stalled);
  const Peer* lost = lost_peer();
  if (lost == nullptr) return;
  if (!lost_since_) lost_since_ = last_check_up_;
  if (last_check_up_ - *lost_since_ >= time_for_verdict) {
    throw_failure(fmt::format("{} has no link to {}: {}", ledger_.name(roster().rank),
                              ledger_.name(lost->rank), lost->ending()));
  }
}

void LinkEndpoint::check_missing_links(Clock::duration stalled) {
  const auto missing = std::ranges::find_if(active_, [](const Peer* peer) { return !peer->link; });
  if (missing == active_.end()) return;
  std::string cause = membership_.accept_error();
  if (membership_.rendezvous().is_gone() &&
      std::chrono::duration<double>(stalled).count() > membership_.settings().timeout.value) {
    cause = "it may have left the job, as the rank that served the rendezvous has";
  }
  if (cause.empty()) return;
  throw_failure(fmt::format("{} has no link to {}: {}", ledger_.name(roster().rank),
                            ledger_.name((*missing)->rank), cause));
}

// Reads from the ranks that nothing is expected of: a message from one may show a mismatch.
void LinkEndpoint::sweep() {
  for (const std::unique_ptr<Peer>& peer : peers_) {
    if (!peer || !peer->link) continue;
    for (int frame = 0; frame < frames_a_turn && !peer->busy(); ++frame) {
      if (!peer->inbox.read(*peer->link)) break;
    }
    peer->inbox.audit();
  }
}

[[gnu::noinline]] void LinkEndpoint::read_news() {
  for (Membership::Arrival& arrival : membership_.take_arrivals()) {
    Peer& peer = peer_of(arrival.peer);
    if (peer.link) continue;
    peer.link = std::move(arrival.link);
    peer.link_error = std::move(arrival.error);
    if (peer.link && membership_.settings().verbosity != Verbosity::quiet) {
      log(fmt::format("linked to {} by {}", ledger_.name(peer.rank),
                      membership_.transport_to(peer.rank).name));
    }
  }
  if (const auto failure = membership_.rendezvous().failure()) throw_failure(*failure);
}

[[gnu::noinline]] void LinkEndpoint::throw_failure(std::string_view reason) {
  if (disowned_)
    reason = "this process is a forked child of a rank, and only that rank is in the job";
  if (ledger_.calls() == 0) throw CommunicationError(std::string{reason});
  throw CommunicationError(
      fmt::format("{} failed: {}", describe(ledger_.last_call().signature), reason));
}

void LinkEndpoint::failed(std::string_view reason) noexcept {
  broken_ = true;
  if (left_ || membership_.rendezvous().failure()) return;
  membership_.rendezvous().tell(Failure{std::string{reason.substr(0, max_log_line_length)}});
}

void LinkEndpoint::log(std::string_view line) {
  if (left_ || membership_.rendezvous().failure() || membership_.rendezvous().is_gone())
    return Endpoint::log(line);
  membership_.rendezvous().tell(Log{std::string{line.substr(0, max_log_line_length)}});
}

void LinkEndpoint::abort(int status, std::string_view reason) {
  if (disowned_) Endpoint::abort(status, reason);
  membership_.rendezvous().abort(status, reason);
}

// Closing a socket that has unread input throws away its unsent output.
void LinkEndpoint::linger() {
  const auto in_transit = [](const std::unique_ptr<Peer>& peer) {
    return peer && peer->link && peer->link->in_transit();
  };
  for (auto pause = 50us;; pause = std::min<std::chrono::microseconds>(2 * pause, 10ms)) {
    read_news();
    sweep();
    if (std::ranges::none_of(peers_, in_transit)) return;
    std::this_thread::sleep_for(pause);
  }
}

void LinkEndpoint::disown() noexcept { disowned_ = left_ = broken_ = true; }

void LinkEndpoint::leave() noexcept {
  if (left_) return;
  try {
    if (!broken_) linger();
  } catch (const std::exception& error) {
    if (!membership_.rendezvous().failure()) log(error.what());
    failed(error.what());
  }
  left_ = true;
  Leave farewell{.recent = {ledger_.recent().begin(), ledger_.recent().end()}};
  for (const std::unique_ptr<Peer>& peer : peers_) {
    if (!peer || !peer->link) continue;
    farewell.linked.push_back(peer->rank);
    peer->link = nullptr;
  }
  broken_ = true;
  membership_.rendezvous().leave(std::move(farewell));
}

}  // namespace tutti::real
