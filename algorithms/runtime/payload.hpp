// The bytes behind operations, for endpoints that carry real data.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

#include "algorithms/runtime/operation.hpp"

namespace tutti::detail {

inline std::byte* address_of(Slice slice, const Element& element) {
  return slice.count == 0 ? nullptr : slice.buffer->data + (slice.offset * element.size);
}

inline std::string* objects_of(Slice slice) {
  if (slice.count == 0) return nullptr;
  return reinterpret_cast<std::string*>(slice.buffer->data) + slice.offset;
}

/// Whether a message holds variable-size elements. It is then sent as pack() gives it, and its
/// receiver learns the length only on arrival.
inline bool is_framed(const Operation& operation) {
  return operation.call->element.type == Type::object && !operation.carries_word();
}

/// The length of a message that is not framed. It needs no payload.
inline std::size_t fixed_size(const Operation& operation) {
  return operation.carries_word() ? sizeof(Word)
                                  : operation.data.count * operation.call->element.size;
}

/// The memory of a message of one slice or one word that is not framed.
inline std::span<std::byte> memory_of(Operation& operation) {
  if (operation.carries_word()) return std::as_writable_bytes(std::span{&operation.word, 1});
  return {address_of(operation.data, operation.call->element), fixed_size(operation)};
}

/// The memory of any message that is not framed, from `offset` bytes into it up to the end of that
/// slice.
std::span<std::byte> memory_from(Operation& operation, std::size_t offset);

/// Copies the bytes of a send that is not framed, from `offset` on, until `room` is full.
void copy_out(Operation& send, std::size_t offset, std::span<std::byte> room);

/// A copy of what any send carries.
std::string pack(Operation& send);

inline void combine_incoming(const Operation& receive, void* local, const void* incoming,
                             std::size_t count) {
  const Element& element = receive.call->element;
  const bool local_first = receive.order == Order::local_first;
  element.kernel(local, local_first ? local : incoming, local_first ? incoming : local, count,
                 element.context);
}

/// The widest alignment that an element may ask for.
inline constexpr std::size_t max_alignment = 64;

/// The strictest alignment that an element of this size can have.
inline std::size_t alignment_of(const Element& element) {
  return std::min(element.size & -element.size, max_alignment);
}

void combine_misaligned(const Operation& receive, std::byte* local,
                        std::span<const std::byte> piece);

inline void absorb_at(const Operation& receive, std::byte* local,
                      std::span<const std::byte> piece) {
  const Element& element = receive.call->element;
  if (receive.kind != Operation::Kind::recv_combine) {
    std::memcpy(local, piece.data(), piece.size());
  } else if ((reinterpret_cast<std::uintptr_t>(piece.data()) & (alignment_of(element) - 1)) == 0) {
    combine_incoming(receive, local, piece.data(), piece.size() / element.size);
  } else {
    combine_misaligned(receive, local, piece);
  }
}

void absorb_in_slices(Operation& receive, std::size_t offset, std::span<const std::byte> piece);

/// Stores or combines a piece of a message that is not framed, `offset` bytes into it. For
/// recv_combine the piece is whole elements.
inline void absorb(Operation& receive, std::size_t offset, std::span<const std::byte> piece) {
  if (piece.empty()) return;
  if (receive.slices != nullptr) [[unlikely]]
    return absorb_in_slices(receive, offset, piece);
  absorb_at(receive, memory_of(receive).data() + offset, piece);
}

/// Stores or combines a whole message of any kind. Throws CommunicationError if it does not fit.
void unpack(Operation& receive, std::span<const std::byte> message);

void copy_elements(const Operation& copy);

/// Does a copy or a combine in memory.
inline void apply_local(const Operation& operation) {
  if (operation.data.count == 0) return;
  if (operation.kind == Operation::Kind::copy) return copy_elements(operation);
  const Element& element = operation.call->element;
  const auto start = [&](const Slice& slice) {
    return slice.buffer->data + (slice.offset * element.size);
  };
  element.kernel(start(operation.data), start(operation.left), start(operation.right),
                 operation.data.count, element.context);
}

}  // namespace tutti::detail
