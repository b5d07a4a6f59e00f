#include "real/wire/outbox.hpp"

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

Body Outbox::content_of(Operation& send) {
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
  if (!has_credit_for(content.size()) || is_for_single_copy(send, content.size(), link) ||
      rails_.choose(send, content.size()) != Rails::main_link)
    return post_in_turn(send, link);
  credit_ -= cost_of(content.size());
  Header header = header_of(send, content.size(), FrameKind::message);
  header.credit = static_cast<std::uint32_t>(std::exchange(owed_, 0));
  const std::size_t written = link->write(bytes_of(header), content);
  if (written != sizeof header + content.size() ||
      (link->has_send_queue() && credit_ + max_bytes_sent_at_once < window_ && link->unsent() != 0))
    return frames_.push({header, {content.data(), content.size()}, &send, written});
  --sends_;
  ledger_.endpoint.complete(send);
}

[[gnu::noinline]] void Outbox::post_in_turn(Operation& send, Link* link) {
  const Body content = content_of(send);
  const bool single_copy = is_for_single_copy(send, content.size, link);
  if (has_credit_for(content.size) && !single_copy) {
    credit_ -= cost_of(content.size);
    Header header = header_of(send, content.size, FrameKind::message);
    header.rail = rails_.choose(send, content.size);
    queue(header, content, &send);
  } else {
    offered_.push(offers_++, &send);
    if (single_copy)
      queue({.tag = reinterpret_cast<std::uintptr_t>(content.memory), .kind = FrameKind::address});
    queue(header_of(send, content.size, FrameKind::offer));
  }
  if (link != nullptr) flush(*link);
}

[[gnu::noinline]] void Outbox::queue(Header header) { queue(header, {}, nullptr); }

[[gnu::noinline]] void Outbox::queue(Header header, Body body, Operation* completes) {
  header.credit = static_cast<std::uint32_t>(std::exchange(owed_, 0));
  if (header.rail == Rails::main_link) return frames_.push({header, body, completes});
  frames_.push({.header = header, .completes = completes});
  rails_.for_each_piece(
      header.rail, body.size, [&](std::size_t adapter, std::size_t offset, std::size_t length) {
        ++further_parts_[completes];
        on_rails_[adapter].push(
            {.body = body.part(offset, length), .completes = completes, .header_size = 0});
      });
}

void Outbox::queue_data() {
  Operation& send = *requested_.front();
  const Body content = content_of(send);
  const std::uint16_t rail = rails_.choose(send, content.size);
  const std::size_t most = rail == Rails::main_link ? max_body_size : content.size;
  const Body body = content.part(send.progress, std::min(content.size - send.progress, most));
  send.progress += body.size;
  const bool last = send.progress == content.size;
  queue({.tag = send.tag, .length = body.size, .kind = FrameKind::data, .rail = rail}, body,
        last ? &send : nullptr);
  if (last) requested_.pop_front();
}

// One data frame a turn, so that a fast reader does not keep this rank from its own reading.
[[gnu::noinline]] bool Outbox::flush(Link& link) {
  if (frames_.is_all_written() && !requested_.empty()) queue_data();
  return frames_.flush(link, [this](Operation& send) { finish(send); });
}

bool Outbox::flush_rail(std::size_t adapter, Link& link) {
  return on_rails_[adapter].flush(link, [this](Operation& send) { finish(send); });
}

void Outbox::finish(Operation& send) {
  if (!further_parts_.empty() && further_parts_.contains(&send)) {
    if (--further_parts_[&send] == 0) further_parts_.erase(&send);
    return;
  }
  if (!packed_.empty()) packed_.erase(&send);
  --sends_;
  ledger_.endpoint.complete(send);
}

const Operation* Outbox::pending() const {
  if (const Operation* send = frames_.pending()) return send;
  for (const WriteQueue& queue : on_rails_) {
    if (const Operation* send = queue.pending()) return send;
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
