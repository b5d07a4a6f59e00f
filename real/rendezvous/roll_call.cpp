#include "real/rendezvous/roll_call.hpp"

namespace tutti::real {
namespace {

// Another program may have taken the port since.
bool shows_an_end(Problem problem) {
  return problem.error == ECONNREFUSED || problem.kind == Problem::Kind::other_program ||
         problem.kind == Problem::Kind::wrong_token;
}

}  // namespace

void RollCall::call(Rank rank) {
  if (entries_.try_emplace(rank).second) attempt(rank);
}

void RollCall::attempt(Rank rank) {
  const std::uint64_t number = entries_[rank].attempt = ++attempts_;
  dial_(rank, [this, rank, number](const StreamPtr& stream, Problem problem) {
    const auto found = entries_.find(rank);
    if (found == entries_.end() || found->second.attempt != number) return;
    Entry& entry = found->second;
    entry.attempt = 0;
    if (problem && !shows_an_end(problem)) {
      // A process that is just ending may accept and then close. Later retries wait for a tick.
      if (!std::exchange(entry.has_failed, true)) attempt(rank);
      return;
    }
    entry.answer = problem ? Answer::ended : Answer::present;
    entry.stream = stream;
    on_answer_(rank);
  });
}

RollCall::Answer RollCall::answer_of(Rank rank) const {
  const auto found = entries_.find(rank);
  return found == entries_.end() ? Answer::not_called : found->second.answer;
}

StreamPtr RollCall::take(Rank rank) { return entries_.extract(rank).mapped().stream; }

void RollCall::hang_up() {
  std::erase_if(entries_, [](const auto& entry) {
    return entry.second.answer == Answer::pending || entry.second.answer == Answer::present;
  });
}

void RollCall::tick(Seconds passed) {
  std::vector<Rank> silent;
  for (auto& [rank, entry] : entries_) {
    if (entry.answer != Answer::pending) continue;
    entry.waited += passed;
    if (entry.waited > timeout_) {
      entry = {.answer = Answer::silent};
      silent.push_back(rank);
    } else if (entry.attempt == 0) {
      attempt(rank);
    }
  }
  for (const Rank rank : silent) on_answer_(rank);
}

}  // namespace tutti::real
