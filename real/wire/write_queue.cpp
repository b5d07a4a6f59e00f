#include "real/wire/write_queue.hpp"

#include "algorithms/runtime/payload.hpp"

namespace tutti::real {

ByteView Body::from(std::size_t offset) const {
  if (offset == size) return {};
  if (sliced == nullptr) return {memory + start + offset, size - offset};
  const ByteView slice = memory_from(*sliced, start + offset);
  return slice.first(std::min(slice.size(), size - offset));
}

const detail::Operation* WriteQueue::pending() const {
  for (const Frame& frame : frames_) {
    if (frame.completes != nullptr) return frame.completes;
  }
  return nullptr;
}

[[gnu::noinline]] void WriteQueue::push(const Frame& frame) {
  frames_.push_back(frame);
  written_bytes_ += frame.written;
}

bool WriteQueue::write_frames(Link& link) {
  bool moved = false;
  for (; written_frames_ < frames_.size(); ++written_frames_) {
    Frame& frame = frames_[written_frames_];
    moved = write(link, frame) || moved;
    if (frame.written < frame.size()) break;
  }
  return moved;
}

// Returns whether the link took anything.
bool WriteQueue::write(Link& link, Frame& frame) {
  if (frame.written == frame.size()) return false;
  const std::size_t of_header = std::min(frame.written, frame.header_size);
  const ByteView head = bytes_of(frame.header).first(frame.header_size).subspan(of_header);
  std::size_t offset = frame.written - of_header;
  std::size_t written = 0;
  if (frame.body.sliced == nullptr) {
    written = link.write(head, frame.body.from(offset));
  } else {
    std::array<ByteView, Link::max_parts> parts;
    std::size_t count = 0;
    if (!head.empty()) parts[count++] = head;
    for (; count < parts.size() && offset < frame.body.size; offset += parts[count++].size())
      parts[count] = frame.body.from(offset);
    written = link.write_parts(std::span{parts}.first(count));
  }
  frame.written += written;
  written_bytes_ += written;
  return written != 0;
}

}  // namespace tutti::real
