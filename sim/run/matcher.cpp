#include "sim/run/matcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"

namespace tutti::sim {
namespace {

std::uint64_t key_of(Rank from, Rank to) {
  return (static_cast<std::uint64_t>(from) << 32U) | static_cast<std::uint32_t>(to);
}

void match(Message& message, detail::Operation& receive) {
  message.matched = true;
  message.receive = &receive;
  receive.state = &message;
  if (message.signature != receive.call->signature) {
    throw CommunicationError(detail::describe_mismatch(message.from, message.signature, message.to,
                                                       receive.call->signature));
  }
  if (!detail::is_framed(receive) && message.size.value != detail::fixed_size(receive)) {
    throw CommunicationError(
        fmt::format("{}: rank {} sends {} bytes, but rank {} expects {} at {}:{}",
                    describe(message.signature), message.from, message.size.value, message.to,
                    detail::fixed_size(receive), receive.site.file_name(), receive.site.line()));
  }
}

}  // namespace

Connection* Matcher::find(Rank from, Rank to) const {
  const Sender& sender = senders_[from];
  for (std::size_t i = 0; i < Sender::near; ++i) {
    if (sender.peers[i] == to) return sender.connections[i];
  }
  if (sender.others == 0) return nullptr;
  const auto known = others_.find(key_of(from, to));
  return known != others_.end() ? known->second : nullptr;
}

Connection& Matcher::between(Rank from, Rank to) {
  if (Connection* known = find(from, to)) return *known;
  Connection& connection = storage_.take();
  connection.from = from;
  connection.to = to;
  connection.routed = false;
  connection.other_queues.clear();
  if (lasting_left_ > 0) {
    --lasting_left_;
    ++connection.users;
  }
  Sender& sender = senders_[from];
  if (auto* free = std::ranges::find(sender.peers, Sender::nobody); free != sender.peers.end()) {
    *free = to;
    sender.connections[free - sender.peers.begin()] = &connection;
  } else {
    ++sender.others;
    others_.emplace(key_of(from, to), &connection);
  }
  return connection;
}

Connection& Matcher::open(Rank from, Rank to) {
  Connection& connection = between(from, to);
  ++connection.users;
  if (Connection* last = std::exchange(senders_[from].last_used, &connection);
      last != &connection) {
    ++connection.users;
    if (last != nullptr) release(*last);
  }
  return connection;
}

void Matcher::release(Connection& connection) {
  if (--connection.users > 0) return;
  Sender& sender = senders_[connection.from];
  if (auto* peer = std::ranges::find(sender.peers, connection.to); peer != sender.peers.end()) {
    *peer = Sender::nobody;
  } else {
    --sender.others;
    others_.erase(key_of(connection.from, connection.to));
  }
  storage_.give_back(connection);
}

void Matcher::add_message(Message& message) {
  Connection& connection = *message.connection;
  detail::Operation* receive = connection.receives.take(message.tag);
  if (receive == nullptr) return connection.unmatched.push(message);
  --connection.users;
  match(message, *receive);
}

Message* Matcher::add_receive(Rank rank, detail::Operation& receive) {
  Connection& connection = between(receive.peer, rank);
  if (Message* message = connection.unmatched.take(receive.tag)) {
    match(*message, receive);
    return message;
  }
  ++connection.users;
  connection.receives.push(receive);
  return nullptr;
}

void Matcher::withdraw(Rank rank, detail::Operation& receive) {
  Connection* connection = find(receive.peer, rank);
  if (connection != nullptr && connection->receives.remove(receive)) release(*connection);
}

std::string Matcher::describe_unmatched() const {
  constexpr std::size_t max_listed = 8;
  std::vector<std::pair<Rank, std::string>> ends;
  const auto where = [](const detail::Operation& operation) {
    if (operation.site.line() == 0) return "in " + describe(operation.call->signature);
    return fmt::format("in {} at {}:{}", describe(operation.call->signature),
                       operation.site.file_name(), operation.site.line());
  };
  // Connections that are closed hold nothing.
  for (const Connection& pair : storage_.all()) {
    if (const detail::Operation* receive = pair.receives.any()) {
      ends.emplace_back(
          pair.to, fmt::format("waits for a message from rank {} {}", pair.from, where(*receive)));
    }
    if (const Message* message = pair.unmatched.any()) {
      ends.emplace_back(
          pair.from,
          message->send != nullptr
              ? fmt::format("waits for rank {} to receive {}", pair.to, where(*message->send))
              : fmt::format("sent rank {} a message that it never received, in {}", pair.to,
                            describe(message->signature)));
    }
  }
  std::ranges::sort(ends);
  std::string text;
  for (std::size_t i = 0; i < std::min(ends.size(), max_listed); ++i) {
    text += fmt::format("\n  rank {} {}", ends[i].first, ends[i].second);
  }
  if (ends.size() > max_listed) text += fmt::format("\n  and {} more", ends.size() - max_listed);
  return text;
}

}  // namespace tutti::sim
