#include "sim/run/actors.hpp"

#include <fmt/core.h>

#include <cmath>

#include "algorithms/runtime/session.hpp"

namespace tutti::sim {

void ActorRank::start(std::function<void()> body) {
  fiber_.start([this, run = std::move(body)] {
    run();
    end_ = now();
    job_.count_finished();
  });
}

// The rank goes on after the other events of this moment.
void ActorRank::wake() {
  if (std::exchange(blocked_, false)) simulation().engine.after({}, *this);
}

void ActorRank::happen() {
  if (!was_killed_) fiber_.resume();
}

void ActorRank::block() {
  blocked_ = true;
  fiber_.pause();
}

void ActorRank::begin(const detail::Call& call) {
  last_call_ = call.signature;
  throw_if_job_failed();
  SimulatedEndpoint::begin(call);
}

void ActorRank::progress(bool wait) {
  throw_if_job_failed();
  if (!wait) return sleep(time_of_a_poll);
  // An alarm cannot be taken back, so it is kept until it has rung.
  std::erase_if(deadlines_, [](const auto& deadline) { return deadline.second.rung; });
  if (terms.deadline != detail::never && !deadlines_.contains(terms.deadline))
    set(deadlines_[terms.deadline], std::max(terms.deadline - now(), time_of_a_poll));
  block();
}

void ActorRank::throw_if_job_failed() const {
  if (!job_.failure_) return;
  throw CommunicationError(
      fmt::format("{} failed: {}", describe(last_call_), job_.failure_->what()),
      job_.failure_->lost_ranks());
}

detail::Survivors ActorRank::shrink() {
  // The other ranks learn of this rank's error only here, so that an error which the program does
  // not catch ends the simulation with its own message.
  if (const auto reason = std::exchange(own_failure_, std::nullopt))
    job_.fail(fmt::format("rank {} reports: {}", rank(), *reason));
  is_shrinking_ = true;
  job_.count_finished();
  while (is_shrinking_) block();
  return {job_.members_, nullptr};
}

void ActorRank::compute(Seconds time) {
  if (time.value < 0 || !std::isfinite(time.value))
    throw InputError(fmt::format("a compute time of {} s is not possible", time.value));
  sleep(slowdown * time, has_progress_thread);
}

void ActorRank::log(std::string_view line) { Endpoint::log(fmt::format("[{}] {}", rank(), line)); }

void ActorRank::abort(int status, std::string_view reason) {
  end_with(CommunicationError(
      fmt::format("rank {} aborted the job with status {}: {}", rank(), status, reason)));
}

// Completed operations wake the actor too, and it then sleeps on.
void ActorRank::sleep(Seconds time, bool in_background) {
  Alarm alarm;
  set(alarm, time);
  while (!alarm.rung) {
    if (in_background && session != nullptr) session->resume_in_background();
    block();
  }
}

void ActorRank::set(Alarm& alarm, Seconds time) {
  alarm.sleeper = this;
  simulation().engine.after(time, alarm);
}

void ActorRank::Alarm::happen() {
  rung = true;
  sleeper->wake();
}

ActorJob::ActorJob(Simulation& simulation, Rank ranks) : engine_(simulation.engine) {
  for (Rank rank = 0; rank < ranks; ++rank) {
    ranks_.push_back(std::make_shared<ActorRank>(simulation, rank, *this));
    members_.push_back(rank);
  }
}

void ActorJob::schedule(const Kill& kill) {
  KillEvent& event = kills_.emplace_back();
  event.job = this;
  event.victim = ranks_[kill.rank].get();
  engine_.at(kill.time, event);
}

void ActorJob::kill(ActorRank& victim) {
  if (victim.end_) return;
  victim.was_killed_ = true;
  victim.end_ = engine_.now();
  fail(fmt::format("rank {} was killed at {}", victim.rank(), to_string(engine_.now())));
  if (!victim.is_shrinking_) count_finished();
}

void ActorJob::fail(const std::string& reason) {
  if (failure_) return;
  std::vector<Rank> lost;
  for (Rank place = 0; place < std::ssize(members_); ++place) {
    ActorRank& member = *ranks_[members_[place]];
    if (member.end_) lost.push_back(place);
    member.wake();
  }
  failure_.emplace(reason, std::move(lost));
  has_ever_failed_ = true;
}

void ActorJob::count_finished() {
  if (++finished_ < members_.size()) return;
  std::erase_if(members_, [this](Rank rank) { return ranks_[rank]->end_.has_value(); });
  finished_ = 0;
  failure_.reset();
  for (const Rank rank : members_) {
    ranks_[rank]->is_shrinking_ = false;
    ranks_[rank]->wake();
  }
}

}  // namespace tutti::sim
