#include "real/rendezvous/succession.hpp"

#include "real/rendezvous/own_servers.hpp"

namespace tutti::real {

using Answer = RollCall::Answer;

Succession::Succession(const Loop& loop, const Roster& roster, Seconds timeout, RollCall::Dial dial,
                       Found found)
    : loop_(loop),
      roster_(roster),
      timeout_(timeout),
      found_(std::move(found)),
      roll_call_(std::move(dial), timeout, [this](Rank rank) { on_answer(rank); }) {}

void Succession::search(View view, std::optional<Rank> silent) {
  // A rank that has taken over the rendezvous cannot look for another.
  if (job_) return found_(-1, nullptr);
  if (silent) roll_call_.set_silent(*silent);
  searched_ = std::move(view);
  width_ = 1;
  choose();
}

void Succession::on_answer(Rank rank) {
  if (searched_) choose();
  if (job_) watch(rank);
}

void Succession::choose() {
  std::size_t pending = 0;
  for (const Rank rank : searched_->ranks) {
    if (pending == width_ || rank > roster_.rank) break;
    roll_call_.call(rank);
    const Answer answer = roll_call_.answer_of(rank);
    if (answer == Answer::pending) ++pending;
    if (answer != Answer::present) continue;
    if (pending != 0) return;
    StreamPtr stream = roll_call_.take(rank);
    roll_call_.hang_up();
    if (rank == roster_.rank) take_over();
    searched_.reset();
    return found_(rank, std::move(stream));
  }
  if (pending != 0) return;
  searched_.reset();
  found_(-1, nullptr);
}

void Succession::take_over() {
  allow_connections(2 * roster_.peers.size());
  job_.emplace(Job::Host{loop_, print_event}, roster_, *searched_, timeout_, out_of_touch_);
  for (const Caller& caller : std::exchange(callers_, {})) serve(caller.stream);
  for (const Rank rank : searched_->ranks) {
    if (rank != roster_.rank) watch(rank);
  }
}

// Ranks rejoin by themselves. The new server also dials each, to learn at once which have ended.
void Succession::watch(Rank rank) {
  const Answer answer = roll_call_.answer_of(rank);
  if (answer == Answer::ended || answer == Answer::silent)
    return job_->give_up_on(rank, answer == Answer::ended);
  if (answer != Answer::present) {
    if (job_->expects(rank) && rank != roster_.rank && !is_stopped_) roll_call_.call(rank);
    return;
  }
  const StreamPtr stream = roll_call_.take(rank);
  if (!job_->expects(rank)) return;
  streams_.push_back(stream);
  stream->close_after(timeout_);
  stream->read(1, [this, rank](const std::optional<std::string>& /*nothing*/) { watch(rank); });
}

void Succession::answer(const StreamPtr& stream) {
  if (is_stopped_) return;
  streams_.push_back(stream);
  job_ ? serve(stream) : callers_.push_back({stream});
}

void Succession::serve(const StreamPtr& stream) {
  const auto member = std::make_shared<Job::Member*>();
  receive_messages(stream, [this, stream, member](std::optional<Message> message) {
    if (is_stopped_) return;
    if (*member != nullptr) return job_->handle(**member, std::move(message));
    if (const auto* rejoin = message ? std::get_if<Rejoin>(&*message) : nullptr)
      *member = job_->readmit(stream, *rejoin);
  });
}

void Succession::tick(Seconds passed, Seconds silent) {
  if (is_stopped_) return;
  out_of_touch_ = std::max(out_of_touch_, silent);
  const bool has_server = !searched_ && silent < 0.25 * timeout_;
  roll_call_.tick(passed);
  if (job_) job_->tick(passed);
  // A silent host has many ranks, and waiting for each in turn would take a timeout apiece.
  if (searched_) {
    width_ = std::min(2 * width_, roster_.peers.size());
    choose();
  }
  for (Caller& caller : callers_) caller.waited += passed;
  std::erase_if(callers_, [&](const Caller& caller) {
    if (!has_server || caller.waited < 0.5 * timeout_) return false;
    send(*caller.stream, out_of_job("it has lost the rendezvous, which other ranks still reach"));
    return true;
  });
}

void Succession::stop() {
  is_stopped_ = true;
  searched_.reset();
  roll_call_.hang_up();
  for (const std::weak_ptr<Stream>& each : streams_) {
    if (const StreamPtr stream = each.lock()) stream->close();
  }
}

}  // namespace tutti::real
