// What waits to be written to one link.
#pragma once

#include <deque>

#include "real/wire/header.hpp"

namespace tutti::real {

/// Bytes that lie together in memory, or in the slices of a send.
struct Body {
  /// The bytes from `offset` on, as far as they lie together.
  ByteView from(std::size_t offset) const;
  Body part(std::size_t offset, std::size_t length) const {
    return {memory, length, sliced, start + offset};
  }

  const std::byte* memory = nullptr;
  std::size_t size = 0;
  detail::Operation* sliced = nullptr;
  std::size_t start = 0;  ///< the offset in `memory`, or in the slices
};

class WriteQueue {
 public:
  struct Frame {
    std::size_t size() const { return header_size + body.size; }

    Header header{};
    Body body{};
    detail::Operation* completes = nullptr;
    std::size_t written = 0;
    std::size_t header_size = sizeof(Header);  ///< 0 on a rail
  };

  bool empty() const { return frames_.empty(); }
  bool is_all_written() const { return written_frames_ == frames_.size(); }
  /// An operation that one of the frames completes, if there is one.
  const detail::Operation* pending() const;

  void push(const Frame& frame);

  /// Writes what the link takes, and calls `finish` for the operation of each frame that has left
  /// this host. Returns whether anything moved.
  template <class Finish>
  bool flush(Link& link, const Finish& finish) {
    bool moved = write_frames(link);
    const std::size_t unsent = written_frames_ != 0 && link.has_send_queue() ? link.unsent() : 0;
    for (; written_frames_ != 0; --written_frames_, frames_.pop_front()) {
      const Frame& frame = frames_.front();
      if (frame.completes != nullptr && written_bytes_ - frame.written < unsent) break;
      written_bytes_ -= frame.written;
      if (frame.completes != nullptr) finish(*frame.completes);
      moved = true;
    }
    return moved;
  }

 private:
  bool write_frames(Link& link);
  bool write(Link& link, Frame& frame);

  /// A frame stays until it has left this host: what still waits in a socket is lost if the process
  /// ends without leaving the job.
  std::deque<Frame> frames_;
  std::size_t written_frames_ = 0;  ///< the first of `frames_`, which are written whole
  std::size_t written_bytes_ = 0;   ///< of all of `frames_`
};

}  // namespace tutti::real
