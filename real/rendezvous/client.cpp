#include "real/rendezvous/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

namespace tutti::real {
namespace {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::duration<double>;

constexpr Seconds max_heartbeat_interval{1};
constexpr Duration max_pause{0.25};

void print_event(const JobEvent& event) {
  if (event.kind == JobEvent::Kind::log) {
    fmt::print(stderr, "[{}] {}\n", event.rank, event.text);
  } else if (event.kind == JobEvent::Kind::refused) {
    fmt::print(stderr, "tutti: refused {}\n", event.text);
  } else if (event.kind == JobEvent::Kind::aborted) {
    fmt::print(stderr, "tutti: rank {} aborted the job with status {}{}{}\n", event.rank,
               event.status, event.text.empty() ? "" : ": ", event.text);
  }
}

// A server stays for the life of the process: other ranks may join a second run of the job while
// rank 0 is still leaving the first.
std::shared_ptr<RendezvousServer> served_at(const Settings& settings, bool start) {
  static std::mutex mutex;
  static auto& servers = *new std::map<std::string, std::shared_ptr<RendezvousServer>>;
  const std::scoped_lock lock{mutex};
  std::shared_ptr<RendezvousServer>& server = servers[settings.rendezvous];
  if (!server && start) {
    server = std::make_shared<RendezvousServer>(
        ServerOptions{settings.rendezvous, settings.token, settings.insecure, print_event});
  }
  return server;
}

[[noreturn]] void exit_at_once(int status) {
  // Another thread may hold a stream's lock for ever, as when it waits for input.
  for (std::FILE* stream : {stdout, stderr}) {
    if (ftrylockfile(stream) == 0) std::fflush(stream);
  }
  std::_Exit(status);
}

}  // namespace

RendezvousClient::RendezvousClient(Loop& loop, Settings settings, std::function<void()> on_failure)
    : loop_(loop), settings_(std::move(settings)), on_failure_(std::move(on_failure)) {}

Handshake RendezvousClient::call(const Address& address, Seconds limit, std::string& error) {
  const auto outcome = std::make_shared<std::promise<Handshake>>();
  std::future<Handshake> done = outcome->get_future();
  loop_.dial(address, limit, [&, outcome](const StreamPtr& stream, const std::string& why) {
    error = why;
    if (!stream) return outcome->set_value({});
    near_end_ = Address::near_end(stream->socket());
    far_end_ = Address::far_end(stream->socket());
    shake_as_caller(stream, {settings_.token, std::string{rendezvous_purpose}}, settings_.rank,
                    [&, outcome, stream](Handshake shaken) {
                      error = shaken.problem();
                      if (shaken) stream_ = stream;
                      outcome->set_value(shaken);
                    });
  });
  return done.get();
}

void RendezvousClient::reach() {
  const auto deadline = Clock::now() + Duration{settings_.timeout.value};
  if (settings_.rank == 0) served_ = served_at(settings_, false);
  std::string error;
  for (Duration pause{0.002};; pause = std::min(2 * pause, max_pause)) {
    std::vector<Address> addresses;
    try {
      addresses = Address::resolve(settings_.rendezvous);
    } catch (const InputError& unknown) {
      error = unknown.what();  // Schedulers publish a host's name only once it is up.
    }
    for (const Address& address : addresses) {
      // This rank would have to listen on the same network, so it need not wait to find that out.
      if (settings_.interface.empty()) check_exposure(address, settings_.may_be_public());
      const Duration share = (deadline - Clock::now()) / addresses.size();
      const Handshake shaken = call(address, {std::max(share, max_pause).count()}, error);
      if (shaken) return;
      if (shaken.result == Handshake::Result::closed) continue;
      throw CommunicationError(
          fmt::format("refused by the rendezvous at {}: {}", settings_.rendezvous, error));
    }
    if (settings_.rank == 0 && !served_ && !addresses.empty() && addresses.front().is_here()) {
      served_ = served_at(settings_, true);
    } else if (Clock::now() > deadline) {
      throw CommunicationError(fmt::format(
          "cannot reach the rendezvous at {} within {}: {}; rank 0 or the launcher should serve it",
          settings_.rendezvous, to_string(settings_.timeout), error));
    } else {
      std::this_thread::sleep_for(pause);
    }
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
  changed_.wait(lock, [this] { return roster_ || failure_; });
  if (roster_) return std::move(*roster_);
  lock.unlock();
  if (served_) served_->wait_until_idle();
  throw CommunicationError(*failure());
}

void RendezvousClient::handle(std::optional<Message> message) {
  silent_ = {};
  if (!message) {
    if (!leaving_) {
      fail(fmt::format("lost {}: that process ended, or its connection broke", server_name_));
    }
    const std::scoped_lock lock{mutex_};
    hung_up_ = true;
    changed_.notify_all();
  } else if (const auto* assignment = std::get_if<RankAssignment>(&*message)) {
    rank_ = assignment->rank;
  } else if (auto* roster = std::get_if<Roster>(&*message)) {
    roster->rank = rank_;
    if (std::ssize(roster->peers) != settings_.size || roster->rank < 0 ||
        roster->rank >= settings_.size) {
      return fail("the rendezvous broke the protocol");
    }
    if (roster->peers.front().serves) {
      server_name_ = name_rank(0, roster->peers.front()) + " (which serves the rendezvous)";
    }
    const std::scoped_lock lock{mutex_};
    roster_ = std::move(*roster);
    changed_.notify_all();
  } else if (const auto* failure = std::get_if<Failure>(&*message)) {
    fail(failure->reason);
  } else if (const auto* abort = std::get_if<Abort>(&*message)) {
    if (served_) served_->wait_until_idle();
    exit_at_once(abort->status);
  }
}

void RendezvousClient::tick(Seconds passed) {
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
  if (served_) served_->wait_until_idle();
}

void RendezvousClient::abort(int status, std::string_view reason) {
  std::fflush(nullptr);
  tell(Abort{status, std::string{reason.substr(0, max_log_line_length)}});
  await_hang_up();  // The rendezvous's answer ends the process before this returns.
  fmt::print(stderr, "{}\n", reason);
  exit_at_once(status);
}

}  // namespace tutti::real
