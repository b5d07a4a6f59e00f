#include "real/rendezvous/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "algorithms/base/text.hpp"
#include "real/rendezvous/own_servers.hpp"

namespace tutti::real {
namespace {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::duration<double>;

constexpr Seconds max_heartbeat_interval{1};
constexpr Duration max_pause{0.25};
constexpr Duration time_for_a_guess{1};
constexpr Duration time_between_asks{detail::time_between_asks.value};

void throw_if_interrupted() {
  if (detail::Interruptible::is_interrupted()) throw CommunicationError("connect was interrupted");
}

// The same on all ranks. Spare ports lie below those that Linux hands out by itself.
std::vector<std::string> places_to_meet(const Settings& settings) {
  constexpr int spare_ports = 7;
  std::vector<std::string> places{settings.rendezvous};
  for (int i = 0; settings.port_is_a_guess && i < spare_ports; ++i) {
    const std::uint64_t port =
        20000 + (detail::stable_hash(fmt::format("{} {}", i, settings.job)) % 10000);
    places.push_back(
        join_address({split_address(settings.rendezvous).host, static_cast<std::uint16_t>(port)}));
  }
  return places;
}

[[noreturn]] void exit_at_once(int status) {
  // Another thread may hold a stream's lock for ever, as when it waits for input.
  for (std::FILE* stream : {stdout, stderr}) {
    if (ftrylockfile(stream) == 0) std::fflush(stream);
  }
  std::_Exit(status);
}

}  // namespace

RendezvousClient::RendezvousClient(Loop& loop, Settings settings, std::function<void()> on_failure,
                                   std::function<void(Rank)> on_loss)
    : loop_(loop),
      settings_(std::move(settings)),
      on_failure_(std::move(on_failure)),
      on_loss_(std::move(on_loss)) {}

Handshake RendezvousClient::call(const Address& address, Seconds limit, std::string& error) {
  // An interrupted caller is gone before the handlers run, so they refer to nothing of its own.
  using Outcome = std::pair<Handshake, std::string>;
  const auto outcome = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> done = outcome->get_future();
  loop_.dial(address, limit, [this, outcome](const StreamPtr& stream, const std::string& why) {
    if (!stream) return outcome->set_value({{}, why});
    near_end_ = Address::near_end(stream->socket());
    far_end_ = Address::far_end(stream->socket());
    shake_as_caller(stream,
                    {settings_.token, std::string{rendezvous_purpose}, !settings_.may_be_public()},
                    settings_.rank, [this, outcome, stream](Handshake shaken) {
                      if (shaken) stream_ = stream;
                      outcome->set_value({shaken, std::string{shaken.problem()}});
                    });
  });
  do {
    throw_if_interrupted();
  } while (done.wait_for(time_between_asks) != std::future_status::ready);
  Handshake shaken;
  std::tie(shaken, error) = done.get();
  return shaken;
}

bool RendezvousClient::try_at(const std::string& place, Duration limit, std::string& error) {
  std::vector<Address> addresses;
  try {
    addresses = Address::resolve(place);
  } catch (const InputError& unknown) {
    error = unknown.what();  // Schedulers publish a host's name only once it is up.
  }
  for (const Address& address : addresses) {
    // This rank would have to listen on the same network, so it need not wait to find that out.
    if (settings_.interface.empty()) check_exposure(address, settings_.may_be_public());
    const Handshake shaken =
        call(address, {std::max(limit / addresses.size(), max_pause).count()}, error);
    if (shaken) return true;
    // A server that is just closing has no known user. A port that nobody reserved may be
    // another's.
    using enum Handshake::Result;
    if (shaken.result == closed || shaken.result == unknown_user || settings_.port_is_a_guess)
      continue;
    throw CommunicationError(fmt::format("refused by the rendezvous at {}: {}", place, error));
  }
  return false;
}

bool RendezvousClient::start_serving(const std::string& place) {
  std::vector<Address> addresses;
  try {
    addresses = Address::resolve(place);
    if (addresses.front().is_here()) served_ = served_at(place, settings_, true);
  } catch (const InputError&) {
    if (!addresses.empty() && !settings_.port_is_a_guess) throw;
  }
  return served_ != nullptr;
}

void RendezvousClient::reach() {
  const Clock::time_point start = Clock::now();
  const Duration timeout{settings_.timeout.value};
  const std::vector<std::string> places = places_to_meet(settings_);
  stop_unused_servers(places);
  std::vector<std::string> errors(places.size());
  Duration pause{0.002};
  // Ranks that come early try the spare ports one by one, since these are rarely needed.
  for (std::size_t tried = settings_.may_serve ? places.size() : 1;; ++tried) {
    for (std::size_t i = 0; i < std::min(tried, places.size()); ++i) {
      const Duration passed = Clock::now() - start;
      const Duration limit =
          places.size() > 1 ? std::max(time_for_a_guess, passed / 8) : timeout - passed;
      if (settings_.may_serve) served_ = served_at(places[i], settings_, false);
      if (try_at(places[i], limit, errors[i])) return;
      if (settings_.may_serve && !served_ && start_serving(places[i]) &&
          try_at(places[i], timeout, errors[i]))
        return;
    }
    if (Clock::now() - start > timeout) {
      throw CommunicationError(fmt::format(
          "cannot reach the rendezvous at {} within {}: {}; rank 0 or the launcher should serve it",
          settings_.rendezvous, to_string(settings_.timeout), errors.front()));
    }
    throw_if_interrupted();
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, max_pause);
  }
}

Roster RendezvousClient::join(PeerInfo info) {
  info.serves = served_ != nullptr;
  server_name_ = "the rendezvous at " + settings_.rendezvous;
  tell(Join{.job = settings_.job,
            .rank = settings_.rank,
            .size = settings_.size,
            .timeout = settings_.timeout.value,
            .info = std::move(info),
            .terms = {{"TUTTI_TRANSPORT", settings_.transport},
                      {"TUTTI_STRICT", settings_.strict ? "1" : "0"},
                      {"the content of TUTTI_TUNING", settings_.tuning_digest}}});
  loop_.post([this] {
    receive_messages(stream_,
                     [this](std::optional<Message> message) { handle(std::move(message)); });
  });
  loop_.on_tick([this](Seconds passed) { tick(passed); });
  std::unique_lock lock{mutex_};
  while (!changed_.wait_for(lock, time_between_asks, [this] { return roster_ || failure_; })) {
    lock.unlock();
    throw_if_interrupted();
    lock.lock();
  }
  std::optional<Roster> roster = std::move(roster_);
  lock.unlock();
  // The other ranks must have their answers before this process may end.
  if (served_) served_->flush();
  if (roster) return std::move(*roster);
  throw CommunicationError(*failure());
}

void RendezvousClient::handle(std::optional<Message> message) {
  silent_ = {};
  if (!message) {
    if (!leaving_ && !serving_rank_) {
      fail(fmt::format("lost {}: that process ended, or its connection broke", server_name_));
    }
    if (!leaving_ && serving_rank_) on_loss_(*serving_rank_);
    const std::scoped_lock lock{mutex_};
    hung_up_ = true;
    changed_.notify_all();
  } else if (const auto* beat = std::get_if<Beat>(&*message)) {
    for (const Rank rank : beat->lost) on_loss_(rank);
  } else if (const auto* assignment = std::get_if<RankAssignment>(&*message)) {
    rank_ = assignment->rank;
  } else if (auto* roster = std::get_if<Roster>(&*message)) {
    roster->rank = rank_;
    if (std::ssize(roster->peers) != settings_.size || roster->rank < 0 ||
        roster->rank >= settings_.size) {
      return fail("the rendezvous broke the protocol");
    }
    if (const auto server = std::ranges::find(roster->peers, true, &PeerInfo::serves);
        server != roster->peers.end()) {
      serving_rank_ = static_cast<Rank>(server - roster->peers.begin());
      server_name_ = name_rank(*serving_rank_, *server) + " (which serves the rendezvous)";
    }
    const std::scoped_lock lock{mutex_};
    roster_ = std::move(*roster);
    changed_.notify_all();
  } else if (const auto* failure = std::get_if<Failure>(&*message)) {
    fail(failure->reason);
  } else if (const auto* abort = std::get_if<Abort>(&*message)) {
    if (served_) served_->flush();
    exit_at_once(abort->status);
  }
}

void RendezvousClient::tick(Seconds passed) {
  if (is_gone()) return;
  silent_ += passed;
  since_beat_ += passed;
  if (silent_ > settings_.timeout) {
    fail(fmt::format("{} has been silent for {}: it is frozen, or its link is cut", server_name_,
                     to_string(settings_.timeout)));
    stream_->close();
  } else if (since_beat_ >= std::min(0.125 * settings_.timeout, max_heartbeat_interval)) {
    beat();
  }
}

void RendezvousClient::beat() {
  since_beat_ = {};
  std::unique_lock lock{mutex_};
  const Message message = status_;
  lock.unlock();
  if (!leaving_) send(*stream_, message);
}

void RendezvousClient::fail(std::string reason) {
  {
    const std::scoped_lock lock{mutex_};
    if (failure_) return;
    failure_ = std::move(reason);
    changed_.notify_all();
  }
  on_failure_();
}

std::optional<std::string> RendezvousClient::failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

bool RendezvousClient::is_gone() const {
  const std::scoped_lock lock{mutex_};
  return hung_up_;
}

void RendezvousClient::set_status(Beat status, bool at_once) {
  const std::scoped_lock lock{mutex_};
  status_ = std::move(status);
  if (at_once) loop_.post([this] { beat(); });
}

void RendezvousClient::tell(Message message) {
  loop_.run([&] { send(*stream_, message); });
}

void RendezvousClient::await_hang_up() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return hung_up_; });
}

void RendezvousClient::leave(Leave leave) {
  loop_.run([&] {
    leaving_ = true;
    send(*stream_, std::move(leave));
  });
  await_hang_up();
}

void RendezvousClient::abort(int status, std::string_view reason) {
  std::fflush(nullptr);
  tell(Abort{status, std::string{reason.substr(0, max_log_line_length)}});
  await_hang_up();  // The rendezvous's answer ends the process before this returns.
  fmt::print(stderr, "{}\n", reason);
  exit_at_once(status);
}

}  // namespace tutti::real
