// Finds out, without a rendezvous, which ranks are still there. It runs on the loop's thread.
#pragma once

#include <map>

#include "real/net/handshake.hpp"

namespace tutti::real {

class RollCall {
 public:
  enum class Answer : std::uint8_t {
    not_called,
    pending,
    present,
    ended,   ///< its host says that it no longer listens
    silent,  ///< for the whole timeout
  };

  /// Makes one attempt to connect to a rank's listener.
  using Dial = std::function<void(Rank, Connected)>;

  RollCall(Dial dial, Seconds timeout, std::function<void(Rank)> on_answer)
      : dial_(std::move(dial)), timeout_(timeout), on_answer_(std::move(on_answer)) {}

  /// Keeps dialling until there is an answer. Does nothing for a rank that was called already.
  void call(Rank rank);
  Answer answer_of(Rank rank) const;
  /// The connection to a rank that is present. The rank then counts as not called.
  StreamPtr take(Rank rank);
  void set_silent(Rank rank) { entries_[rank] = {.answer = Answer::silent}; }
  /// Forgets all but the ranks that have ended or are silent.
  void hang_up();
  void tick(Seconds passed);

 private:
  struct Entry {
    Answer answer = Answer::pending;
    StreamPtr stream{};
    Seconds waited{};
    std::uint64_t attempt = 0;  ///< the one under way, or 0
    bool has_failed = false;
  };

  void attempt(Rank rank);

  Dial dial_;
  Seconds timeout_;
  std::function<void(Rank)> on_answer_;
  std::map<Rank, Entry> entries_;
  std::uint64_t attempts_ = 0;
};

}  // namespace tutti::real
