// Replaces a rendezvous that a rank served, once that rank has ended or is silent: the lowest rank
// that still answers takes over. This runs on the loop's thread, also while the program computes.
#pragma once

#include "real/rendezvous/job.hpp"
#include "real/rendezvous/roll_call.hpp"

namespace tutti::real {

class Succession {
 public:
  /// Gives the new server and a connection to it, or null if no rank answers.
  using Found = std::function<void(Rank, StreamPtr)>;

  Succession(const Loop& loop, const Roster& roster, Seconds timeout, RollCall::Dial dial,
             Found found);

  /// Looks for a server among the ranks of `view`, but not at `silent`.
  void search(View view, std::optional<Rank> silent);
  /// Takes a connection from a rank that seeks a server, or from a server that seeks this rank.
  void answer(const StreamPtr& stream);
  /// `silent` is the time since this rank last heard from a rendezvous.
  void tick(Seconds passed, Seconds silent);
  /// This rank is in a new view, so no other ranks can have gone on without it so far.
  void confirm() { out_of_touch_ = {}; }
  /// Closes every connection, so that the other ranks do not wait for this one.
  void stop();

 private:
  struct Caller {
    StreamPtr stream;
    Seconds waited{};
  };

  void on_answer(Rank rank);
  void choose();
  void take_over();
  void watch(Rank rank);
  void serve(const StreamPtr& stream);

  const Loop& loop_;
  const Roster& roster_;
  Seconds timeout_;
  Found found_;
  RollCall roll_call_;
  std::optional<View> searched_;  ///< while a search is under way
  std::size_t width_ = 1;         ///< how many ranks it may wait for at once
  std::vector<Caller> callers_;   ///< whose messages stay unread until this rank serves
  std::vector<std::weak_ptr<Stream>> streams_;
  Seconds out_of_touch_{};  ///< the longest silence since this rank's view
  std::optional<Job> job_;
  bool is_stopped_ = false;
};

}  // namespace tutti::real
