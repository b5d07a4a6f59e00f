// One job as the rendezvous sees it. Every verdict is reached here, so all ranks blame the same
// cause rather than the neighbour that gave up before them, and agree on who is left.
#pragma once

#include <list>

#include "real/rendezvous/messages.hpp"
#include "real/rendezvous/server.hpp"

namespace tutti::real {

class Job {
 public:
  struct Member {
    enum class State : std::uint8_t {
      expected,  ///< it has yet to find the rank that took over the rendezvous
      present,
      left,      ///< in good order
      ended,     ///< its process, without leaving
      expelled,  ///< it may still be running, and may have found other ranks
    };

    std::string name() const { return name_rank(join.rank, join.info); }
    bool is_in_job() const { return state == State::expected || state == State::present; }
    void close_links(Leave leave) {
      linked = std::move(leave.linked);
      beat = {.recent = std::move(leave.recent)};
    }

    StreamPtr stream;  ///< null unless it is present
    Join join;
    State state = State::present;
    Seconds silent{};
    Heartbeat beat{};
    std::uint32_t epoch = 0;  ///< of the latest view that it has, or was sent
    /// Leave::linked, once it has left or has asked to shrink that view.
    std::optional<std::vector<Rank>> linked{};
  };

  /// What serves the job.
  struct Host {
    const Loop& loop;
    std::function<void(const JobEvent&)> report;
    Rank max_losses = std::numeric_limits<Rank>::max();
  };

  Job(Host host, const Join& first);
  /// A running job, whose rendezvous the rank of `roster` takes over. All members are expected.
  /// `out_of_touch` is the longest that this rank has gone without a rendezvous since that view.
  Job(Host host, const Roster& roster, const View& view, Seconds timeout, Seconds out_of_touch);

  const std::string& id() const { return id_; }
  bool started() const { return started_; }
  /// A job that has failed runs again once it has shrunk.
  bool is_running() const { return started_ && !over_ && !failure_; }
  /// Whether nothing more can happen in it.
  bool over() const { return over_; }
  bool has_left(Rank rank) const;
  /// Whether it has ever failed or lost a rank.
  bool has_had_trouble() const { return has_had_trouble_; }
  /// Whether this process is a member, as one that connects a second time is.
  bool has_process_of(const PeerInfo& info) const;
  bool is_full() const { return members_.size() == by_rank_.size(); }

  /// Why the newcomer cannot be a member; empty if it can.
  std::string refusal(const Join& join) const;
  Member& admit(StreamPtr stream, Join join);

  /// After a takeover. Returns null for a rank that is out of the job, and tells it so.
  Member* readmit(const StreamPtr& stream, const Rejoin& rejoin);
  bool expects(Rank rank) const;
  /// An expected rank will not come: it has ended, or else is silent.
  void give_up_on(Rank rank, bool has_ended);

  /// A member's message, or nothing when its connection has ended.
  void handle(Member& member, std::optional<Message> message);
  void tick(Seconds passed);

  void fail(Rank culprit, const std::string& reason);
  /// The process that serves the rendezvous ends, `how` being like `exited with status 3`.
  void server_exited(const std::string& how);

  /// The process of a rank has ended, as its launcher saw.
  void exited(Rank rank, const std::string& how, bool succeeded);

 private:
  Member* member_at(Rank rank) const;
  /// The rank that served the rendezvous at the start, or null.
  const Member* first_server() const;
  std::string loss_of(const Member& member) const;
  void start();
  void lose_connection(Member& member);
  void note_end(Member& member, Seconds out_of_touch);
  void depart(Member& member, Member::State state);
  Heartbeat notice_of_ended_ranks() const;
  /// Puts a member out of the job. `expel` also fails the job.
  void dismiss(Member& member, const std::string& reason);
  void expel(Member& member, const std::string& reason);
  /// Follows every change in a member's state.
  void review();
  void examine_waits(const Member& member);
  void look_for_deadlock();
  void tell_all(const Message& message);
  void end(const Message& last_word);
  std::string missing_ranks() const;

  // In shrinking.cpp.
  bool may_have_missed_a_shrink(Seconds out_of_touch) const;
  void adopt(const View& view);
  void shrink_if_all_ask();
  void send_view();
  std::string objection_to(const View& next) const;

  Host host_;
  std::string id_;
  Seconds timeout_;
  std::list<Member> members_;
  std::vector<Member*> by_rank_;  ///< null until that rank has joined
  View view_;
  std::optional<Failure> failure_;  ///< of that view
  Rank successor_ = -1;             ///< the rank that serves this object, after a takeover
  Seconds out_of_touch_{};          ///< that rank's, before the takeover
  Seconds age_{};
  bool has_had_trouble_ = false;
  bool has_sent_notice_ = false;  ///< since the last tick
  bool started_ = false;
  bool over_ = false;
};

}  // namespace tutti::real
