#include "real/rendezvous/client.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::real {
namespace {

constexpr Seconds max_heartbeat_interval{1};

[[noreturn]] void exit_at_once(int status) {
  // Another thread may hold a stream's lock for ever, as when it waits for input.
  for (std::FILE* stream : {stdout, stderr}) {
    if (ftrylockfile(stream) == 0) std::fflush(stream);
  }
  std::_Exit(status);
}

std::string shortened(std::string_view text) {
  return std::string{text.substr(0, max_log_line_length)};
}

}  // namespace

template <class Condition>
void RendezvousClient::await(std::string_view function, const Condition& condition) {
  const std::chrono::duration<double> between_asks{detail::time_between_asks.value};
  std::unique_lock lock{mutex_};
  while (!changed_.wait_for(lock, between_asks, condition)) {
    lock.unlock();
    throw_if_interrupted(function);
    lock.lock();
  }
}

const Contact& RendezvousClient::reach() {
  return contact_.emplace(reach_rendezvous(loop_, settings_));
}

void RendezvousClient::join(PeerInfo info) {
  info.serves = contact_->served != nullptr;
  loop_.run([&] {
    server_name_ = "the rendezvous at " + settings_.rendezvous;
    listen_to(std::move(contact_->stream));
    tell(Join{.job = settings_.job,
              .rank = settings_.rank,
              .size = settings_.size,
              .timeout = settings_.timeout.value,
              .info = std::move(info),
              .terms = {{"TUTTI_TRANSPORT", settings_.transport},
                        {"TUTTI_ENCRYPT", settings_.encrypt ? "1" : "0"},
                        {"TUTTI_STRICT", settings_.strict ? "1" : "0"},
                        {"the content of TUTTI_TUNING", settings_.tuning_digest}}});
  });
  loop_.on_tick([this](Seconds passed) { tick(passed); });
  await("connect", [this] { return !view_.ranks.empty() || failure_; });
  // The other ranks must have their answers before this process may end.
  if (contact_->served) contact_->served->flush();
  const std::scoped_lock lock{mutex_};
  if (view_.ranks.empty()) throw CommunicationError(failure_->reason);
}

void RendezvousClient::listen_to(StreamPtr stream) {
  silent_ = {};
  receive_messages(stream, [this, own = stream.get()](std::optional<Message> message) {
    if (own != stream_.get()) return;
    if (!message) return lose_server(/*is_silent=*/false);
    silent_ = {};
    handle(std::move(*message));
  });
  const std::scoped_lock lock{mutex_};
  stream_ = std::move(stream);
}

void RendezvousClient::handle(Message message) {
  if (const auto* beat = std::get_if<Heartbeat>(&message)) {
    for (const Rank rank : beat->lost) callbacks_.on_loss(rank);
  } else if (const auto* assignment = std::get_if<RankAssignment>(&message)) {
    roster_.rank = assignment->rank;
  } else if (auto* roster = std::get_if<Roster>(&message)) {
    take_roster(std::move(*roster));
  } else if (auto* view = std::get_if<View>(&message)) {
    take_view(std::move(*view));
  } else if (auto* failure = std::get_if<Failure>(&message)) {
    fail(std::move(*failure));
  } else if (const auto* parting = std::get_if<Parting>(&message)) {
    drop_out(parting->reason);
  } else if (const auto* abort = std::get_if<Abort>(&message)) {
    if (contact_->served) contact_->served->flush();
    exit_at_once(abort->status);
  }
}

void RendezvousClient::take_roster(Roster roster) {
  roster.rank = roster_.rank;
  if (std::ssize(roster.peers) != settings_.size || roster.rank < 0 ||
      roster.rank >= settings_.size || succession_) {
    return drop_out("the rendezvous broke the protocol");
  }
  roster_ = std::move(roster);
  if (const auto server = std::ranges::find(roster_.peers, true, &PeerInfo::serves);
      server != roster_.peers.end()) {
    name_server(static_cast<Rank>(server - roster_.peers.begin()));
  }
  succession_.emplace(loop_, roster_, settings_.timeout, callbacks_.dial,
                      [this](Rank rank, StreamPtr stream) { rejoin(rank, std::move(stream)); });
  take_view(View::of_all(settings_.size));
}

void RendezvousClient::take_view(View view) {
  if (!succession_ || !view.fits(roster_.rank, settings_.size))
    return drop_out("the rendezvous broke the protocol");
  request_.reset();
  succession_->confirm();
  const std::scoped_lock lock{mutex_};
  view_ = std::move(view);
  failure_.reset();
  changed_.notify_all();
}

void RendezvousClient::name_server(Rank rank) {
  serving_rank_ = rank;
  server_name_ = name_rank(rank, roster_.peers[rank]) + " (which serves the rendezvous)";
}

void RendezvousClient::lose_server(bool is_silent) {
  if (leaving_) return hang_up();
  const Problem problem = stream_->problem();
  const std::string reason = is_silent
                                 ? silence_of(server_name_, settings_.timeout)
                                 : fmt::format("lost {}: {}", server_name_,
                                               problem && !problem.is_hang_up()
                                                   ? problem.text()
                                                   : "that process ended, or its connection broke");
  if (!serving_rank_) return drop_out(reason);
  if (is_silent) {
    tell(Parting{fmt::format("heard nothing from the rendezvous for {}, and has turned to another",
                             to_string(settings_.timeout))});
    fail({reason, {*serving_rank_}, view_.epoch});
    const std::scoped_lock lock{mutex_};
    deserted_.push_back(std::exchange(stream_, nullptr));
    changed_.notify_all();
  } else {
    // A rank that has simply ended fails only those who wait for it.
    if (!problem.is_hang_up()) fail({reason, {}, view_.epoch});
    hang_up();
  }
  succession_->search(view_, is_silent ? serving_rank_ : std::nullopt);
}

// The last server may not have heard, or passed on, what this rank told it.
void RendezvousClient::rejoin(Rank server, StreamPtr stream) {
  if (!stream) return drop_out(fmt::format("lost {}, and no rank takes it over", server_name_));
  name_server(server);
  listen_to(std::move(stream));
  tell(Rejoin{roster_.rank, view_});
  if (failure_) tell(*failure_);
  if (request_) tell(*request_);
  send_heartbeat();
}

void RendezvousClient::tick(Seconds passed) {
  silent_ += passed;
  since_beat_ += passed;
  if (succession_) succession_->tick(passed, silent_);
  if (!stream_) return;
  if (silent_ > settings_.timeout) {
    lose_server(/*is_silent=*/true);
  } else if (since_beat_ >= std::min(0.125 * settings_.timeout, max_heartbeat_interval)) {
    send_heartbeat();
  }
}

void RendezvousClient::send_heartbeat() {
  since_beat_ = {};
  std::unique_lock lock{mutex_};
  const Message message = status_;
  lock.unlock();
  if (!leaving_) tell(message);
}

void RendezvousClient::tell(const Message& message) {
  if (stream_) send(*stream_, message);
}

void RendezvousClient::fail(Failure failure) {
  {
    const std::scoped_lock lock{mutex_};
    if (failure_ || failure.epoch != view_.epoch) return;
    failure_ = std::move(failure);
    changed_.notify_all();
  }
  callbacks_.on_failure();
}

void RendezvousClient::drop_out(const std::string& reason) {
  loop_.stop_accepting();
  if (succession_) succession_->stop();
  hang_up();
  fail({reason, {}, view_.epoch});
  const std::scoped_lock lock{mutex_};
  out_because_ = reason;
  changed_.notify_all();
}

void RendezvousClient::hang_up() {
  const std::scoped_lock lock{mutex_};
  if (stream_) std::exchange(stream_, nullptr)->close();
  changed_.notify_all();
}

std::uint32_t RendezvousClient::epoch() const {
  const std::scoped_lock lock{mutex_};
  return view_.epoch;
}

std::optional<Failure> RendezvousClient::failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

bool RendezvousClient::is_connected() const {
  const std::scoped_lock lock{mutex_};
  return stream_ != nullptr;
}

void RendezvousClient::set_status(Heartbeat status, bool at_once) {
  const std::scoped_lock lock{mutex_};
  status_ = std::move(status);
  if (at_once) loop_.post([this] { send_heartbeat(); });
}

void RendezvousClient::log(std::string_view line) {
  loop_.run([&] { tell(Log{shortened(line)}); });
}

void RendezvousClient::report_failure(std::string_view reason) {
  loop_.run([&] {
    if (failure_) return;
    fail({shortened(reason), {}, view_.epoch});
    tell(*failure_);
  });
}

void RendezvousClient::ask_to_shrink(Leave links) {
  set_status({}, false);
  loop_.run([&] { tell(request_.emplace(Shrink{std::move(links), view_.epoch})); });
}

View RendezvousClient::await_view_after(std::uint32_t epoch) {
  await("shrink", [&] { return view_.epoch > epoch || out_because_; });
  // The other ranks must have the view before this process may end.
  if (contact_->served) contact_->served->flush();
  const std::scoped_lock lock{mutex_};
  if (out_because_) throw CommunicationError("shrink failed: " + *out_because_);
  return view_;
}

void RendezvousClient::await_hang_up() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return !stream_; });
}

void RendezvousClient::leave(Leave leave) {
  loop_.run([&] {
    leaving_ = true;
    // The ranks that then look for a successor must not find this one.
    loop_.stop_accepting();
    tell(std::move(leave));
    if (!stream_) succession_->stop();
  });
  await_hang_up();
  loop_.run([&] { succession_->stop(); });
}

void RendezvousClient::abort(int status, std::string_view reason) {
  std::fflush(nullptr);
  loop_.run([&] { tell(Abort{status, shortened(reason)}); });
  await_hang_up();  // The rendezvous's answer ends the process before this returns.
  fmt::print(stderr, "{}\n", reason);
  exit_at_once(status);
}

}  // namespace tutti::real
