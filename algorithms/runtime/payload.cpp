#include "algorithms/runtime/payload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <tutti/error.hpp>

#include "algorithms/runtime/operators/kernels.hpp"
#include "algorithms/runtime/pool.hpp"

namespace tutti::detail {
namespace {

/// More than a core's share of the cache. glibc goes by the whole processor's, up to 240 MiB.
constexpr std::size_t min_uncached_copy_size = std::size_t{8} << 20;

// A framed message is, for each element, its length in eight bytes and then its bytes.
using Length = std::uint64_t;

[[noreturn]] void throw_size_mismatch(const Operation& receive, std::size_t bytes) {
  throw CommunicationError(
      fmt::format("{}: a message of {} bytes from rank {} does not fit the {} elements expected",
                  describe(receive.call->signature), bytes, receive.peer, receive.data.count));
}

template <class Visit>
void for_each_object(const Operation& operation, const Visit& visit) {
  for_each_slice(operation, [&](Slice slice) {
    for (std::string& object : std::span{objects_of(slice), slice.count}) visit(object);
  });
}

void unpack_objects(const Operation& receive, std::span<const std::byte> message) {
  std::span<const std::byte> rest = message;
  for_each_object(receive, [&](std::string& local) {
    Length length = 0;
    if (rest.size() < sizeof length) throw_size_mismatch(receive, message.size());
    std::memcpy(&length, rest.data(), sizeof length);
    rest = rest.subspan(sizeof length);
    if (rest.size() < length) throw_size_mismatch(receive, message.size());
    std::string incoming(reinterpret_cast<const char*>(rest.data()), length);
    rest = rest.subspan(length);
    if (receive.kind == Operation::Kind::recv_combine) {
      combine_incoming(receive, &local, &incoming, 1);
    } else {
      local = std::move(incoming);
    }
  });
  if (!rest.empty()) throw_size_mismatch(receive, message.size());
}

}  // namespace

std::span<std::byte> memory_from(Operation& operation, std::size_t offset) {
  if (operation.slices == nullptr) return memory_of(operation).subspan(offset);
  const Element& element = operation.call->element;
  const Slice rest = operation.slices->from(offset / element.size);
  return std::span{address_of(rest, element), rest.count * element.size}.subspan(offset %
                                                                                 element.size);
}

void copy_out(Operation& send, std::size_t offset, std::span<std::byte> room) {
  for (std::size_t done = 0; done < room.size();) {
    const std::span<const std::byte> memory = memory_from(send, offset + done);
    const std::size_t size = std::min(memory.size(), room.size() - done);
    std::memcpy(&room[done], memory.data(), size);
    done += size;
  }
}

[[gnu::noinline]] void absorb_in_slices(Operation& receive, std::size_t offset,
                                        std::span<const std::byte> piece) {
  for (std::size_t done = 0; done < piece.size();) {
    const std::span<std::byte> memory = memory_from(receive, offset + done);
    const std::size_t size = std::min(memory.size(), piece.size() - done);
    absorb_at(receive, memory.data(), piece.subspan(done, size));
    done += size;
  }
}

std::string pack(Operation& send) {
  std::string message;
  if (!is_framed(send)) {
    message.resize(fixed_size(send));
    copy_out(send, 0, std::as_writable_bytes(std::span{message}));
    return message;
  }
  for_each_object(send, [&](const std::string& object) {
    const Length length = object.size();
    message.append(reinterpret_cast<const char*>(&length), sizeof length).append(object);
  });
  return message;
}

void combine_misaligned(const Operation& receive, std::byte* local,
                        std::span<const std::byte> piece) {
  const std::size_t element_size = receive.call->element.size;
  const std::size_t step = std::max<std::size_t>(4096 / element_size, 1) * element_size;
  const auto release = [step](void* memory) { pool::give_large(memory, step); };
  const std::unique_ptr<void, decltype(release)> aligned{pool::take_large(step), release};
  for (std::size_t done = 0; done < piece.size(); done += step) {
    const std::size_t size = std::min(step, piece.size() - done);
    std::memcpy(aligned.get(), &piece[done], size);
    combine_incoming(receive, local + done, aligned.get(), size / element_size);
  }
}

void unpack(Operation& receive, std::span<const std::byte> message) {
  if (is_framed(receive)) {
    unpack_objects(receive, message);
  } else if (message.size() == fixed_size(receive)) {
    absorb(receive, 0, message);
  } else {
    throw_size_mismatch(receive, message.size());
  }
}

void copy_elements(const Operation& copy) {
  const Element& element = copy.call->element;
  std::byte* to = address_of(copy.data, element);
  const std::byte* from = address_of(copy.left, element);
  if (to == from) return;
  if (element.type == Type::object) {
    std::copy_n(objects_of(copy.left), copy.data.count, objects_of(copy.data));
  } else if (copy.data.count * element.size >= min_uncached_copy_size) {
    copy_past_the_cache(to, from, copy.data.count * element.size);
  } else {
    std::memcpy(to, from, copy.data.count * element.size);
  }
}

}  // namespace tutti::detail
