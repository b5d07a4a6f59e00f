// The frames that two ranks exchange over a link.
//
// A message goes out whole in a `message` frame if the receiver has given credit for it. Otherwise
// it is offered, and sent in `data` frames once a matching receive has asked for it. Both kinds
// match first-in first-out per tag, and data follows in the order of the requests.
//
// Where the link allows a single copy, a large message is always offered, after an `address` frame.
// The receiver then copies it from there and answers `taken`, or else asks for it after all.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "algorithms/runtime/operation.hpp"
#include "real/wire/link.hpp"

namespace tutti::real {

/// The body of one frame. Longer messages are cut, so that other frames get their turn.
inline constexpr std::size_t max_body_size = std::size_t{1} << 20;
inline constexpr std::uint64_t max_message_size = std::uint64_t{1} << 40;
inline constexpr std::size_t max_unexpected_messages = std::size_t{1} << 20;

/// The credit that a rank gives each other rank: the most that it keeps of unexpected messages.
constexpr std::size_t window_for(Rank ranks) {
  const std::size_t share =
      (std::size_t{8} << 20) / static_cast<std::size_t>(std::max(ranks - 1, 1));
  return std::clamp(share, std::size_t{8} << 10, std::size_t{2} << 20);
}

/// The credit that a message takes, with what it costs to keep track of.
constexpr std::size_t cost_of(std::size_t length) { return length + 128; }

enum class FrameKind : std::uint8_t { message = 1, offer, request, data, credit, address, taken };

struct Header {
  detail::Tag tag = 0;  ///< in an `address` frame, the address
  /// Of the body, or of the message that is offered. An answer to an offer has its number here.
  std::uint64_t length = 0;
  detail::Signature signature{};
  std::uint32_t credit = 0;  ///< given back, on a frame of any kind
  FrameKind kind = FrameKind::credit;
  std::uint8_t is_word = 0;
  std::uint16_t rail = 0;  ///< the link that carries the body: see Rails

  std::uint32_t context() const {
    return static_cast<std::uint32_t>(tag / (detail::Call::slots * Channel::all_lanes));
  }
};

// Headers and payloads are sent as raw bytes.
static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Header) == 48 && std::has_unique_object_representations_v<Header>);

inline ByteView bytes_of(const Header& header) { return std::as_bytes(std::span{&header, 1}); }

using SignatureWords = std::array<std::uint64_t, 3>;

inline SignatureWords words_of(const detail::Signature& signature) {
  return std::bit_cast<SignatureWords>(signature);
}

/// Whether the bytes of a signature hold values that its fields can have.
inline bool is_signature(const std::byte* bytes) {
  using detail::Signature;
  const auto within = [&](std::size_t offset, auto last) {
    return bytes[offset] <= static_cast<std::byte>(last);
  };
  return within(offsetof(Signature, collective), all_collectives.back()) &&
         within(offsetof(Signature, type), Type::object) &&
         within(offsetof(Signature, op), Op::none) &&
         within(offsetof(Signature, kind), Signature::Kind::message);
}

inline std::optional<detail::Signature> signature_from(const SignatureWords& words) {
  if (!is_signature(reinterpret_cast<const std::byte*>(words.data()))) return std::nullopt;
  return std::bit_cast<detail::Signature>(words);
}

/// Reads any bytes. False unless they are a header within the limits above.
inline bool decode_header(ByteView bytes, Header& header) {
  if (bytes.size() != sizeof header || !is_signature(&bytes[offsetof(Header, signature)])) {
    return false;
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.is_word > 1) return false;
  if (header.rail != 0) {
    // A body on rails holds up no other frame, so it is not cut.
    return header.length != 0 && header.length <= max_message_size &&
           (header.kind == FrameKind::message || header.kind == FrameKind::data);
  }
  switch (header.kind) {
    case FrameKind::message:
    case FrameKind::data: return header.length <= max_body_size;
    case FrameKind::offer: return header.length <= max_message_size;
    case FrameKind::request:
    case FrameKind::taken: return true;
    case FrameKind::address:
    case FrameKind::credit: return header.length == 0;
  }
  return false;
}

}  // namespace tutti::real
