#include "algorithms/core/payload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <tutti/error.hpp>

namespace tutti::detail {
namespace {

// A framed message is, for each element, its length in eight bytes and then its bytes.
using Length = std::uint64_t;

void combine_incoming(const Operation& receive, void* local, const void* incoming,
                      std::size_t count) {
  const Element& element = receive.call->element;
  const bool local_first = receive.order == Order::local_first;
  element.kernel(local, local_first ? local : incoming, local_first ? incoming : local, count,
                 element.context);
}

[[noreturn]] void throw_misfit(const Operation& receive, std::size_t bytes) {
  throw CommunicationError(
      fmt::format("{}: a message of {} bytes from rank {} does not fit the {} elements expected",
                  describe(receive.call->signature), bytes, receive.peer, receive.data.count));
}

void unpack_objects(const Operation& receive, std::span<const std::byte> message) {
  std::span<const std::byte> rest = message;
  for (std::string& local : std::span{objects_of(receive.data), receive.data.count}) {
    Length length = 0;
    if (rest.size() < sizeof length) throw_misfit(receive, message.size());
    std::memcpy(&length, rest.data(), sizeof length);
    rest = rest.subspan(sizeof length);
    if (rest.size() < length) throw_misfit(receive, message.size());
    std::string incoming(reinterpret_cast<const char*>(rest.data()), length);
    rest = rest.subspan(length);
    if (receive.kind == Operation::Kind::recv_combine) {
      combine_incoming(receive, &local, &incoming, 1);
    } else {
      local = std::move(incoming);
    }
  }
  if (!rest.empty()) throw_misfit(receive, message.size());
}

}  // namespace

std::string pack(Operation& send) {
  std::string message;
  if (!is_framed(send)) {
    const std::span<std::byte> memory = memory_of(send);
    if (!memory.empty())
      message.assign(reinterpret_cast<const char*>(memory.data()), memory.size());
    return message;
  }
  for (const std::string& object : std::span{objects_of(send.data), send.data.count}) {
    const Length length = object.size();
    message.append(reinterpret_cast<const char*>(&length), sizeof length).append(object);
  }
  return message;
}

void absorb(Operation& receive, std::size_t offset, std::span<const std::byte> piece) {
  if (piece.empty()) return;
  std::byte* local = memory_of(receive).data() + offset;
  if (receive.kind == Operation::Kind::recv_combine) {
    combine_incoming(receive, local, piece.data(), piece.size() / receive.call->element.size);
  } else {
    std::memcpy(local, piece.data(), piece.size());
  }
}

void unpack(Operation& receive, std::span<const std::byte> message) {
  if (is_framed(receive)) {
    unpack_objects(receive, message);
  } else if (message.size() == fixed_size(receive)) {
    absorb(receive, 0, message);
  } else {
    throw_misfit(receive, message.size());
  }
}

void apply_local(const Operation& operation) {
  const Element& element = operation.call->element;
  const std::size_t count = operation.data.count;
  if (count == 0) return;
  std::byte* to = address_of(operation.data, element);
  const std::byte* left = address_of(operation.left, element);
  if (operation.kind == Operation::Kind::combine) {
    element.kernel(to, left, address_of(operation.right, element), count, element.context);
  } else if (to == left) {
    return;
  } else if (element.type == Type::object) {
    std::copy_n(objects_of(operation.left), count, objects_of(operation.data));
  } else {
    std::memcpy(to, left, count * element.size);
  }
}

}  // namespace tutti::detail
