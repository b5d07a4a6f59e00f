#include "real/wire/inbox.hpp"

#include "algorithms/runtime/payload.hpp"

namespace tutti::real {
namespace {

using detail::Operation;

template <class T>
T field(const std::byte* header, std::size_t offset) {
  T value;
  std::memcpy(&value, header + offset, sizeof value);
  return value;
}

bool has_signature(const std::byte* header, const SignatureWords& words) {
  const auto found = field<SignatureWords>(header, offsetof(Header, signature));
  return ((found[0] ^ words[0]) | (found[1] ^ words[1]) | (found[2] ^ words[2])) == 0;
}

bool announces(const std::byte* header, const Operation& receive, std::size_t length) {
  return field<detail::Tag>(header, offsetof(Header, tag)) == receive.tag &&
         field<std::uint64_t>(header, offsetof(Header, length)) == length &&
         has_signature(header, words_of(receive.call->signature)) &&
         field<FrameKind>(header, offsetof(Header, kind)) == FrameKind::message &&
         field<std::uint8_t>(header, offsetof(Header, is_word)) ==
             (receive.carries_word() ? 1 : 0) &&
         field<std::uint16_t>(header, offsetof(Header, rail)) == Rails::main_link;
}

}  // namespace

[[gnu::noinline]] bool Inbox::match_unexpected(Operation& receive) {
  const std::unique_ptr<UnexpectedMessage> unexpected =
      unexpected_[kind_of(receive.tag)].take(receive.tag);
  if (!unexpected) return false;
  --unexpected_count_;
  check_fit(receive, unexpected->header);
  if (unexpected->header.kind == FrameKind::offer) {
    accept(receive, unexpected->header.length, unexpected->offer);
  } else if (unexpected->on_rails) {
    unexpected_cost_ -= cost_of(unexpected->header.length);
    unexpected->on_rails->receive = &receive;
    if (unexpected->on_rails->is_complete()) finish(*unexpected->on_rails);
  } else {
    Transfer transfer{&receive, unexpected->header.length};
    const bool whole = body_left_ == 0 || target_ != nullptr || unexpected.get() != arriving_;
    transfer.deliver(view_of(unexpected->body));
    unexpected_cost_ -= cost_of(transfer.length);
    if (whole) {
      outbox_.repay(cost_of(transfer.length));
      finish(transfer);
    } else {
      eager_ = std::move(transfer);
      target_ = &eager_;
    }
  }
  return true;
}

void Inbox::check_fit(Operation& receive, const Header& header) const {
  if (!accept_signature(receive, header.signature) ||
      (header.is_word != 0) != receive.carries_word() ||
      (!is_framed(receive) && header.length != fixed_size(receive))) {
    ledger_.throw_size_mismatch(receive, header);
  }
}

void Inbox::accept(Operation& receive, std::size_t length, Offer offer) {
  if (offer.address != 0 && receive.kind == Operation::Kind::recv && !is_framed(receive) &&
      receive.slices == nullptr) {
    pulls_.emplace_back(&receive, offer);
    return;
  }
  requested_.push_back({&receive, length});
  outbox_.request(receive.tag, offer.number);
}

[[gnu::noinline]] bool Inbox::pull(Link& link) {
  const auto [receive, offer] = pulls_.front();
  const Link::Pull outcome = link.pull(memory_of(*receive), offer.address, outbox_.has_offers());
  if (outcome == Link::Pull::waiting || outcome == Link::Pull::moved)
    return outcome == Link::Pull::moved;
  pulls_.pop_front();
  if (outcome == Link::Pull::refused) {
    accept(*receive, fixed_size(*receive), {offer.number});
  } else {
    --receives_;
    outbox_.report_taken(*receive, offer.number);
  }
  return true;
}

// The usual small frame is whole, and is the one that the oldest receive waits for. A header that
// equals what this rank would send needs no other check.
bool Inbox::take_if_expected(Link& link, ByteView bytes) {
  Operation* oldest = posted_.front();
  if (oldest == nullptr || is_framed(*oldest)) return false;
  Operation& receive = *oldest;
  const std::size_t length = fixed_size(receive);
  if (bytes.size() < sizeof(Header) + length || length > max_body_size ||
      !announces(bytes.data(), receive, length)) {
    return false;
  }
  link.take(sizeof(Header) + length);
  outbox_.earn(field<std::uint32_t>(bytes.data(), offsetof(Header, credit)));
  posted_.pop_front();
  absorb(receive, 0, bytes.subspan(sizeof(Header), length));
  outbox_.repay(cost_of(length));
  --receives_;
  ledger_.endpoint.complete(receive);
  return true;
}

[[gnu::noinline]] bool Inbox::read_in_pieces(Link& link) {
  bool moved = false;
  if (body_left_ == 0) {
    const std::size_t before = header_arrived_;
    if (!read_header(link)) return header_arrived_ != before;
    moved = true;
    open_frame();
  }
  while (body_left_ != 0) {
    const std::size_t arrived = read_body(link);
    if (arrived == 0) return moved;
    moved = true;
    body_left_ -= arrived;
  }
  close_frame();
  return true;
}

bool Inbox::read_header(Link& link) {
  const std::span<std::byte> room = std::span{header_bytes_}.subspan(header_arrived_);
  ByteView bytes = link.read(room);
  if (bytes.empty()) return false;
  if (bytes.size() != sizeof(Header)) {
    std::memmove(room.data(), bytes.data(), bytes.size());
    header_arrived_ += bytes.size();
    if (header_arrived_ < sizeof(Header)) return false;
    header_arrived_ = 0;
    bytes = header_bytes_;
  }
  if (!decode_header(bytes, header_) || !rail_reader_.has(header_.rail))
    ledger_.throw_violation(peer_, "a malformed frame");
  return true;
}

void Inbox::open_frame() {
  outbox_.earn(header_.credit);
  switch (header_.kind) {
    case FrameKind::message:
    case FrameKind::offer: return open_message();
    case FrameKind::request: return outbox_.answer_request(header_);
    case FrameKind::taken: return outbox_.note_taken(header_);
    case FrameKind::address: next_offer_.address = header_.tag; return;
    case FrameKind::credit: return;
    case FrameKind::data: return open_data();
  }
}

void Inbox::open_data() {
  const bool is_on_rails = header_.rail != Rails::main_link;
  Transfer* transfer = requested_.empty() ? nullptr : &requested_.front();
  if (transfer == nullptr || transfer->receive->tag != header_.tag ||
      header_.length > transfer->length - transfer->arrived ||
      (is_on_rails && header_.length != transfer->length)) {
    ledger_.throw_violation(peer_, "data that nobody asked for");
  }
  if (is_on_rails) {
    rail_reader_.expect(header_)->receive = transfer->receive;
    return requested_.pop_front();
  }
  target_ = transfer;
  body_left_ = header_.length;
}

void Inbox::open_message() {
  const bool has_body = header_.kind == FrameKind::message;
  const auto on_rails = header_.rail != Rails::main_link ? rail_reader_.expect(header_) : nullptr;
  if (has_body && !on_rails) body_left_ = header_.length;
  const Offer offer = has_body ? Offer{} : std::exchange(next_offer_, {next_offer_.number + 1});
  Operation* match = posted_.take(header_.tag);
  if (match == nullptr) {
    ledger_.audit(peer_, header_);
    if (has_body) unexpected_cost_ += cost_of(header_.length);
    if (unexpected_cost_ > ledger_.window())
      ledger_.throw_violation(peer_, "more than it had credit for");
    if (++unexpected_count_ > max_unexpected_messages) ledger_.throw_too_many_messages(peer_);
    auto message =
        std::make_unique<UnexpectedMessage>(UnexpectedMessage{header_, {}, offer, on_rails});
    message->body.reserve(body_left_);
    arriving_ = message.get();
    return unexpected_[kind_of(header_.tag)].push(header_.tag, std::move(message));
  }
  Operation& receive = *match;
  check_fit(receive, header_);
  if (!has_body) return accept(receive, header_.length, offer);
  if (on_rails) {
    on_rails->receive = &receive;
    return;
  }
  eager_.receive = &receive;
  eager_.length = header_.length;
  eager_.arrived = 0;
  target_ = &eager_;
}

void Inbox::close_frame() {
  Transfer* transfer = std::exchange(target_, nullptr);
  if (transfer == nullptr || transfer->arrived < transfer->length) return;
  finish(*transfer);
  if (transfer == &eager_) {
    outbox_.repay(cost_of(eager_.length));
  } else {
    requested_.pop_front();
  }
}

std::size_t Inbox::read_body(Link& link) {
  if (target_ != nullptr) return target_->read(link, body_left_, ledger_);
  const std::span<std::byte> room = ledger_.staging(1);
  const ByteView bytes = link.read(room.first(std::min(room.size(), body_left_)));
  append(arriving_->body, bytes);
  return bytes.size();
}

bool Inbox::read_rail(std::size_t adapter, Link& link) {
  bool moved = false;
  if (const auto arrival = rail_reader_.read(adapter, link, ledger_, moved)) finish(*arrival);
  return moved;
}

void Inbox::finish(RailReader::Arrival& arrival) {
  if (!arrival.buffer.empty()) unpack(*arrival.receive, view_of(arrival.buffer));
  outbox_.repay(arrival.credit);
  --receives_;
  ledger_.endpoint.complete(*arrival.receive);
}

void Inbox::finish(Transfer& transfer) {
  if (is_framed(*transfer.receive)) {
    const std::string message = std::exchange(transfer.held, {});
    unpack(*transfer.receive, view_of(message));
  }
  --receives_;
  ledger_.endpoint.complete(*transfer.receive);
}

const Operation* Inbox::pending() const {
  if (target_ != nullptr) return target_->receive;
  if (!requested_.empty()) return requested_.front().receive;
  if (!pulls_.empty()) return pulls_.front().first;
  if (const Operation* receive = rail_reader_.pending()) return receive;
  // A protocol's standing receives are older than those of the call that waits.
  return posted_.recent();
}

bool Inbox::has_unexpected(detail::Tag tag) const {
  return unexpected_[kind_of(tag)].contains(tag);
}

void Inbox::audit() const {
  unexpected_.front().for_each(
      [this](const UnexpectedMessage& message) { ledger_.audit(peer_, message.header); });
}

}  // namespace tutti::real
