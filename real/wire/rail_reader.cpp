#include "real/wire/rail_reader.hpp"

#include "algorithms/runtime/payload.hpp"

namespace tutti::real {
namespace {

/// Every adapter gets its turn often, or its socket would fill while another is read.
constexpr std::size_t bytes_per_turn = 256 << 10;

// A stripe may end inside an object, or inside an element of an odd size.
bool takes_stripes(const detail::Operation& receive) {
  return !is_framed(receive) && (receive.kind != detail::Operation::Kind::recv_combine ||
                                 Rails::grain % receive.call->element.size == 0);
}

}  // namespace

std::shared_ptr<RailReader::Arrival> RailReader::expect(const Header& header) {
  auto arrival = std::make_shared<Arrival>(
      Arrival{.length = header.length,
              .missing = header.length,
              .credit = header.kind == FrameKind::message ? cost_of(header.length) : 0});
  rails_.for_each_piece(
      header.rail, header.length, [&](std::size_t adapter, std::size_t offset, std::size_t size) {
        pieces_[adapter].push_back({arrival, {.length = offset + size, .arrived = offset}});
      });
  return arrival;
}

std::size_t RailReader::read_some(Piece& piece, Link& link, Ledger& ledger) {
  Arrival& arrival = *piece.arrival;
  Transfer& part = piece.part;
  const std::size_t left = part.length - part.arrived;
  if (arrival.buffer.empty() && arrival.receive != nullptr && takes_stripes(*arrival.receive)) {
    part.receive = arrival.receive;
    return part.read(link, left, ledger);
  }
  arrival.buffer.resize(arrival.length);
  const std::size_t size = read_into(
      link, std::as_writable_bytes(std::span{arrival.buffer}).subspan(part.arrived, left));
  part.arrived += size;
  return size;
}

std::shared_ptr<RailReader::Arrival> RailReader::read(std::size_t adapter, Link& link,
                                                      Ledger& ledger, bool& moved) {
  std::deque<Piece>& pieces = pieces_[adapter];
  for (std::size_t total = 0; !pieces.empty() && total < bytes_per_turn;) {
    Piece& piece = pieces.front();
    const std::size_t size = read_some(piece, link, ledger);
    if (size == 0) break;
    moved = true;
    total += size;
    piece.arrival->missing -= size;
    if (piece.part.arrived < piece.part.length) continue;
    std::shared_ptr<Arrival> arrival = std::move(piece.arrival);
    pieces.pop_front();
    if (arrival->is_complete()) return arrival;
  }
  return nullptr;
}

std::size_t RailReader::bytes_due(std::size_t adapter) const {
  if (pieces_[adapter].empty()) return 0;
  const Transfer& part = pieces_[adapter].front().part;
  return part.length - part.arrived;
}

const detail::Operation* RailReader::pending() const {
  for (const std::deque<Piece>& pieces : pieces_) {
    for (const Piece& piece : pieces) {
      if (piece.arrival->receive != nullptr) return piece.arrival->receive;
    }
  }
  return nullptr;
}

}  // namespace tutti::real
