// Copies straight from one process's memory to another's (Linux's cross-memory attach).
//
// The receiver reads chunks from the front of a message. A sender with nothing else to do writes
// chunks from the back, so two cores copy, and the copy never waits for a sender that is busy.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <atomic>

#include "algorithms/base/threads.hpp"
#include "real/wire/link.hpp"

namespace tutti::real {

class SingleCopy {
 public:
  /// The chunks from `front` up to `back` are left to copy.
  struct Chunks {
    std::uint32_t front;
    std::uint32_t back : 31;
    std::uint32_t sender_writes : 1;  ///< chunk `back`
  };

  /// One rank's part of the shared memory: the message that it receives.
  struct Shared {
    std::atomic<Chunks> chunks;
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t size;
    std::uint64_t chunk_size;
    /// Where the sender writes. Its system call reads this from shared memory, so the receiver can
    /// revoke the write by setting the length to 0, even if the sender is frozen.
    iovec target;
    alignas(128) std::atomic<bool> refuses;  ///< it cannot read the other rank's memory
    std::atomic<bool> stopped;
  };

  /// With no `peer`, this rank makes no copies.
  SingleCopy(Shared& mine, Shared& theirs, pid_t peer);
  SingleCopy(const SingleCopy&) = delete;
  SingleCopy& operator=(const SingleCopy&) = delete;
  ~SingleCopy() { stop(); }

  /// As Link's allows_single_copy, pull, help_to_pull and stop_copies.
  bool is_allowed() const { return enabled_ && !theirs_.refuses.load(std::memory_order_relaxed); }
  Link::Pull pull(std::span<std::byte> to, std::uint64_t address, bool sender_is_busy);
  bool help();
  void stop() noexcept;

 private:
  bool write_chunk(std::uint32_t index);
  bool peer_has_ended() const;

  Shared& mine_;
  Shared& theirs_;
  pid_t peer_;
  bool enabled_;
  bool may_write_ = enabled_;
  bool pulling_ = false;
  unsigned fork_depth_ = detail::fork_depth();
};

}  // namespace tutti::real
