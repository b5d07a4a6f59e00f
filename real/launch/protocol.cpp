#include "real/launch/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace tutti::launch {
namespace {

// Starts every message, and holds the protocol's version.
constexpr std::string_view mark = "\x01tutti1 ";

// Orders may hold line ends but no NUL, and a rank's lines the other way round.
bool is_output(Message::Kind kind) {
  return kind == Message::Kind::out || kind == Message::Kind::err;
}

}  // namespace

std::string encode(const Message& message) {
  std::string line =
      fmt::format("{}{}{} {}", mark, static_cast<char>(message.kind), message.number, message.text);
  if (!is_output(message.kind)) std::ranges::replace(line, '\n', '\0');
  return line + '\n';
}

std::optional<Message> decode(std::string_view line) {
  const std::size_t start = line.find(mark);
  if (start == std::string_view::npos || line.size() <= start + mark.size()) return std::nullopt;
  line.remove_prefix(start + mark.size());
  Message message{static_cast<Message::Kind>(line[0])};
  const char* end = line.data() + line.size();
  const auto [space, error] = std::from_chars(line.data() + 1, end, message.number);
  if (error != std::errc{} || space == end) return std::nullopt;
  message.text.assign(space + 1, end);
  if (!is_output(message.kind)) std::ranges::replace(message.text, '\0', '\n');
  return message;
}

}  // namespace tutti::launch
