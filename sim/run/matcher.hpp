// Matches messages with receives, first in first out for each source, destination and tag.
#pragma once

#include <array>
#include <forward_list>
#include <string>
#include <unordered_map>

#include "sim/run/linked_tag_queue.hpp"
#include "sim/run/message.hpp"

namespace tutti::sim {

/// One direction between two ranks.
struct Connection {
  Rank from = 0;
  Rank to = 0;
  std::size_t users = 0;
  bool routed = false;  ///< whether `queue` has its path
  SendQueue queue;
  std::forward_list<SendQueue> other_queues;
  LinkedTagQueue<Message> unmatched;
  LinkedTagQueue<detail::Operation> receives;
};

/// A match throws CommunicationError if the two ranks disagree.
class Matcher {
 public:
  /// The first `lasting` connections stay open, so that later calls find them routed. Any other
  /// exists only while it has users, so that memory does not grow with the number of pairs.
  Matcher(std::size_t ranks, std::size_t lasting) : senders_(ranks), lasting_left_(lasting) {}

  /// Returns the connection, with one more user.
  Connection& open(Rank from, Rank to);
  /// Counts one user less.
  void release(Connection& connection);

  /// Matches the message, or keeps it until a receive does.
  static void add_message(Message& message);
  /// Returns the message that the receive matches, or keeps the receive and returns null.
  Message* add_receive(Rank rank, detail::Operation& receive);
  /// Forgets a receive that no message has matched.
  void withdraw(Rank rank, detail::Operation& receive);

  /// A line for each rank that waits, and for each message that nobody received; or nothing.
  std::string describe_unmatched() const;

 private:
  // Most ranks have few connections at a time. Those are found in one cache line, with no hashing.
  struct alignas(64) Sender {
    static constexpr std::size_t near = 4;
    static constexpr Rank nobody = -1;

    std::array<Rank, near> peers{nobody, nobody, nobody, nobody};
    std::array<Connection*, near> connections{};
    Connection* last_used = nullptr;  // it stays open, to spare routing it again
    std::size_t others = 0;           // in `others_`
  };

  Connection* find(Rank from, Rank to) const;
  Connection& between(Rank from, Rank to);

  std::vector<Sender> senders_;
  std::unordered_map<std::uint64_t, Connection*> others_;
  Recycler<Connection> storage_;
  std::size_t lasting_left_;
};

}  // namespace tutti::sim
