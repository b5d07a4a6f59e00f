// The protocol behind bounded staleness. A rank sends each new iteration to every other as a word,
// and ends with a closing word. Only close() waits for a send, so it needs no buffering.
#pragma once

#include <deque>
#include <tutti/channel.hpp>
#include <vector>

namespace tutti::detail {

class IterationClock {
 public:
  explicit IterationClock(Channel channel);

  void announce(Word iteration);
  /// Takes in what has arrived, without waiting.
  void listen();
  /// Until every rank that has not closed is known to have reached `iteration`.
  Task wait_for(Word iteration);
  Task close();

  /// By rank; -1 until a rank has announced.
  const std::vector<Word>& iterations() const { return iterations_; }

 private:
  void send_to_all(Word word);
  void take(Rank from);

  Channel channel_;
  std::vector<Word> iterations_;
  std::vector<Request> incoming_;  // empty once that rank has closed
  std::deque<Request> outgoing_;
};

}  // namespace tutti::detail
