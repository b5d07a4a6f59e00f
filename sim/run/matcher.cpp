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

Connection& Matcher::between(Rank from, Rank to) {
  if (Connection* last = last_used_[from]; last != nullptr && last->to == to) return *last;
  Connection*& known = open_[key_of(from, to)];
  if (known == nullptr) {
    known = &storage_.take();
    known->from = from;
    known->to = to;
    known->routed = false;
    known->other_queues.clear();
  }
  return *known;
}

Connection& Matcher::open(Rank from, Rank to) {
  Connection& connection = between(from, to);
  ++connection.users;
  if (Connection* last = std::exchange(last_used_[from], &connection); last != &connection) {
    ++connection.users;
    if (last != nullptr) release(*last);
  }
  return connection;
}

void Matcher::release(Connection& connection) {
  if (--connection.users > 0) return;
  open_.erase(key_of(connection.from, connection.to));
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
  const auto known = open_.find(key_of(receive.peer, rank));
  if (known != open_.end() && known->second->receives.remove(receive)) release(*known->second);
}

std::string Matcher::describe_unmatched() const {
  constexpr std::size_t max_listed = 8;
  std::vector<std::pair<Rank, std::string>> ends;
  const auto where = [](const detail::Operation& operation) {
    if (operation.site.line() == 0) return "in " + describe(operation.call->signature);
    return fmt::format("in {} at {}:{}", describe(operation.call->signature),
                       operation.site.file_name(), operation.site.line());
  };
  for (const auto& [key, pair] : open_) {
    if (const detail::Operation* receive = pair->receives.any()) {
      ends.emplace_back(pair->to, fmt::format("waits for a message from rank {} {}", pair->from,
                                              where(*receive)));
    }
    if (const Message* message = pair->unmatched.any()) {
      ends.emplace_back(
          pair->from,
          message->send != nullptr
              ? fmt::format("waits for rank {} to receive {}", pair->to, where(*message->send))
              : fmt::format("sent rank {} a message that it never received, in {}", pair->to,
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
