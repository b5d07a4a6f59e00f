#include "algorithms/runtime/iteration_clock.hpp"

#include <limits>

namespace tutti::detail {
namespace {
constexpr Word closing_word = -1;
}

IterationClock::IterationClock(Channel channel)
    : channel_(channel), iterations_(channel.size(), -1), incoming_(channel.size()) {
  for (Rank from = 0; from < channel.size(); ++from) {
    if (from != channel.rank()) incoming_[from] = channel.recv_word(from);
  }
}

void IterationClock::send_to_all(Word word) {
  for (Rank to = 0; to < channel_.size(); ++to) {
    if (to != channel_.rank()) outgoing_.push_back(channel_.send_word(to, word));
  }
}

void IterationClock::announce(Word iteration) {
  while (!outgoing_.empty() && outgoing_.front().test()) outgoing_.pop_front();
  iterations_[channel_.rank()] = iteration;
  send_to_all(iteration);
}

void IterationClock::take(Rank from) {
  const Word word = incoming_[from].word();
  if (word == closing_word) return;
  iterations_[from] = word;
  incoming_[from] = channel_.recv_word(from);
}

void IterationClock::listen() {
  for (Rank from = 0; from < channel_.size(); ++from) {
    while (incoming_[from].active() && incoming_[from].test()) take(from);
  }
}

Task IterationClock::wait_for(Word iteration) {
  for (Rank from = 0; from < channel_.size(); ++from) {
    while (incoming_[from].active() && iterations_[from] < iteration) {
      co_await incoming_[from];
      take(from);
    }
  }
}

Task IterationClock::close() {
  send_to_all(closing_word);
  co_await wait_for(std::numeric_limits<Word>::max());
  for (; !outgoing_.empty(); outgoing_.pop_front()) co_await outgoing_.front();
}

}  // namespace tutti::detail
