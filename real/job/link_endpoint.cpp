#include "real/job/link_endpoint.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <thread>

#include "real/job/open_endpoints.hpp"

namespace tutti::real {
namespace {

using namespace std::chrono_literals;
using detail::Operation;

/// A waiting rank polls, then polls and offers its core to others, and then sleeps.
constexpr auto time_to_spin = 20us;
constexpr auto time_to_yield = 2ms;
/// A yield to a busy program loses the core for a whole time slice, but a rank that wakes from a
/// sleep gets it back at once. So after two long yields with few short ones between them, a rank
/// sleeps instead of yielding, for a period that doubles each time.
constexpr auto long_yield = 1ms;
constexpr auto max_yield_pause = 128ms;
constexpr std::uint64_t min_yields_between_long_ones = 16;
constexpr std::uint64_t calls_between_sweeps = 4096;

}  // namespace

LinkEndpoint::LinkEndpoint(std::shared_ptr<Membership> membership, View view)
    : shared_membership_(std::move(membership)), view_(std::move(view)), peers_(*this, roster()) {
  strict = membership_.settings().strict;
  const std::string& machine = roster().peers[roster().rank].machine;
  const auto kernel = [](std::string_view id) { return id.substr(0, id.rfind('-')); };
  crowded_ = std::ranges::count(view_.ranks, kernel(machine), [&](Rank rank) {
               return kernel(roster().peers[rank].machine);
             }) > std::thread::hardware_concurrency();
  try {
    for (const Rank rank : view_.ranks) membership_.transport_to(rank);
  } catch (const InputError&) {
    leave();  // Every rank finds a rank that it cannot reach, and says so itself.
    throw;
  }
}

Peer& LinkEndpoint::peer_of(Rank rank) {
  Peer* known = peers_.find(rank);
  return known != nullptr ? *known : meet(rank);
}

[[gnu::cold, gnu::noinline]] Peer& LinkEndpoint::meet(Rank rank) {
  Peer& peer = peers_.add(rank, membership_.rails_to(rank));
  membership_.need_links(rank, view_.epoch);
  return peer;
}

void LinkEndpoint::begin(const detail::Call& call) {
  peers_.ledger.record(call);
  if (broken_ || watchdog_.is_stalled() || membership_.has_news() ||
      peers_.ledger.calls() % calls_between_sweeps == 0) {
    begin_slow_path();
  }
}

[[gnu::noinline]] void LinkEndpoint::begin_slow_path() {
  if (left_) throw_failure("this rank has left the job");
  if (broken_) throw_failure("an earlier call dropped a request that it had not awaited");
  if (watchdog_.is_stalled()) watchdog_.end_stall();
  if (membership_.has_news()) read_news();
  if (peers_.ledger.calls() % calls_between_sweeps == 0) peers_.sweep();
}

[[gnu::flatten]] void LinkEndpoint::post(Operation& operation) {
  if (broken_) throw_failure("a request was dropped before it was awaited");
  peers_.post(peer_of(operation.peer), operation);
}

void LinkEndpoint::detach(Operation& operation) noexcept {
  broken_ = true;
  peers_.abandon(operation);
}

[[gnu::flatten]] void LinkEndpoint::progress(bool wait) {
  if (broken_) throw_failure("a request was dropped before it was awaited");
  do {
    if (membership_.has_news()) read_news();
    const bool moved = peers_.advance_all() || (wait && (has_ready() || await_movement()));
    // Only movement ends a stall. If polls did, each new stall would put off the check-up for ever.
    if (watchdog_.is_stalled() && moved) watchdog_.end_stall();
    if (!moved && !wait && watchdog_.is_check_up_due()) {
      nap(0ms);
      watchdog_.check_up();
    }
  } while (wait && !has_ready() && !must_return());
}

bool LinkEndpoint::has_unmatched(Rank from, detail::Tag tag) {
  if (broken_) throw_failure("this rank is no longer in the job");
  Peer& peer = peer_of(from);
  progress(false);
  Peers::sweep(peer);
  return peer.inbox.has_unexpected(tag);
}

bool LinkEndpoint::await_movement() {
  const bool is_worth_polling = watchdog_.stalled_for() < time_to_yield;
  return (is_worth_polling && (poll_links(crowded_ || terms.in_background ? 0 : 64) || spin())) ||
         sleep_until_moved();
}

// Most waits for a tiny message are over before the clock could be read twice.
bool LinkEndpoint::poll_links(int times) {
  for (int poll = 0; poll < times; ++poll) {
    if (peers_.advance_all()) return true;
  }
  return false;
}

[[gnu::noinline]] bool LinkEndpoint::spin() {
  const Clock::time_point start = Clock::now();
  for (Clock::time_point now = start; now - start < time_to_yield; now = Clock::now()) {
    if (crowded_ || now - start > time_to_spin) {
      if (now < yield_again_ || terms.in_background || must_return()) return false;
      yield_core(now);
    }
    if (membership_.has_news() || peers_.advance_all()) return true;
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
  const bool again = std::exchange(short_yields_, 0) < min_yields_between_long_ones;
  yield_pause_ = again ? std::clamp(2 * yield_pause_, long_yield, max_yield_pause) : 0ms;
  yield_again_ = back + yield_pause_;
}

[[gnu::noinline]] bool LinkEndpoint::sleep_until_moved() {
  if (peers_.active().empty()) throw Error("a call waits although it has no request under way");
  watchdog_.begin_stall();
  do {
    if (nap(time_to_sleep()) || has_ready()) return true;
    if (membership_.has_news()) {
      read_news();
    } else {
      watchdog_.watch_stall(terms.stalls);
    }
  } while (!must_return());
  return false;
}

std::chrono::milliseconds LinkEndpoint::time_to_sleep() {
  if (must_return() || watchdog_.has_loss_to_report()) return 0ms;
  const std::chrono::duration<double> left{(terms.deadline - now()).value};
  return left < Watchdog::check_up_interval
             ? std::max(std::chrono::ceil<std::chrono::milliseconds>(left), 0ms)
             : Watchdog::check_up_interval;
}

[[gnu::noinline]] bool LinkEndpoint::nap(std::chrono::milliseconds longest) {
  std::vector<Link*> links;
  std::vector<pollfd> events;
  const auto watch = [&](Link* link, bool writing, std::size_t bytes_due) {
    if (link == nullptr || !link->ending().empty()) return false;
    links.push_back(link);
    events.push_back(link->prepare_to_sleep(writing, bytes_due));
    return true;
  };
  for (const Peer* peer : peers_.active()) {
    if (!peer->ending().empty() || !peer->link) continue;
    watch(peer->link.get(), peer->outbox.has_output(), peer->inbox.bytes_due());
    for (std::size_t adapter = 0; adapter < peer->rails.count(); ++adapter) {
      const bool writing = peer->outbox.has_output_on(adapter);
      const std::size_t due = peer->inbox.bytes_due_on(adapter);
      // A body may come before its header, and cannot be read until then.
      if ((writing || due != 0) && watch(peer->rail_links[adapter].get(), writing, due) && due == 0)
        events.back().events = POLLOUT;
    }
  }
  events.push_back({membership_.doorbell(), POLLIN, 0});
  const auto first =
      std::ranges::any_of(links, &Link::may_miss_a_sleeper) ? std::min(longest, 1ms) : 0ms;
  bool moved = false;
  for (const std::chrono::milliseconds time : {first, longest}) {
    moved = peers_.advance_all();
    if (moved || poll(events.data(), events.size(), static_cast<int>(time.count())) != 0) break;
  }
  for (std::size_t i = 0; i < links.size(); ++i) links[i]->awake(events[i].revents);
  return moved || peers_.advance_all();
}

[[gnu::noinline]] void LinkEndpoint::read_news() {
  for (Membership::Arrival& arrival : membership_.take_arrivals(view_.epoch))
    take(std::move(arrival));
  if (const auto failure = membership_.rendezvous().failure())
    peers_.ledger.throw_failure(failure->reason, view_.places_of(failure->lost));
}

void LinkEndpoint::take(Membership::Arrival arrival) {
  Peer* known = peers_.find(arrival.peer);
  Peer& peer =
      known != nullptr ? *known : peers_.add(arrival.peer, membership_.rails_to(arrival.peer));
  const bool is_main = arrival.rail == Rails::main_link;
  std::unique_ptr<Link>& link = is_main ? peer.link : peer.rail_links[arrival.rail - 1];
  if (link) return;
  link = std::move(arrival.link);
  if (!link) peer.link_error = std::move(arrival.error);
  if (link && is_main && membership_.settings().log_level >= detail::LogLevel::info) {
    log(fmt::format(
        "linked to {} by {}{}{}", peers_.ledger.name(peer.rank),
        membership_.transport_to(peer.rank).name,
        peer.rails.count() != 0 ? fmt::format(" on {} adapters", peer.rails.count()) : "",
        link->is_encrypted() ? ", encrypted" : ""));
  }
}

[[gnu::noinline]] void LinkEndpoint::throw_failure(std::string_view reason) {
  peers_.ledger.throw_failure(disowned_ ? detail::forked_child_error : reason);
}

void LinkEndpoint::failed(std::string_view reason) noexcept {
  broken_ = true;
  if (!left_) membership_.rendezvous().report_failure(reason);
}

void LinkEndpoint::log(std::string_view line) {
  if (left_ || membership_.rendezvous().failure() || !membership_.rendezvous().is_connected())
    return Endpoint::log(line);
  membership_.rendezvous().log(line);
}

void LinkEndpoint::abort(int status, std::string_view reason) {
  if (disowned_) Endpoint::abort(status, reason);
  membership_.rendezvous().abort(status, reason);
}

// Closing a socket that has unread input throws away its unsent output.
void LinkEndpoint::linger() {
  const auto in_transit = [](const std::unique_ptr<Peer>& peer) {
    return peer && peer->in_transit();
  };
  for (auto pause = 50us;; pause = std::min<std::chrono::microseconds>(2 * pause, 10ms)) {
    read_news();
    peers_.sweep();
    if (std::ranges::none_of(peers_.by_rank(), in_transit)) return;
    std::this_thread::sleep_for(pause);
  }
}

Leave LinkEndpoint::close_links() noexcept {
  try {
    if (!broken_) linger();
  } catch (const std::exception& error) {
    if (!membership_.rendezvous().failure()) log(error.what());
    failed(error.what());
  }
  broken_ = true;
  Leave links{.recent = {peers_.ledger.recent().begin(), peers_.ledger.recent().end()}};
  for (const std::unique_ptr<Peer>& peer : peers_.by_rank()) {
    if (peer && peer->link) links.linked.push_back(peer->rank);
    if (peer) peer->close_links();
  }
  return links;
}

detail::Survivors LinkEndpoint::shrink() {
  if (left_) throw_failure("this rank has left the job");
  // An interrupted call may be made again.
  if (!std::exchange(has_asked_to_shrink_, true))
    membership_.rendezvous().ask_to_shrink(close_links());
  const View next = membership_.rendezvous().await_view_after(view_.epoch);
  left_ = true;
  return {next.ranks, open_endpoint(shared_membership_, next)};
}

void LinkEndpoint::disown() noexcept { disowned_ = left_ = broken_ = true; }

void LinkEndpoint::leave() noexcept {
  if (left_) return;
  log_summary();
  Leave farewell = close_links();
  left_ = true;
  membership_.leave(std::move(farewell));
}

}  // namespace tutti::real
