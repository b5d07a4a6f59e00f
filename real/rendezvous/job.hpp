// One job as the rendezvous sees it. Every verdict is reached here, so all ranks blame the same
// cause rather than the neighbour that gave up before them.
#pragma once

#include <list>

#include "real/rendezvous/messages.hpp"
#include "real/rendezvous/server.hpp"

namespace tutti::real {

class Job {
 public:
  struct Member {
    StreamPtr stream;  ///< null once it has gone
    Join join;
    Seconds silent{};
    Beat beat{};
    std::optional<std::vector<Rank>> left{};  ///< Leave::linked, once it has left in good order
    /// Its process ended without leaving, as by _exit(). What it sent may be all that the others
    /// need, so the job fails only when one of them waits for more.
    bool lost = false;

    std::string name() const { return name_rank(join.rank, join.info); }
  };

  Job(const Join& first, std::function<void(const JobEvent&)> report);

  const std::string& id() const { return id_; }
  bool started() const { return started_; }
  /// Whether it has finished or failed.
  bool over() const { return over_; }
  bool has_left(Rank rank) const;
  bool has_lost_a_rank() const { return has_lost_a_rank_; }
  /// Whether this process is a member, as one that connects a second time is.
  bool has_process_of(const PeerInfo& info) const;
  bool is_full() const { return members_.size() == by_rank_.size(); }

  /// Why the newcomer cannot be a member; empty if it can.
  std::string refusal(const Join& join) const;
  Member& admit(StreamPtr stream, Join join);

  /// A member's message, or nothing when its connection has ended.
  void handle(Member& member, std::optional<Message> message);
  void tick(Seconds passed);

  void fail(Rank culprit, const std::string& reason);
  /// The process that serves the rendezvous ends, `how` being like `exited with status 3`.
  void server_exited(const std::string& how);

  /// The process of a rank has ended, as its launcher saw.
  void exited(Rank rank, const std::string& how, bool succeeded);

 private:
  const Member* member_at(Rank rank) const;
  void start();
  void depart(Member& member);
  void examine_waits(const Member& member);
  void look_for_deadlock();
  void end(const Message& last_word, const JobEvent& event);
  std::string missing_ranks() const;

  std::string id_;
  Seconds timeout_;
  std::function<void(const JobEvent&)> report_;
  std::list<Member> members_;
  std::vector<Member*> by_rank_;  ///< null until that rank has joined
  Seconds age_{};
  std::size_t departures_ = 0;
  bool has_lost_a_rank_ = false;
  bool started_ = false;
  bool over_ = false;
};

}  // namespace tutti::real
