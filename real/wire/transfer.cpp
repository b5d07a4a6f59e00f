#include "real/wire/transfer.hpp"

#include "algorithms/runtime/payload.hpp"

namespace tutti::real {
namespace {

std::size_t in_whole_elements(std::size_t bytes, std::size_t element_size) {
  return std::has_single_bit(element_size) ? bytes & -element_size : bytes - (bytes % element_size);
}

}  // namespace

std::size_t read_into(Link& link, std::span<std::byte> room) {
  const ByteView bytes = link.read(room);
  if (!bytes.empty() && bytes.data() != room.data()) {
    std::memcpy(room.data(), bytes.data(), bytes.size());
  }
  return bytes.size();
}

std::size_t Transfer::read(Link& link, std::size_t limit, Ledger& ledger) {
  if (is_framed(*receive)) {
    const std::span<std::byte> room = ledger.staging(1);
    const ByteView bytes = link.read(room.first(std::min(room.size(), limit)));
    deliver(bytes);
    return bytes.size();
  }
  if (receive->kind == detail::Operation::Kind::recv_combine)
    return read_and_combine(link, limit, ledger);
  const std::span<std::byte> memory = memory_from(*receive, arrived);
  const std::size_t size = read_into(link, memory.first(std::min(memory.size(), limit)));
  arrived += size;
  return size;
}

// Combines straight from the link's memory unless an element was cut.
std::size_t Transfer::read_and_combine(Link& link, std::size_t limit, Ledger& ledger) {
  const std::size_t element_size = receive->call->element.size;
  const std::span<std::byte> staging = ledger.staging(element_size);
  const std::size_t cut = held.size();
  const std::span<std::byte> room = staging.subspan(cut, std::min(staging.size() - cut, limit));
  ByteView bytes = link.read(room);
  const std::size_t size = bytes.size();
  if (size == 0) return 0;
  if (cut != 0) {
    if (bytes.data() != room.data()) std::memcpy(room.data(), bytes.data(), size);
    std::memcpy(staging.data(), held.data(), cut);
    bytes = staging.first(cut + size);
    held.clear();
  }
  const std::size_t whole = in_whole_elements(bytes.size(), element_size);
  absorb(*receive, arrived - cut, bytes.first(whole));
  append(held, bytes.subspan(whole));
  arrived += size;
  return size;
}

void Transfer::deliver(ByteView piece) {
  arrived += piece.size();
  if (is_framed(*receive)) return append(held, piece);
  if (receive->kind != detail::Operation::Kind::recv_combine) return absorb(*receive, 0, piece);
  const std::size_t whole = in_whole_elements(piece.size(), receive->call->element.size);
  absorb(*receive, 0, piece.first(whole));
  append(held, piece.subspan(whole));
}

}  // namespace tutti::real
