#pragma once

#include <poll.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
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

  /// Takes as much of `head`, and then of `body`, as it can. Returns how much that was. The next
  /// write must go on with the bytes that were not taken.
  virtual std::size_t write(ByteView head, ByteView body) = 0;

  static constexpr std::size_t max_parts = 128;
  /// As `write`, for up to `max_parts` pieces.
  virtual std::size_t write_parts(std::span<const ByteView> parts) {
    std::size_t all = 0;
    for (const ByteView part : parts) {
      const std::size_t written = write({}, part);
      all += written;
      if (written < part.size()) break;
    }
    return all;
  }

  /// The next bytes that have arrived, at most `room.size()`. They are in `room`, or in the link's
  /// own memory until the next read.
  ByteView read(std::span<std::byte> room) {
    const ByteView bytes = peek(room);
    return take(std::min(bytes.size(), room.size()));
  }

  /// A read in two steps. `peek` may show more bytes than `room` holds, and `take` consumes them.
  ByteView peek(std::span<std::byte> room) {
    if (unread_.empty()) unread_ = receive(room);
    return unread_;
  }
  ByteView take(std::size_t size) {
    return std::exchange(unread_, unread_.subspan(size)).first(size);
  }

  /// What to poll so as to wake when a read, or with `writing` a write, can go on, or fewer bytes
  /// are unsent. `bytes_due` are on their way, and nothing can finish with fewer. The caller tries
  /// both once more before it sleeps, and calls `awake` with the poll's result in any case.
  virtual pollfd prepare_to_sleep(bool writing, std::size_t bytes_due) = 0;
  /// Whether a wake-up may be lost as the caller falls asleep. It must then look again after 1 ms.
  virtual bool may_miss_a_sleeper() const { return false; }
  virtual void awake(short /*events*/) {}

  /// Whether written bytes may have to wait on this host, and how many do now.
  bool has_send_queue() const { return has_send_queue_; }
  virtual std::size_t unsent() { return 0; }

  /// Whether closing now could lose something that was written.
  virtual bool in_transit() { return false; }

  virtual bool is_encrypted() const { return false; }

  /// Whether the other rank can copy from this one's memory, as far as is known.
  virtual bool allows_single_copy() const { return false; }
  enum class Pull : std::uint8_t { waiting, moved, done, refused };
  /// Copies some of the other rank's memory. It is repeated until it is done or refused. The
  /// other rank is `busy` if it has a message of this one's to copy meanwhile.
  virtual Pull pull(std::span<std::byte> /*to*/, std::uint64_t /*address*/, bool /*busy*/) {
    return Pull::refused;
  }
  /// Does some of the other rank's pull for it, and says whether there was any.
  virtual bool help_to_pull() { return false; }
  /// From now on, the other rank neither writes to this one's memory nor trusts what it reads
  /// there.
  virtual void stop_copies() noexcept {}

  /// Whether the next frame is likely to be there already, and costs little to look for.
  bool has_backlog() const { return found_in_a_row_ > 2; }

  /// Why nothing more will arrive. Empty until a read has found that out.
  const std::string& ending() const { return ending_; }

 protected:
  /// Some bytes that have arrived: in `room`, or any number in the link's own memory until the next
  /// call.
  virtual ByteView receive(std::span<std::byte> room) = 0;

  std::string ending_;
  std::uint32_t found_in_a_row_ = 0;
  bool has_send_queue_ = false;

 private:
  ByteView unread_;
};

}  // namespace tutti::real
