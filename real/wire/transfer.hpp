// Reads the body of a message into the memory of its receive.
#pragma once

#include "real/wire/ledger.hpp"

namespace tutti::real {

/// A receive and the message that it matched.
struct Transfer {
  /// Reads at most `limit` more bytes, stores or combines them, and returns how many came.
  std::size_t read(Link& link, std::size_t limit, Ledger& ledger);
  /// Takes bytes that are in memory already: any of a framed message, or the start of another.
  void deliver(ByteView piece);

  detail::Operation* receive = nullptr;
  std::size_t length = 0;
  std::size_t arrived = 0;
  std::string held{};  ///< the start of an element to combine, or of a framed message

 private:
  std::size_t read_and_combine(Link& link, std::size_t limit, Ledger& ledger);
};

/// Like Link::read, but the bytes always end up in `room`.
std::size_t read_into(Link& link, std::span<std::byte> room);

inline ByteView view_of(const std::string& text) { return std::as_bytes(std::span{text}); }

inline void append(std::string& text, ByteView bytes) {
  if (!bytes.empty()) text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace tutti::real
