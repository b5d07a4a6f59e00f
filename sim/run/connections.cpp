#include "sim/run/connections.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::sim {
namespace {

std::uint64_t key_of(Rank from, Rank to) {
  return (static_cast<std::uint64_t>(from) << 32U) | static_cast<std::uint32_t>(to);
}

}  // namespace

Connection& Connections::between(Rank from, Rank to) {
  if (Connection* last = last_used_[from]; last != nullptr && last->to == to) return *last;
  Connection*& known = open_[key_of(from, to)];
  if (known == nullptr) {
    known = &storage_.take();
    known->from = from;
    known->to = to;
    known->routed = false;
    known->other_wires.clear();
  }
  return *known;
}

Connection& Connections::use_to_send(Rank from, Rank to) {
  Connection& connection = between(from, to);
  ++connection.users;
  if (Connection* last = std::exchange(last_used_[from], &connection); last != &connection) {
    ++connection.users;
    if (last != nullptr) release(*last);
  }
  return connection;
}

void Connections::release(Connection& connection) {
  if (--connection.users > 0) return;
  open_.erase(key_of(connection.from, connection.to));
  storage_.give_back(connection);
}

void Connections::withdraw(Rank from, Rank to, const detail::Operation& receive) {
  const auto known = open_.find(key_of(from, to));
  if (known != open_.end() && known->second->receives.remove(receive)) release(*known->second);
}

Wire& Connections::wire_of(Connection& connection, topology::Way way) {
  Wire* wire = &connection.wire;
  if (std::exchange(connection.routed, true)) {
    if (wire->way == way || wire->route.medium() != topology::Route::Medium::network) return *wire;
    const auto known = std::ranges::find(connection.other_wires, way, &Wire::way);
    if (known != connection.other_wires.end()) return *known;
    wire = &connection.other_wires.emplace_front();
  }
  wire->way = way;
  fabric_.route(connection.from, connection.to, way, wire->route);
  return *wire;
}

std::string Connections::loose_ends() const {
  constexpr std::size_t max_listed = 8;
  std::vector<std::pair<Rank, std::string>> ends;
  const auto where = [](const detail::Operation& operation) {
    if (operation.site.line() == 0) return "in " + describe(operation.call->signature);
    return fmt::format("in {} at {}:{}", describe(operation.call->signature),
                       operation.site.file_name(), operation.site.line());
  };
  for (const auto& [key, pair] : open_) {
    if (const detail::Operation* receive = pair->receives.first) {
      ends.emplace_back(pair->to, fmt::format("waits for a message from rank {} {}", pair->from,
                                              where(*receive)));
    }
    if (const Message* message = pair->unmatched.first) {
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
