#pragma once

#include <poll.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace tutti::real {

using ByteView = std::span<const std::byte>;

/// A reliable stream of bytes each way between two ranks: all that a transport has to give.
/// No method waits.
class Link {
 public:
  virtual ~Link() = default;

  /// Takes as much of `head`, and then of `body`, as it can. Returns how much that was.
  virtual std::size_t write(ByteView head, ByteView body) = 0;

  /// The next bytes that have arrived, at most `room.size()`. They are in `room`, or in the link's
  /// own memory until the next read.
  ByteView read(std::span<std::byte> room) {
    const ByteView bytes = peek(room);
    return take(std::min(bytes.size(), room.size()));
  }

  /// A read in two steps. The first may show more than `room` holds.
  ByteView peek(std::span<std::byte> room) {
    if (unread_.empty()) unread_ = receive(room);
    return unread_;
  }
  ByteView take(std::size_t size) {
    return std::exchange(unread_, unread_.subspan(size)).first(size);
  }

  /// What to poll so as to wake when a read, or with `writing` a write, can go on. The caller tries
  /// both once more before it sleeps and again a millisecond later, and calls `awake` with the
  /// poll's result in any case.
  virtual pollfd prepare_to_sleep(bool writing) = 0;
  virtual void awake(short /*events*/) {}

  /// Whether closing now could lose something that was written.
  virtual bool in_transit() { return false; }

  /// Why nothing more will arrive. Empty until a read has found that out.
  const std::string& ending() const { return ending_; }

 protected:
  /// Some bytes that have arrived: in `room`, or any number in the link's own memory until the next
  /// call.
  virtual ByteView receive(std::span<std::byte> room) = 0;

  std::string ending_;

 private:
  ByteView unread_;
};

}  // namespace tutti::real
