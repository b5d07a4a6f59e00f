#include "real/wire/outbox.hpp"

#include <array>

#include "algorithms/runtime/payload.hpp"

namespace tutti::real {
namespace {

using detail::Operation;

/// Below this, the kernel's set-up and the handshake cost more than a second copy.
constexpr std::size_t min_single_copy_size = std::size_t{64} << 10;

/// With no more than this unread, the peer's socket has room, so a frame leaves at once.
constexpr std::size_t max_bytes_sent_at_once = 4096;

// Most messages of a reduction are combined on arrival, which takes no second copy anyway.
bool is_for_single_copy(const Operation& send, std::size_t size, const Link* link) {
  return size >= min_single_copy_size && send.call->signature.op == Op::none && !is_framed(send) &&
         send.slices == nullptr && link != nullptr && link->allows_single_copy();
}

Header header_of(const Operation& send, std::size_t size, FrameKind kind) {
  return {.tag = send.tag,
          .length = size,
          .signature = send.call->signature,
          .kind = kind,
          .is_word = send.carries_word()};
}

}  // namespace

ByteView Outbox::Body::from(std::size_t offset) const {
  if (offset == size) return {};
  if (sliced == nullptr) return {memory + start + offset, size - offset};
  const ByteView slice = memory_from(*sliced, start + offset);
  return slice.first(std::min(slice.size(), size - offset));
}

Outbox::Body Outbox::content_of(Operation& send) {
  if (!is_framed(send)) {
    if (send.slices != nullptr) return {nullptr, fixed_size(send), &send};
    return {memory_of(send).data(), fixed_size(send)};
  }
  const auto [entry, is_new] = packed_.try_emplace(&send);
  if (is_new) entry->second = pack(send);
  return {std::as_bytes(std::span{entry->second}).data(), entry->second.size()};
}

void Outbox::post(Operation& send, Link* link) {
  ++sends_;
  if (link == nullptr || !frames_.empty() || is_framed(send) || send.slices != nullptr)
    return post_in_turn(send, link);
  const ByteView content = memory_of(send);
  if (!has_credit_for(content.size()) || is_for_single_copy(send, content.size(), link))
    return post_in_turn(send, link);
  credit_ -= cost_of(content.size());
  Header header = header_of(send, content.size(), FrameKind::message);
  header.credit = static_cast<std::uint32_t>(std::exchange(owed_, 0));
  const std::size_t written = link->write(bytes_of(header), content);
  if (written != sizeof header + content.size() ||
      (link->has_send_queue() && credit_ + max_bytes_sent_at_once < window_ && link->unsent() != 0))
    return keep({header, {content.data(), content.size()}, &send, written});
  --sends_;
  ledger_.endpoint.complete(send);
}

[[gnu::noinline]] void Outbox::post_in_turn(Operation& send, Link* link) {
  const Body content = content_of(send);
  const bool single_copy = is_for_single_copy(send, content.size, link);
  if (has_credit_for(content.size) && !single_copy) {
    credit_ -= cost_of(content.size);
    queue(header_of(send, content.size, FrameKind::message), content, &send);
  } else {
    offered_.push(offers_++, &send);
    if (single_copy)
      queue({.tag = reinterpret_cast<std::uintptr_t>(content.memory), .kind = FrameKind::address});
    queue(header_of(send, content.size, FrameKind::offer));
  }
  if (link != nullptr) flush(*link);
}

[[gnu::noinline]] void Outbox::keep(const Frame& frame) {
  frames_.push_back(frame);
  written_bytes_ += frame.written;
}

[[gnu::noinline]] void Outbox::queue(Header header) { queue(header, {}, nullptr); }

[[gnu::noinline]] void Outbox::queue(Header header, Body body, Operation* completes) {
  header.credit = static_cast<std::uint32_t>(std::exchange(owed_, 0));
  keep({header, body, completes});
}

void Outbox::queue_data() {
  Operation& send = *requested_.front();
  const Body content = content_of(send);
  const Body body =
      content.part(send.progress, std::min(content.size - send.progress, max_body_size));
  send.progress += body.size;
  const bool last = send.progress == content.size;
  queue({.tag = send.tag, .length = body.size, .kind = FrameKind::data}, body,
        last ? &send : nullptr);
  if (last) requested_.pop_front();
}

// Returns whether the link took anything.
bool Outbox::write(Link& link, Frame& frame) {
  if (frame.written == frame.size()) return false;
  const std::size_t of_header = std::min(frame.written, sizeof(Header));
  const ByteView head = bytes_of(frame.header).subspan(of_header);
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

// One data frame a turn, so that a fast reader does not keep this rank from its own reading.
[[gnu::noinline]] bool Outbox::flush(Link& link) {
  if (written_frames_ == frames_.size() && !requested_.empty()) queue_data();
  bool moved = false;
  for (; written_frames_ < frames_.size(); ++written_frames_) {
    Frame& frame = frames_[written_frames_];
    moved = write(link, frame) || moved;
    if (frame.written < frame.size()) break;
  }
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

void Outbox::finish(Operation& send) {
  if (!packed_.empty()) packed_.erase(&send);
  --sends_;
  ledger_.endpoint.complete(send);
}

const Operation* Outbox::pending() const {
  for (const Frame& frame : frames_) {
    if (frame.completes != nullptr) return frame.completes;
  }
  if (!requested_.empty()) return requested_.front();
  return offered_.recent();
}

Operation& Outbox::withdraw_offer(const Header& answer) {
  Operation* send = offered_.take(answer.length);
  if (send == nullptr || send->tag != answer.tag)
    ledger_.throw_violation(peer_, "a request for nothing on offer");
  return *send;
}

void Outbox::request(detail::Tag tag, std::uint64_t offer) {
  queue({.tag = tag, .length = offer, .kind = FrameKind::request});
}

void Outbox::report_taken(Operation& receive, std::uint64_t offer) {
  ++sends_;
  queue({.tag = receive.tag, .length = offer, .kind = FrameKind::taken}, {}, &receive);
}

}  // namespace tutti::real
