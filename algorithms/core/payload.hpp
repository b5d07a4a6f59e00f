// The bytes behind operations, for endpoints that carry real data.
#pragma once

#include <span>
#include <string>

#include "algorithms/core/operation.hpp"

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

/// The memory of a message that is not framed: its slice, or its word.
inline std::span<std::byte> memory_of(Operation& operation) {
  if (operation.carries_word()) return std::as_writable_bytes(std::span{&operation.word, 1});
  return {address_of(operation.data, operation.call->element), fixed_size(operation)};
}

/// A copy of what any send carries.
std::string pack(Operation& send);

/// Stores or combines a piece of a message that is not framed, `offset` bytes into it. For
/// recv_combine the piece is whole elements, at an address aligned for them.
void absorb(Operation& receive, std::size_t offset, std::span<const std::byte> piece);

/// Stores or combines a whole message of any kind. Throws CommunicationError if it does not fit.
void unpack(Operation& receive, std::span<const std::byte> message);

/// Does a copy or a combine in memory.
void apply_local(const Operation& operation);

}  // namespace tutti::detail
